"""Scores a scan model on labelled scans, and writes what was found."""

from collections.abc import Sequence
from pathlib import Path

from scopeline.overlay.slices import SOFT_TISSUE_HU, Outline, outlined_slices
from scopeline.reports.contact_sheet import Card
from scopeline.reports.scan_scores import FOUND_COLOUR, TRUE_COLOUR, card_figures, scores_page
from scopeline.workflows.csv_file import write_csv
from scopeline_models.errors import ScopelineError, SeveralFaults, one_line
from scopeline_models.overwriting import check_is_no_file, check_overwrite
from scopeline_models.progress import Progress
from scopeline_models.runtime.bundle import folds_in, read_bundle
from scopeline_models.runtime.scan_manifest import ScanManifest, ScanTask
from scopeline_models.volumes.kidneys.entries import kidney_entries
from scopeline_models.volumes.outlining.channels import PET
from scopeline_models.volumes.outlining.model import ScanModel
from scopeline_models.volumes.patients.reading import patient_entries
from scopeline_models.volumes.patients.structure_names import Chosen
from scopeline_models.volumes.scoring.metrics import Agreement
from scopeline_models.volumes.scoring.scorer import Scored, Scorer
from scopeline_models.volumes.scoring.scores import ScanScores, summarised
from scopeline_models.volumes.subject import CTV, GTV, NODES, Entry

PAGE, FIGURES, TABLE = "report.html", "scores.json", "scores.csv"
_COLUMNS = ("scan", "patient", "model", "method", "structure", "doubt")


def entries_for(
    task: ScanTask, data: Sequence[Path], organs: Sequence[str], chosen: Chosen, *, pet: bool = True
) -> list[Entry]:
    if task is ScanTask.KIDNEY:
        return kidney_entries(data)
    targets = {ScanTask.GTV: [GTV], ScanTask.CTV: [GTV, NODES, CTV]}.get(task, [])
    wanted = [*targets, *organs]
    return patient_entries(data, wanted, pet=pet and task is ScanTask.GTV, chosen=chosen)


def evaluate_scans(
    data: Sequence[Path],
    model: Path,
    out: Path | None,
    *,
    chosen: Chosen,
    organ_model: Path | None,
    force: bool,
    progress: Progress,
) -> ScanScores:
    if out:
        check_is_no_file(out)
        for name in (PAGE, FIGURES, TABLE):
            check_overwrite(out / name, force=force)
    task = read_bundle((folds_in(model) or [model])[0], ScanManifest).task
    if organ_model and task is not ScanTask.CTV:
        raise ScopelineError(f"{model} is a {task} model, and takes no --organ-model.")
    scorer = Scorer(model, task, ScanModel(organ_model, ScanTask.ORGANS) if organ_model else None)
    manifests = [each.manifest for each in scorer.models]
    classes = [tissue.name for tissue in manifests[0].classes]
    organs = classes if task is ScanTask.ORGANS else manifests[0].organs
    fused = any(
        t.name == PET for m in manifests for graph in m.graphs.values() for t in graph.inputs
    )
    entries = entries_for(task, data, organs, chosen, pet=fused)
    cards, learnt_from, failures = [], [], {}
    for done, entry in enumerate(entries):
        progress("Scoring", done, len(entries))
        try:
            scored = scorer.add(entry)
        except (ScopelineError, OSError) as error:
            failures[entry.name] = entry.shareable(one_line(error))
            continue
        if scored is None:
            learnt_from.append(entry.name)
        elif out:
            cards.append((min(s.agreement.dice for s in scored.own), _card(entry, scored, task)))
    if not (scores := scorer.scores()):
        raise SeveralFaults(
            [f"{name}: {cause}" for name, cause in failures.items()]
            or ["The model has learnt from all these patients; give others, or train with --folds."]
        )
    results = ScanScores(
        task=task,
        models={manifest.name: manifest.checksum for manifest in manifests},
        summaries=summarised(scores),
        scores=scores,
        learnt_from=learnt_from,
        failures=failures,
    )
    if out:
        out.mkdir(parents=True, exist_ok=True)
        results.write(out / FIGURES)
        rows = ([*(vars(s)[key] for key in _COLUMNS), *vars(s.agreement).values()] for s in scores)
        write_csv(out / TABLE, [*_COLUMNS, *Agreement.model_fields], rows)
        worst_first = [card for _, card in sorted(cards, key=lambda pair: pair[0])]
        page = scores_page(results, worst_first, manifests)
        (out / PAGE).write_text(page, encoding="utf-8", errors="replace")
    return results


def _card(entry: Entry, scored: Scored, task: ScanTask) -> Card:
    outlines = [
        *(Outline(mask, FOUND_COLOUR) for mask in scored.outlined.masks.values()),
        *(Outline(mask, TRUE_COLOUR) for mask in scored.truth.values()),
    ]
    window = None if task is ScanTask.KIDNEY else SOFT_TISSUE_HU
    slices = outlined_slices(scored.subject.image, outlines, window=window, margin_mm=50)
    return Card.of(
        entry.name,
        card_figures(scored.own),
        [*scored.subject.warnings, *scored.outlined.warnings],
        slices,
    )

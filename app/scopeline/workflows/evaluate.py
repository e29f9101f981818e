"""`evaluate`: models, through the deployed segmenter, against labels."""

from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from scopeline.reports.evaluation import evaluation_page
from scopeline.reports.gallery import gallery
from scopeline.workflows.ahead import ahead
from scopeline_calibration.arrays import Plane
from scopeline_models.datasets.choices import Part, Scope
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.labelled import LabelledSet
from scopeline_models.datasets.saved_split import file_digest
from scopeline_models.datasets.splits import evenly
from scopeline_models.datasets.summary import set_lines
from scopeline_models.errors import ScopelineError
from scopeline_models.evaluation.agreement import agreement
from scopeline_models.evaluation.entrant import Entrant
from scopeline_models.evaluation.naming import NamingTally
from scopeline_models.evaluation.results import ModelResult, Results
from scopeline_models.evaluation.scoring import Tally, targets
from scopeline_models.evaluation.speed import speeds
from scopeline_models.evaluation.stretches import Moment, Rates, moments
from scopeline_models.overwriting import check_is_no_file, check_overwrite
from scopeline_models.parallel import in_parallel
from scopeline_models.progress import Progress
from scopeline_models.runtime.engines.names import EngineName
from scopeline_models.runtime.segmentation import Segmentation

RESULTS_FILE, REPORT_FILE = "results.json", "report.html"
_TIMED_PICTURES = 10


@dataclass(frozen=True)
class Evaluation:
    results: Results
    tallies: list[tuple[Entrant, list[Tally]]]


def evaluate(
    labels: LabelledSet,
    models: Sequence[str],
    *,
    scope: Scope | None = None,
    merged: bool = False,
    other_labels: LabelledSet | None = None,
    rates: Rates | None = None,
    engine: EngineName = EngineName.AUTO,
    progress: Progress,
) -> Evaluation:
    """With no `scope`, the pictures that the first model has not learnt from, or else all.

    With `rates`, each video's pictures are played in order, and also scored as stills.
    """
    examples = labels.examples
    digests = list(in_parallel(file_digest, [e.image for e in examples] if models else []))
    entrants = [Entrant(model, labels, digests, engine) for model in models]
    tallies: list[tuple[Entrant, list[Tally]]] = []
    results: list[ModelResult] = []
    chosen = "all labelled pictures"
    if entrants:
        examples, chosen = _chosen(examples, entrants, scope)
        if times := moments(examples, labels, rates) if rates else {}:
            by_image = {example.image: example for example in examples}
            examples = [by_image[image] for image in times]
        tallies = [(e, _tallies(e, labels, times, merged=merged)) for e in entrants]
        namings = [NamingTally(labels.classes, e.frame_labels) for e in entrants]
        for (entrant, own), naming in zip(tallies, namings, strict=True):
            if not (own or naming.names):
                raise _mismatch(entrant, labels)
        with closing(ahead(_segmented(examples, entrants, times))) as segmented:
            for done, (example, planes, segmentations) in enumerate(segmented, start=1):
                for (_, own), naming, (alone, followed) in zip(
                    tallies, namings, segmentations, strict=True
                ):
                    naming.add(example, planes, followed or alone)
                    for tally in own:
                        tally.add(example, planes, followed or alone)
                        if tally.stills:
                            tally.stills.add(example, planes, alone)
                progress("Scoring pictures", done, len(examples))
        results = _results(tallies, namings, examples, labels)
    return Evaluation(
        Results(
            chosen=chosen,
            pictures=len(examples),
            cases=len({example.group for example in examples}),
            remarks=set_lines(labels),
            models=results,
            agreement=agreement(labels, other_labels, progress) if other_labels else {},
        ),
        tallies,
    )


def check_destination(out: Path, *, force: bool) -> None:
    check_is_no_file(out)
    for path in (out / RESULTS_FILE, out / REPORT_FILE):
        check_overwrite(path, force=force)


def write_evaluation(evaluation: Evaluation, out: Path) -> None:
    galleries = [
        {tally.target.name: gallery(entrant, tally) for tally in tallies}
        for entrant, tallies in evaluation.tallies
    ]
    page = evaluation_page(evaluation.results, galleries)
    out.mkdir(parents=True, exist_ok=True)
    evaluation.results.write(out / RESULTS_FILE)
    (out / REPORT_FILE).write_text(page, encoding="utf-8", errors="replace")


def _tallies(
    entrant: Entrant, labels: LabelledSet, times: Mapping[Path, Moment], *, merged: bool
) -> list[Tally]:
    found = targets(labels.classes, entrant.classes, merged=merged, union=labels.union)
    return [Tally(target, times, Tally(target, times) if times else None) for target in found]


def _mismatch(entrant: Entrant, labels: LabelledSet) -> ScopelineError:
    if labels.outlined_as_one:
        return ScopelineError(
            f"{entrant.name} is not a model of these {labels.union}s; score it apart, with its own "
            "--findings."
        )
    verb, own = (
        ("outlines", entrant.classes) if entrant.classes else ("names", entrant.frame_labels)
    )
    return ScopelineError(
        f"{entrant.name} {verb} {', '.join(own)}, but the labels are of "
        f"{', '.join(labels.classes)}; pass --rename LABEL=CLASS"
        f"{', or --merge' * bool(entrant.classes)}."
    )


def _chosen(
    examples: list[Example], entrants: list[Entrant], scope: Scope | None
) -> tuple[list[Example], str]:
    """The first model whose own split knows these pictures decides; else their folders do."""
    judge = next((e for e in entrants if any(map(e.part_of, examples))), None)
    parts = [(judge and judge.part_of(example)) or example.part for example in examples]
    wanted: set[Part | None] = {Part(scope) if scope and scope is not Scope.ALL else Part.TEST}
    words = f"the {scope or Part.TEST} part" + (f" of {judge.name}" if judge else "")
    # Cases that are new to a model are as good as its test, unless the user has set a test apart.
    if scope is None and None in parts and not any(e.part is Part.TEST for e in examples):
        wanted, words = {Part.TEST, None}, "what is in no training or validation part"
    found = [example for example, part in zip(examples, parts, strict=True) if part in wanted]
    if scope is Scope.ALL or (scope is None and len(found) in (0, len(examples))):
        return examples, "all labelled pictures"
    if not found:
        raise ScopelineError(f"None of the pictures is in a {scope} part; pass --part all.")
    return found, words


def _segmented(
    examples: list[Example], entrants: list[Entrant], times: Mapping[Path, Moment]
) -> Generator[tuple[Example, Plane, list[tuple[Segmentation, Segmentation | None]]]]:
    """Each entrant's segmentation of the picture alone and, if it has a time, in its video."""
    for example in examples:
        picture = example.picture()
        planes = example.planes((picture.shape[1], picture.shape[0]))
        moment = times.get(example.image)
        both = [
            (e.segment(example, picture), moment and e.follow(example, picture, moment))
            for e in entrants
        ]
        yield example, planes, both


def _names(entrants: list[Entrant]) -> list[str]:
    uses = Counter(entrant.name for entrant in entrants)
    return [e.name if uses[e.name] == 1 else f"{e.name} ({n})" for n, e in enumerate(entrants, 1)]


def _results(
    tallies: list[tuple[Entrant, list[Tally]]],
    namings: list[NamingTally],
    examples: list[Example],
    labels: LabelledSet,
) -> list[ModelResult]:
    timed, names = evenly(examples, _TIMED_PICTURES), _names([entrant for entrant, _ in tallies])
    measured = speeds([e.segmenters[0] for e, _ in tallies], [e.picture() for e in timed])
    firsts: dict[str, Tally] = {}
    results = []
    for (entrant, own), naming, name, speed in zip(tallies, namings, names, measured, strict=True):
        classes = {t.target.name: t.result(labels.table, firsts.get(t.target.name)) for t in own}
        firsts = {tally.target.name: tally for tally in own} | firsts
        bundles = [segmenter.identity for segmenter in entrant.segmenters]
        results.append(
            ModelResult(
                name=name,
                bundles=bundles,
                speed=speed,
                overlap=entrant.overlap,
                classes=classes,
                frame_labels=naming.result(),
            )
        )
    return results

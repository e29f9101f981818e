"""A trained network as a bundle, with its split and its model card."""

from pathlib import Path

from scopeline_models.datasets.choices import Part
from scopeline_models.datasets.saved_split import SPLIT_FILE, SavedSplit
from scopeline_models.datasets.splits import Split
from scopeline_models.datasets.summary import split_line
from scopeline_models.networks.deployed import Deployed
from scopeline_models.runtime.bundle import STARTER
from scopeline_models.runtime.manifest import FrameLabel
from scopeline_models.training.card import model_card, plain
from scopeline_models.training.crops import Crops
from scopeline_models.training.export import check_export, export
from scopeline_models.training.job import Job
from scopeline_models.training.label_tuning import LabelPoint
from scopeline_models.training.plan import Plan
from scopeline_models.training.publishing import CARD_FILE, describe
from scopeline_models.training.quantise import add_int8
from scopeline_models.training.start import Start
from scopeline_models.training.tuning import OperatingPoint

_STARTER_TERMS = (
    " They derive from Scopeline's starter model, so its terms apply too: non-commercial research "
    "and education only, with credit to Kvasir-SEG, CVC-ClinicDB and PolypGen."
)


def write_bundle(
    job: Job,
    start: Start,
    model: Deployed,
    points: list[OperatingPoint],
    label_points: list[LabelPoint],
    plan: Plan,
    split: Split,
    validation: Crops,
    folder: Path,
    name: str,
) -> list[str]:
    """Returns a line on the validation scores of each class and frame label."""
    named = list(zip(job.syllabus.outlined, points, strict=True))
    labels = list(zip(job.syllabus.named, label_points, strict=True))
    scores = [f"{label} on validation: {point.summary}" for label, point in named]
    scores += (f"{label} as a frame label on validation: {p.summary}" for label, p in labels)
    output_size = export(model, start.side, folder)
    bundle = describe(
        folder,
        name=name,
        architecture=start.architecture.name,
        size=(start.side, start.side),
        classes=[(label, point.threshold, point.min_area) for label, point in named],
        trained_on=f"{len(split[Part.TRAIN])} pictures from {job.source}",
        caution=job.out.caution,
        output_size=output_size,
        frame_labels=[FrameLabel(name=label, threshold=p.threshold) for label, p in labels],
        modality=job.syllabus.modality,
    )
    gap = check_export(model, bundle, [validation.read(index)[0] for index in (0, -1)])
    int8 = "" if job.recipe.plain else f" {add_int8(bundle, validation)}"
    ancestors = [*filter(None, [start.bundle]), *job.teachers]
    saved = SavedSplit.made(
        split, plan.examples, plan.marks, job.splitting.unit, [a.folder for a in ancestors]
    )
    saved.write(folder / SPLIT_FILE)
    terms = "The weights inherit the terms of the pictures that they were trained on"
    if ancestors:
        terms += f", and of {', '.join(repr(a.manifest.name) for a in ancestors)}"
    sections = {
        "Training": (
            f"A {start.architecture.name} at {start.side} px, trained from "
            f"{plain(start.in_words)} on {plain(bundle.manifest.trained_on)}, by "
            f"{'the study’s' if job.recipe.plain else 'Scopeline’s'} recipe. Epochs: "
            f"{job.recipe.epochs}. Seed: {job.recipe.seed}. Its ONNX graph is within {gap:.0e} "
            f"of torch.{int8}\n\nSplit by {job.splitting.unit}, as `{SPLIT_FILE}` records: "
            f"{split_line(split, plan.examples)}"
        ),
        "Validation scores": (
            f"Against {'its teachers’ outlines' if job.teachers else 'the labels'}, inside the "
            f"field of view at {start.side} px. Thresholds are chosen on these same pictures, "
            "so expect lower scores on new ones.\n\n"
            + "\n".join(f"- {plain(line)}" for line in scores)
        ),
        "Terms": f"{plain(terms)}.{_STARTER_TERMS * (start.name == STARTER)}",
    }
    (folder / CARD_FILE).write_text(model_card(bundle.manifest, sections), encoding="utf-8")
    return scores

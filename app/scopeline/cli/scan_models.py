"""`train` and `evaluate` of `kidney` and of `targets`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from scopeline.cli.options import Caution, Force, NewBundle, positive
from scopeline.cli.structure_options import Structures, by_structure, organ_names
from scopeline.cli.terminal import finish, needing, progress_display, say
from scopeline.cli.train import Seed
from scopeline_models.runtime.scan_task import ScanTask
from scopeline_models.training.recipe import RANDOM
from scopeline_models.training.scans.recipe import USUAL, Context, ScanRecipe


class Target(StrEnum):
    GTV = "gtv"
    CTV = "ctv"
    ORGANS = "organs"


Data = Annotated[list[Path], Argument(metavar="DATA...", help="Folders of labelled scans.")]
Folds = Annotated[
    int | None, Option(min=2, max=100, help="Test each patient once, in so many runs.")
]
Steps = Annotated[int | None, Option(min=2, max=10**7, help="Batches that a network learns from.")]
Batch = Annotated[int | None, Option(min=2, max=1024, help="Patches in a batch.")]
Rate = Annotated[float | None, Option("--learning-rate", callback=positive, help="At its peak.")]
StartFrom = Annotated[
    str | None, Option(metavar="FROM", help="A bundle to go on from, or 'random'.")
]
Trained = Annotated[
    Path, Option("--model", metavar="BUNDLE", help="A bundle, or its folds' folder.")
]
Report = Annotated[
    Path | None, Option("--out", metavar="DIR", help="For the report, CSV and JSON.")
]


def train_kidney(
    data: Data,
    out: NewBundle,
    start: StartFrom = None,
    folds: Folds = None,
    steps: Steps = None,
    batch: Batch = None,
    learning_rate: Rate = None,
    artefacts: Annotated[bool, Option(help="Simulate wrap-around and bias fields.")] = True,
    seed: Seed = 0,
    caution: Caution = "",
    force: Force = False,
) -> None:
    """Train a kidney model on labelled scans and corrected rounds. Run it again to resume."""
    recipe = _recipe(
        ScanTask.KIDNEY,
        start=start,
        steps=steps,
        batch=batch,
        learning_rate=learning_rate,
        artefacts=artefacts,
        seed=seed,
    )
    _train(data, recipe, out, caution, force, folds)


def train_target(
    target: Annotated[Target, Argument(case_sensitive=False, help="What the model outlines.")],
    data: Data,
    out: NewBundle,
    organs: Annotated[
        list[str] | None,
        Option("--organ", metavar="NAME", help="Once for each. Else: lung, heart, spinal_canal."),
    ] = None,
    structures: Structures = None,
    organ_model: Annotated[
        Path | None, Option(metavar="BUNDLE", help="Its organs stand in half the time, for ctv.")
    ] = None,
    context: Annotated[
        Context | None, Option(case_sensitive=False, help="What ctv is shown. Else: distances.")
    ] = None,
    start: StartFrom = None,
    folds: Folds = None,
    steps: Steps = None,
    batch: Batch = None,
    spacing: Annotated[
        tuple[float, float, float] | None, Option(metavar="X Y Z", help="The model's voxel, in mm.")
    ] = None,
    patch: Annotated[
        tuple[int, int, int] | None, Option(metavar="X Y Z", help="In voxels; multiples of 8.")
    ] = None,
    width: Annotated[
        int | None, Option(min=2, max=128, help="Of the first block. Else: 8.")
    ] = None,
    learning_rate: Rate = None,
    seed: Seed = 0,
    caution: Caution = "",
    force: Force = False,
) -> None:
    """Train a model of the gross or clinical target, or of the organs. Run it again to resume."""
    if target is not Target.CTV and (organ_model or context):
        raise BadParameter("they apply only to ctv", param_hint="--organ-model and --context")
    if target is Target.GTV and organs:
        raise BadParameter("it applies only to ctv and organs", param_hint="--organ")
    if spacing and start not in (None, RANDOM):
        raise BadParameter("a bundle given as --start brings its own", param_hint="--spacing")
    if spacing and not all(0.2 <= side <= 20 for side in spacing):
        raise BadParameter("give sides of 0.2 to 20 mm", param_hint="--spacing")
    recipe = _recipe(
        ScanTask(target),
        organs=organs and organ_names(organs),
        context=context,
        start=start,
        steps=steps,
        batch=batch,
        spacing_mm=spacing,
        patch=patch,
        width=width,
        learning_rate=learning_rate,
        seed=seed,
    )
    _train(data, recipe, out, caution, force, folds, structures, organ_model)


def evaluate_kidney(data: Data, model: Trained, out: Report = None, force: Force = False) -> None:
    """Score a model on the patients that it has not learnt from."""
    evaluate_target(data, model, out, force=force)


def evaluate_target(
    data: Data,
    model: Trained,
    out: Report = None,
    structures: Structures = None,
    organ_model: Annotated[
        Path | None, Option(metavar="BUNDLE", help="For the organs that a patient lacks.")
    ] = None,
    force: Force = False,
) -> None:
    """Score a model on the patients that it has not learnt from, beside the usual rule."""
    with needing("scans"), progress_display() as progress:
        from scopeline.reports.scan_scores import left_out, summary_line
        from scopeline.workflows.scan_evaluation import PAGE, evaluate_scans

        chosen = by_structure(structures, "--structure")
        scores = evaluate_scans(
            data, model, out, chosen=chosen, organ_model=organ_model, force=force, progress=progress
        )
    for line in filter(None, (*map(summary_line, scores.summaries), left_out(scores))):
        say(line)
    if out:
        say(f"Wrote {out / PAGE}")
    finish([f"{name}: {cause}" for name, cause in scores.failures.items()])


def _train(
    data: list[Path],
    recipe: ScanRecipe,
    out: Path,
    caution: str,
    force: bool,
    folds: int | None,
    structures: list[str] | None = None,
    organ_model: Path | None = None,
) -> None:
    with needing("scans"):
        from scopeline.workflows.scan_evaluation import entries_for

        entries = entries_for(
            recipe.task, data, recipe.organs, by_structure(structures, "--structure")
        )
    with needing("train"), progress_display() as progress:
        from scopeline.workflows.scan_training import train_and_plot
        from scopeline_models.training.publishing import Destination
        from scopeline_models.training.scans.train import ScanJob

        destination = Destination(out, caution, force)
        job = ScanJob(
            entries=entries, recipe=recipe, out=destination, folds=folds, organ_model=organ_model
        )
        train_and_plot(job, progress, say)
    say(f"Wrote {out}")


def _recipe(task: ScanTask, **choices: Any) -> ScanRecipe:
    return replace(
        USUAL[task], **{key: value for key, value in choices.items() if value is not None}
    )

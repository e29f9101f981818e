"""From a labelled set to a bundle, or to one for each fold."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import torch
from lightning import seed_everything

from scopeline_models.datasets.choices import Part
from scopeline_models.datasets.labelled import LabelledSet
from scopeline_models.datasets.saved_split import SPLIT_FILE, SavedSplit
from scopeline_models.datasets.splits import Split, Splitting
from scopeline_models.datasets.summary import split_line
from scopeline_models.networks.deployed import Deployed
from scopeline_models.progress import Progress, silent
from scopeline_models.runtime.bundle import STARTER, Bundle
from scopeline_models.training.card import model_card, plain
from scopeline_models.training.crops import Crops, prepare_crops
from scopeline_models.training.estimate import check_space, estimate_seconds, in_words
from scopeline_models.training.export import check_export, export
from scopeline_models.training.fit import CURVES_FILE, check_hardware, fit, reuse_freed_memory
from scopeline_models.training.plan import Plan, Say, expected_shares, make_plan
from scopeline_models.training.publishing import CARD_FILE, Destination, describe
from scopeline_models.training.recipe import Hardware, Recipe
from scopeline_models.training.start import Start
from scopeline_models.training.tuning import OperatingPoint, tune

# Training crops are larger than the input, so that zooming in does not always blur.
_CROP_MARGIN = 1.25
_STARTER_TERMS = (
    " They derive from Scopeline's starter model, so its terms apply too: non-commercial research "
    "and education only, with credit to Kvasir-SEG, CVC-ClinicDB and PolypGen."
)


@dataclass(frozen=True, kw_only=True)
class Job:
    """`source` says in words where the labels come from. `teachers` made them, if any did."""

    labels: LabelledSet
    source: str
    out: Destination
    recipe: Recipe = field(default_factory=Recipe)
    splitting: Splitting = field(default_factory=Splitting)
    hardware: Hardware = field(default_factory=Hardware)
    teachers: Sequence[Bundle] = ()


def train(
    job: Job, *, dry_run: bool = False, progress: Progress = silent, say: Say = lambda line: None
) -> list[Path]:
    """The bundles that were written. An interrupted job resumes when it is run again."""
    job.out.check(job.labels.classes)
    check_hardware(job.hardware, job.recipe)
    reuse_freed_memory()
    start = Start.of(job.recipe)
    with _work_folder(job, dry_run=dry_run) as work:
        trainer = _Trainer(job, start, work, progress)
        plan = trainer.plan(say)
        if dry_run:
            return []
        folds = [f"fold{n}" if job.splitting.folds else "" for n in range(1, len(plan.splits) + 1)]
        for fold, split in zip(folds, plan.splits, strict=True):
            for name, point in trainer.run(plan, split, fold):
                say(f"{fold and f'{fold}: '}{name} on validation: {point.summary}")
        if job.hardware.rank:
            return []
        job.out.publish(trainer.staged)
    return [job.out.folder / fold for fold in folds]


@contextmanager
def _work_folder(job: Job, *, dry_run: bool) -> Iterator[Path]:
    """Removed at the end, and after a failure too unless it holds a checkpoint to resume from."""
    work = job.out.work_folder("summary" if dry_run else "training")
    work.mkdir(parents=True, exist_ok=True)
    finished = False
    try:
        yield work
        finished = True
    finally:
        if job.hardware.rank == 0 and (finished or not any(work.glob("*/*.ckpt"))):
            shutil.rmtree(work, ignore_errors=True)


class _Trainer:
    def __init__(self, job: Job, start: Start, work: Path, progress: Progress) -> None:
        self._job, self._start, self._work, self._progress = job, start, work, progress
        self._validation: dict[str, Crops] = {}
        self.staged = work / "bundle"

    def plan(self, say: Say) -> Plan:
        job, start, labels = self._job, self._start, self._job.labels
        side = start.side if job.recipe.plain else round(_CROP_MARGIN * start.side)
        shares, runs = expected_shares(labels, job.splitting), job.splitting.folds or 1
        if job.hardware.rank == 0:
            shutil.rmtree(self.staged, ignore_errors=True)
            pictures = round(len(labels.examples) * (1 + runs * shares[1]))
            check_space(self._work, pictures, side, len(labels.classes))
            seconds = estimate_seconds(
                labels.examples, shares, start, job.recipe, job.hardware, runs
            )
            say(
                f"A {start.architecture.name} at {start.side} px from {start.in_words}, on the "
                f"{'GPU' if torch.cuda.is_available() else 'CPU'}: about {in_words(seconds)} for "
                f"{job.recipe.epochs} epochs{f' in each of {runs} folds' * (runs > 1)}."
            )
        reuse = job.hardware.local_rank > 0
        plan = make_plan(
            labels, job.splitting, side, self._file("all"), self._progress, say, reuse=reuse
        )
        # All before the first run, which is when Lightning starts the processes that reuse them.
        for number, split in enumerate(plan.splits):
            crops = plan.crops.subset(split[Part.VAL])
            self._validation[crops.digest] = prepare_crops(
                crops.examples, start.side, self._file(f"val{number}"), self._progress, reuse=reuse
            )
        return plan

    def run(self, plan: Plan, split: Split, fold: str) -> list[tuple[str, OperatingPoint]]:
        job, classes = self._job, self._job.labels.classes
        training = plan.crops.subset(split[Part.TRAIN])
        validation = self._validation[plan.crops.subset(split[Part.VAL]).digest]
        checkpoint = self._work / (fold or "run") / f"{self._fingerprint(training)}.ckpt"
        checkpoint.parent.mkdir(exist_ok=True)

        def progress(stage: str, done: int, total: int | None) -> None:
            self._progress(f"{stage} {fold}".strip(), done, total)

        seed_everything(job.recipe.seed, verbose=False)
        model = self._start.model(classes, weights=not checkpoint.exists())
        recipe = self._start.adapted(job.recipe)
        fit(model, training, validation, recipe, job.hardware, checkpoint, progress)
        if job.hardware.rank:
            return []
        model.to("cuda" if torch.cuda.is_available() else "cpu")
        points = tune(model, validation, progress, plain=job.recipe.plain)
        progress("Writing the bundle", 0, None)
        folder = self.staged / fold
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(checkpoint.with_name(CURVES_FILE), folder)
        self._write(
            model, points, plan, split, validation, folder, f"{job.out.name} {fold}".strip()
        )
        return list(zip(classes, points, strict=True))

    def _write(
        self,
        model: Deployed,
        points: list[OperatingPoint],
        plan: Plan,
        split: Split,
        validation: Crops,
        folder: Path,
        name: str,
    ) -> None:
        job, start = self._job, self._start
        named = list(zip(job.labels.classes, points, strict=True))
        export(model, start.side, folder)
        bundle = describe(
            folder,
            name=name,
            architecture=start.architecture.name,
            size=(start.side, start.side),
            classes=[(label, point.threshold, point.min_area) for label, point in named],
            trained_on=f"{len(split[Part.TRAIN])} pictures from {job.source}",
            caution=job.out.caution,
        )
        gap = check_export(model, bundle, [validation.read(index)[0] for index in (0, -1)])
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
                f"of torch.\n\nSplit by {job.splitting.unit}, as `{SPLIT_FILE}` records: "
                f"{split_line(split, plan.examples)}"
            ),
            "Validation scores": (
                f"Against {'its teachers’ outlines' if job.teachers else 'the labels'}, inside the "
                f"scope's field at {start.side} px. Thresholds are chosen on these same pictures, "
                "so expect lower scores on new ones.\n\n"
                + "\n".join(f"- {plain(label)}: {point.summary}" for label, point in named)
            ),
            "Terms": f"{plain(terms)}.{_STARTER_TERMS * (start.name == STARTER)}",
        }
        (folder / CARD_FILE).write_text(model_card(bundle.manifest, sections), encoding="utf-8")

    def _file(self, name: str) -> Path:
        # Machines share the folder for its checkpoints, but each prepares pictures of its own.
        return self._work / f"{name}-{self._job.hardware.machine}.u8"

    def _fingerprint(self, training: Crops) -> str:
        """A checkpoint is resumed only for the same recipe, start and pictures."""
        origin = self._start.bundle and self._start.bundle.manifest.checksums
        facts = self._job.recipe, self._job.labels.classes, origin, training.digest
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

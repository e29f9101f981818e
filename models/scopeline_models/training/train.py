"""From a labelled set to a bundle, or to one for each fold."""

import hashlib
import shutil
from pathlib import Path

import torch
from lightning import seed_everything

from scopeline_models.allocator import reuse_freed_memory
from scopeline_models.datasets.choices import Part
from scopeline_models.datasets.names import counted
from scopeline_models.progress import Progress, silent
from scopeline_models.training.crops import Crops, prepare_crops
from scopeline_models.training.estimate import check_space, estimate_seconds, in_words
from scopeline_models.training.fit import CURVES_FILE, check_hardware, fit
from scopeline_models.training.job import Job
from scopeline_models.training.label_tuning import tune_labels
from scopeline_models.training.plan import Plan, Say, expected_shares, make_plan
from scopeline_models.training.start import Start
from scopeline_models.training.tuning import tune
from scopeline_models.training.workplace import can_resume, within_gpu_memory, work_folder
from scopeline_models.training.writing import write_bundle

# Training crops are larger than the input, so that zooming in does not always blur.
_CROP_MARGIN = 1.25


def train(
    job: Job, *, dry_run: bool = False, progress: Progress = silent, say: Say = lambda line: None
) -> list[Path]:
    """The bundles that were written. An interrupted job resumes when it is run again."""
    job.out.check(job.labels.classes)
    check_hardware(job.hardware, job.recipe)
    reuse_freed_memory()
    start = Start.of(job.recipe)
    work = job.out.work_folder("summary" if dry_run else "training")
    with work_folder(work, owned=job.hardware.rank == 0), within_gpu_memory("--side"):
        trainer = _Trainer(job, start, work, progress)
        if not dry_run and not can_resume(work):
            start.model(job.syllabus)  # A download that fails must not wait for the pictures.
        plan = trainer.plan(say)
        if dry_run:
            return []
        folds = [f"fold{n}" if job.splitting.folds else "" for n in range(1, len(plan.splits) + 1)]
        for number, fold in enumerate(folds):
            for line in trainer.run(plan, number, fold):
                say(f"{fold}: {line}" if fold else line)
        if job.hardware.rank:
            return []
        job.out.publish(trainer.staged)
    return [job.out.folder / fold for fold in folds]


class _Trainer:
    def __init__(self, job: Job, start: Start, work: Path, progress: Progress) -> None:
        self._job, self._start, self._work, self._progress = job, start, work, progress
        self._validations: list[Crops] = []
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
                labels.examples, shares, start, job.recipe, job.syllabus, job.hardware, runs
            )
            say(
                f"A {start.architecture.name} at {start.side} px from {start.in_words}, on the "
                f"{'GPU' if torch.cuda.is_available() else 'CPU'}: about {in_words(seconds)} for "
                f"{counted(job.recipe.epochs, 'epoch')}{f' in each of {runs} folds' * (runs > 1)}."
            )
            if job.syllabus.sided and not job.recipe.plain:
                say("The classes say left or right, so no picture is mirrored.")
        reuse = job.hardware.local_rank > 0
        # Only where the user has named the classes does one that is never shown point to a slip.
        each_class = not labels.outlined_as_one or job.recipe.merged is False
        plan = make_plan(
            labels,
            job.splitting,
            side,
            self._file("all"),
            self._progress,
            say,
            reuse=reuse,
            each_class=each_class,
        )
        # All before the first run, which is when Lightning starts the processes that reuse them.
        for number, split in enumerate(plan.splits):
            examples = [plan.examples[index] for index in split[Part.VAL]]
            file = self._file(f"val{number}")
            self._validations.append(
                prepare_crops(examples, start.side, file, self._progress, reuse=reuse)
            )
        return plan

    def run(self, plan: Plan, number: int, fold: str) -> list[str]:
        job, syllabus = self._job, self._job.syllabus
        split, validation = plan.splits[number], self._validations[number]
        training = plan.crops.subset(split[Part.TRAIN])
        checkpoint = self._work / (fold or "run") / f"{self._fingerprint(training)}.ckpt"
        checkpoint.parent.mkdir(exist_ok=True)

        def progress(stage: str, done: int, total: int | None) -> None:
            self._progress(f"{stage} {fold}".strip(), done, total)

        seed_everything(job.recipe.seed, verbose=False)
        model = self._start.model(syllabus, weights=not checkpoint.exists())
        recipe = self._start.adapted(job.recipe, syllabus.outlined)
        fit(model, training, validation, recipe, syllabus, job.hardware, checkpoint, progress)
        if job.hardware.rank:
            return []
        model.to("cuda" if torch.cuda.is_available() else "cpu")
        outlined = validation.merged() if syllabus.merged else validation
        points = tune(model, outlined, progress, plain=recipe.plain) if model.classes else []
        label_points = tune_labels(model, validation, progress, plain=recipe.plain)
        progress("Writing the bundle", 0, None)
        folder = self.staged / fold
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(checkpoint.with_name(CURVES_FILE), folder)
        return write_bundle(
            job,
            self._start,
            model,
            points,
            label_points,
            plan,
            split,
            validation,
            folder,
            f"{job.out.name} {fold}".strip(),
        )

    def _file(self, name: str) -> Path:
        # Machines share the folder for its checkpoints, but each prepares pictures of its own.
        return self._work / f"{name}-{self._job.hardware.machine}.u8"

    def _fingerprint(self, training: Crops) -> str:
        """A checkpoint is resumed only for the same recipe, start and pictures."""
        origin = self._start.bundle and self._start.bundle.manifest.checksums
        facts = self._job.recipe, self._job.syllabus, origin, training.digest
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

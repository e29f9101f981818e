"""From labelled scans to a bundle, or to one for each fold."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from pathlib import Path

from torch import nn
from torch.utils.data import DataLoader

from scopeline_models.allocator import reuse_freed_memory
from scopeline_models.datasets.choices import Part
from scopeline_models.datasets.names import counted
from scopeline_models.errors import ScopelineError, SeveralFaults
from scopeline_models.parallel import in_parallel
from scopeline_models.progress import Progress, silent
from scopeline_models.runtime.scan_task import ScanTask
from scopeline_models.training.fit import run_epochs, write_curves
from scopeline_models.training.learner import Learner
from scopeline_models.training.plan import Say
from scopeline_models.training.publishing import Destination
from scopeline_models.training.recipe import Hardware, Recipe
from scopeline_models.training.scans.graphs import channels_of, wiring_of
from scopeline_models.training.scans.patches import Patches
from scopeline_models.training.scans.prepared import Prepared, prepare
from scopeline_models.training.scans.recipe import ScanRecipe
from scopeline_models.training.scans.stages import Stage, stages_of
from scopeline_models.training.scans.start import ScanStart
from scopeline_models.training.scans.writing import write_scan_bundle
from scopeline_models.training.workplace import within_gpu_memory, work_folder
from scopeline_models.volumes.outlining.channels import PET
from scopeline_models.volumes.outlining.model import ScanModel
from scopeline_models.volumes.scoring.split import ScanSplit, check_enough, deal_patients
from scopeline_models.volumes.subject import Entry

_STEPS_AN_EPOCH, _WATCHED_BATCHES = 100, 6


@dataclass(frozen=True, kw_only=True)
class ScanJob:
    """Half the time, an `organ_model`'s outlines stand in for the given organs."""

    entries: Sequence[Entry]
    recipe: ScanRecipe
    out: Destination
    folds: int | None = None
    organ_model: Path | None = None


def train_on_scans(
    job: ScanJob, progress: Progress = silent, say: Say = lambda line: None
) -> list[Path]:
    """The bundles that were written. An interrupted job resumes when it is run again."""
    job.out.check(job.recipe.classes)
    check_enough(len({entry.patient for entry in job.entries}), job.folds)
    start = ScanStart.of(job.recipe)
    reuse_freed_memory()
    with work_folder(job.out.work_folder("training")) as work, within_gpu_memory("--patch"):
        shutil.rmtree(work / "bundle", ignore_errors=True)
        scans = _prepared(job, start.recipe, work, progress)
        for warning in (warning for scan in scans for warning in scan.warnings):
            say(warning)
        if job.recipe.task is ScanTask.GTV and not any(scan.has_pet for scan in scans):
            say("No patient has a PET, so the model will go by the CT alone.")
        members = [scan.member for scan in scans]
        splits = deal_patients(members, job.folds, job.recipe.seed, start.learnt_from)
        folds = [f"fold{n}" if job.folds else "" for n in range(1, len(splits) + 1)]
        for fold, split in zip(folds, splits, strict=True):
            _Run(start, scans, split, work / (fold or "run"), progress).into(
                work / "bundle" / fold, f"{job.out.name} {fold}".strip(), job.out.caution
            )
        job.out.publish(work / "bundle")
    return [job.out.folder / fold for fold in folds]


def _prepared(job: ScanJob, recipe: ScanRecipe, work: Path, progress: Progress) -> list[Prepared]:
    organs = ScanModel(job.organ_model, ScanTask.ORGANS) if job.organ_model else None
    channels, scans = channels_of(wiring_of(recipe, pet=True)), []

    def one(number: int) -> Prepared | str:
        try:
            return prepare(job.entries[number], recipe, channels, organs, work / f"{number}.npy")
        except ScopelineError as error:
            return f"{job.entries[number].name}: {error}"

    faults = []
    for done, scan in enumerate(in_parallel(one, range(len(job.entries))), start=1):
        if isinstance(scan, str):
            faults.append(scan)
        else:
            scans.append(scan)
        progress("Preparing scans", done, len(job.entries))
    if faults:
        raise SeveralFaults(faults)
    if not any(scan.points for scan in scans):
        raise ScopelineError(f"All {counted(len(scans), 'mask')} are empty; check the labels.")
    return scans


class _Run:
    def __init__(
        self,
        start: ScanStart,
        scans: Sequence[Prepared],
        split: ScanSplit,
        folder: Path,
        progress: Progress,
    ) -> None:
        self._start, self._recipe, self._split = start, start.recipe, split
        self._folder, self._progress = folder, progress
        self._training, self._validation = (
            [scan for scan in scans if scan.member in split.parts[part]]
            for part in (Part.TRAIN, Part.VAL)
        )
        self._wiring = wiring_of(self._recipe, pet=any(scan.has_pet for scan in self._training))
        self._channels = channels_of(wiring_of(self._recipe, pet=True))

    def into(self, bundle: Path, name: str, caution: str) -> None:
        networks, curves = self._start.networks(self._wiring), list[dict[str, float]]()
        for number, stage in enumerate(stages_of(self._wiring)):
            before = len(curves)
            rows = self._fit(networks, stage, number)
            curves += ({**row, "epoch": before + row["epoch"]} for row in rows)
        self._progress("Writing the bundle", 0, None)
        bundle.mkdir(parents=True, exist_ok=True)
        write_curves(curves, bundle)
        write_scan_bundle(
            bundle, name, caution, self._start, networks, self._wiring, self._training, self._split
        )

    def _fit(self, networks: nn.ModuleDict, stage: Stage, number: int) -> list[dict[str, float]]:
        recipe, channels = self._recipe, self._channels
        fused = any(PET in self._wiring[name] for name in stage.run)
        training, validation = (
            [scan for scan in scans if scan.has_pet or not fused]
            for scans in (self._training, self._validation)
        )
        epochs = ceil(recipe.steps * stage.length / _STEPS_AN_EPOCH)
        steps_an_epoch = max(ceil(recipe.steps * stage.length / epochs), 3)
        schedule = Recipe(
            epochs=epochs, batch=recipe.batch, learning_rate=recipe.learning_rate * stage.haste
        )
        stage.prepare(networks)
        loss = partial(stage.loss, networks, self._wiring, channels)
        learner = Learner(networks, loss, schedule, epochs * steps_an_epoch)
        watched = Patches(validation or training, recipe, channels, [0], plain=True)
        run_epochs(
            learner,
            Patches(training, recipe, channels, [recipe.seed, number]),
            DataLoader(watched, recipe.batch, sampler=range(_WATCHED_BATCHES * recipe.batch)),
            Hardware(),
            self._folder / f"{stage.name}-{self._fingerprint()}.ckpt",
            lambda _, done, total: self._progress(self._label(stage), done, total),
        )
        return learner.curves

    def _label(self, stage: Stage) -> str:
        parts = self._folder.name.removeprefix("run"), stage.name * (len(self._wiring) > 1)
        return " ".join(filter(None, ("Training", *parts)))

    def _fingerprint(self) -> str:
        """A checkpoint is resumed only for the same recipe, start, scans and masks."""
        facts = (
            replace(self._recipe, start=self._start.checksum),
            [s.digest for s in self._training],
        )
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

"""What `kidney --out` writes, and what it never writes over."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import SimpleITK as sitk

from scopeline.reports.contact_sheet import Card
from scopeline.reports.kidney import batch_page
from scopeline.studies.kidney.volume import ManyScans
from scopeline.workflows.calibrating.saving import check_new_file
from scopeline.workflows.csv_file import write_csv
from scopeline_models.errors import ScopelineError
from scopeline_models.overwriting import check_is_no_file, check_overwrite, is_vacant
from scopeline_models.volumes.kidneys.pairing import masks_in
from scopeline_models.volumes.kidneys.round import (
    CORRECTED,
    MASKS,
    ORIGINALS,
    ROUND_RECORD,
    ModelCredit,
    Round,
    RoundRecord,
    RoundScan,
    mask_file,
)
from scopeline_models.volumes.reading import write_mask

PAGE, FIGURES, TABLE = "report.html", "batch.json", "volumes.csv"
BATCH_FILES = (PAGE, FIGURES, TABLE, ROUND_RECORD)
_FIGURES = ("left_ml", "right_ml", "transplant_ml", "total_ml", "doubt")


def check_outputs(
    out: Path | None, names: Sequence[str], json: Path | None, inputs: list[Path], *, force: bool
) -> None:
    """Before any work. Not even `force` writes over an input."""
    files = [out / name for name in names] if out else []
    check_new_file(json, "--json", force=force, keeping=[*inputs, out, *files])
    if out:
        check_is_no_file(out)
    for path in files:
        check_new_file(path, "--out", force=force, keeping=inputs)


class BatchFolder:
    """A round, if a model made its masks. It is left as it is until there is a mask to save."""

    def __init__(self, folder: Path, inputs: Iterable[Path], *, force: bool) -> None:
        self._folder, self.is_started = folder, False
        self._record: RoundRecord | None = None
        owned = [folder / MASKS, folder / ORIGINALS]
        places = [part.resolve() for part in owned]
        if needed := next((p for p in inputs if {*p.resolve().parents} & {*places}), None):
            raise ScopelineError(f"{needed} is needed as it is; choose another --out.")
        self._stale = self._earlier_masks()
        if held := next((part for part in owned if not is_vacant(part)), None):
            if self._stale is None:
                raise ScopelineError(f"{held} is not from an earlier batch; choose another --out.")
            check_overwrite(held, force=force)

    def make_round(
        self, model: ModelCredit, names: Mapping[Path, str], folders: Mapping[Path, str]
    ) -> None:
        scans = (
            RoundScan.of(name, scan, self._folder, folders[scan]) for scan, name in names.items()
        )
        self._record = RoundRecord(made=datetime.now(UTC), model=model, scans=tuple(scans))

    def save_mask(self, name: str, labels: sitk.Image) -> None:
        if not self.is_started:
            self._start()
        write_mask(labels, mask := self._folder / MASKS / mask_file(name))
        if self._record:
            shutil.copyfile(mask, self._folder / ORIGINALS / mask.name)

    def save_figures(self, figures: ManyScans, cards: Sequence[Card]) -> None:
        figures.write(self._folder / FIGURES)
        rows = [
            [one.scan, *(getattr(one, column) for column in _FIGURES), " ".join(one.warnings), ""]
            for one in figures.scans
        ]
        rows += [[name, *[""] * len(_FIGURES), "", why] for name, why in figures.failures.items()]
        write_csv(self._folder / TABLE, ["scan", *_FIGURES, "warnings", "failure"], rows)
        (self._folder / PAGE).write_text(batch_page(figures, cards), encoding="utf-8")

    def _earlier_masks(self) -> list[str] | None:
        """The names in the batch that this one replaces, if there is one."""
        corrected = bool(masks_in(self._folder / CORRECTED))
        names = None
        if (self._folder / ROUND_RECORD).is_file():
            earlier = Round.open(self._folder)
            corrected |= any(map(earlier.is_saved_over, earlier.record.scans))
            names = [scan.name for scan in earlier.record.scans]
        elif (self._folder / FIGURES).is_file():
            names = [one.scan for one in ManyScans.read(self._folder / FIGURES).scans]
        if corrected:
            raise ScopelineError(
                f"{self._folder} holds corrected masks, which not even --force parts from their "
                "round; choose another --out."
            )
        return names

    def _start(self) -> None:
        self.is_started = True
        stale = {mask_file(name) for name in self._stale or ()}
        for part in (MASKS, ORIGINALS):
            for mask in masks_in(self._folder / part):
                if mask.name in stale:
                    mask.unlink()
        for name in BATCH_FILES:
            (self._folder / name).unlink(missing_ok=True)
        for part in (MASKS, ORIGINALS, CORRECTED) if self._record else (MASKS,):
            (self._folder / part).mkdir(parents=True, exist_ok=True)
        # First, so that what an interrupted batch leaves can still be corrected and trained on.
        if self._record:
            self._record.write(self._folder / ROUND_RECORD)

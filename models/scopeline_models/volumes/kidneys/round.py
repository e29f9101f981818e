"""A round: the folder of one model's masks for a batch, and of a user's corrections to them."""

import filecmp
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import quote, unquote

from pydantic import AwareDatetime, Field

from scopeline_models.errors import ScopelineError, one_line
from scopeline_models.stored import Record, Stored
from scopeline_models.volumes.kidneys.pairing import Pairing

ROUND_RECORD = "round.json"
MASKS, ORIGINALS, CORRECTED = "masks", "originals", "corrected"


class ModelCredit(Record):
    name: str
    checksum: str
    trained_on: str
    caution: str


class RoundScan(Record):
    """`path` is from the round's folder, for when the two move together; `found_at` is absolute.

    `folder` is the one below the batch's input that held the scan, as in `<patient>/<scan>`.
    """

    name: Annotated[str, Field(pattern=r"^[^/]+$")]
    path: str
    found_at: str
    folder: str = ""

    @classmethod
    def of(cls, name: str, scan: Path, round_folder: Path, folder: str) -> Self:
        place, start = scan.parent.resolve() / scan.name, round_folder.resolve()
        path = Path(os.path.relpath(place, start)) if place.drive == start.drive else place
        return cls(name=name, path=_stored(path), found_at=_stored(place), folder=one_line(folder))


def _stored(path: Path) -> str:
    """Bytes that are not UTF-8 cannot go in JSON, so they and % are escaped as in a URL."""
    return re.sub("[%\udc80-\udcff]", lambda odd: quote(os.fsencode(odd[0])), path.as_posix())


class RoundRecord(Stored):
    made: AwareDatetime
    model: ModelCredit
    scans: tuple[RoundScan, ...]


def mask_file(name: str) -> str:
    return f"{name}.nii.gz"


@dataclass(frozen=True)
class Round:
    folder: Path
    record: RoundRecord

    @classmethod
    def open(cls, folder: Path) -> Self:
        if not (folder / ROUND_RECORD).is_file():
            raise ScopelineError(
                f"{folder} has no {ROUND_RECORD}; give the --out of `scopeline kidney --model`."
            )
        return cls(folder, RoundRecord.read(folder / ROUND_RECORD))

    def original(self, scan: RoundScan) -> Path:
        return self.folder / ORIGINALS / mask_file(scan.name)

    def is_saved_over(self, scan: RoundScan) -> bool:
        mask = self.folder / MASKS / mask_file(scan.name)
        return mask.exists() and not filecmp.cmp(mask, self.original(scan), shallow=False)

    def scan_path(self, scan: RoundScan) -> Path:
        paths = (unquote(text, errors="surrogateescape") for text in (scan.path, scan.found_at))
        places = [Path(os.path.normpath(self.folder.resolve() / path)) for path in paths]
        if found := next((place for place in places if place.exists()), None):
            return found
        raise ScopelineError(
            f"The scan {scan.name} is no longer at {places[0]}; put it back, or mend its path in "
            f"{self.folder / ROUND_RECORD}."
        )

    def corrections(self) -> dict[RoundScan, Path]:
        """The masks that someone has checked: those in `corrected`, or saved over in `masks`."""
        scans = {self.original(scan): scan for scan in self.record.scans}
        names = {original: [scan.name] for original, scan in scans.items()}
        checked = Pairing.of(names, self.folder / CORRECTED).certain()
        for original, scan in scans.items():
            if original not in checked and self.is_saved_over(scan):
                checked[original] = self.folder / MASKS / original.name
        return {scan: checked[original] for original, scan in scans.items() if original in checked}


def in_order(folders: Iterable[Path]) -> list[Round]:
    """By when they were made, since a shell puts round10 before round2."""
    distinct = {folder.resolve(): folder for folder in folders}
    return sorted(map(Round.open, distinct.values()), key=lambda one: one.record.made)

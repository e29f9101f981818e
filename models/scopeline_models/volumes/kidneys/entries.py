"""Scans with checked kidney masks, from rounds and from plain sets of `images` and `masks`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from scopeline_models.datasets.case_table import CASE_TABLE, CaseTable, case_key, read_case_table
from scopeline_models.datasets.names import folded, some_of
from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.dicom.series import survey
from scopeline_models.volumes.kidneys.pairing import Pairing, distinct_names, spellings
from scopeline_models.volumes.kidneys.round import CORRECTED, MASKS, ROUND_RECORD, Round, in_order
from scopeline_models.volumes.reading import find_scans, read_drawn_mask, read_scan
from scopeline_models.volumes.subject import KIDNEY, Entry, Subject, dicom_patient

IMAGES = "images"
_BIDS_SUBJECT = re.compile(r"sub-[a-z0-9]+(?=_|$)")


@dataclass(frozen=True)
class _Labelled:
    """`source` is the round or the set, and `folder` the patient's, if the scan is in one."""

    scan: Path
    mask: Path
    names: Sequence[str]
    folder: str
    source: Path


def kidney_entries(folders: Sequence[Path]) -> list[Entry]:
    """Each has the structure "kidney". A scan without a checked mask is left out.

    A scan counts once: a round's mask replaces a set's, and a later round's an earlier one's.
    """
    rounds = [folder for folder in folders if (folder / ROUND_RECORD).is_file()]
    found = [
        *(one for folder in folders if folder not in rounds for one in _in_set(folder)),
        *(one for round_ in in_order(rounds) for one in _in_round(round_)),
    ]
    if not found:
        raise ScopelineError(
            f"No scan in {some_of(folders)} has a checked mask; save each one that you correct or "
            f"accept in a round's {CORRECTED} folder, or in a set's {MASKS}."
        )
    tables = cache(_case_table)
    latest, listed = dict[Path, _Labelled](), dict[Path, str]()
    for one in found:
        latest[place := one.scan.resolve()] = one
        for table in map(tables, (_set_of(one.scan), one.source)):
            if patient := next(filter(None, map(table.patient, [*one.names, one.folder])), None):
                listed[place] = patient
    names = distinct_names(one.scan for one in latest.values())
    return [
        Entry(names[one.scan], listed.get(place) or _patient(one), partial(_subject, one))
        for place, one in latest.items()
    ]


def patient_folder(scan: Path, below: Path) -> str:
    """The `<patient>` of `images/<patient>/…/<scan>`, or else of `<below>/<patient>/…/<scan>`."""
    scan, below = scan.absolute(), below.absolute()
    if not scan.parent.is_relative_to(below):
        below = scan.parent
    if _is_images(below.parent):
        below = below.parent
    folders = scan.parent.relative_to(below).parts
    inside = [at + 1 for at, name in enumerate(folders) if folded(name) == IMAGES]
    return next(iter(folders[max(inside, default=0) :]), "")


def _is_images(folder: Path) -> bool:
    return folded(folder.name) == IMAGES


def _set_of(scan: Path) -> Path:
    return next((folder.parent for folder in scan.parents if _is_images(folder)), scan.parent)


def _case_table(folder: Path) -> CaseTable:
    path = folder / CASE_TABLE
    return read_case_table(path) if path.is_file() else CaseTable()


def _in_set(folder: Path) -> Iterator[_Labelled]:
    parts = {folded(part.name): part for part in folder.glob("*/")}
    if not {IMAGES, MASKS} <= parts.keys():
        raise ScopelineError(
            f"{folder} is neither a round nor a set; give the --out of `scopeline kidney --model`, "
            f"or a folder with {IMAGES} and {MASKS} in it."
        )
    images = parts[IMAGES]
    names = {scan: spellings(scan) for scan in find_scans([images])}
    for scan, mask in Pairing.of(names, parts[MASKS]).certain().items():
        within = names[scan][: max(len(scan.relative_to(images).parts), 1)]
        yield _Labelled(scan, mask, within[::-1], patient_folder(scan, images), folder)


def _in_round(round_: Round) -> Iterator[_Labelled]:
    for scan, mask in round_.corrections().items():
        path = round_.scan_path(scan)
        yield _Labelled(path, mask, [scan.name, spellings(path)[0]], scan.folder, round_.folder)


def _patient(one: _Labelled) -> str:
    if patient := dicom_patient(series.patient_id for series in survey(one.scan)):
        return patient
    subjects = (_BIDS_SUBJECT.match(folded(name)) for name in (one.names[-1], one.folder))
    return case_key(next((match[0] for match in subjects if match), one.folder or one.names[0]))


def _subject(one: _Labelled) -> Subject:
    scan = read_scan(one.scan)
    return Subject(scan.image, structures={KIDNEY: read_drawn_mask(one.mask, scan) > 0})

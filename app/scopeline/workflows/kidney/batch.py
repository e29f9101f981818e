"""Measures every scan at or below some paths, and ranks them for checking."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scopeline.reports.contact_sheet import Card
from scopeline.reports.kidney import kidney_card
from scopeline.studies.kidney.volume import ManyScans, NamedVolumes
from scopeline.workflows.kidney.measuring import Finder, measure_scan
from scopeline.workflows.kidney.saving import BatchFolder
from scopeline_models.datasets.names import folded, some_of
from scopeline_models.errors import ScopelineError, one_line
from scopeline_models.progress import Progress, silent
from scopeline_models.volumes.kidneys.entries import patient_folder
from scopeline_models.volumes.kidneys.pairing import distinct_names, is_named_as_mask
from scopeline_models.volumes.kidneys.round import CORRECTED, MASKS, ORIGINALS
from scopeline_models.volumes.reading import find_scans

MOST_SCANS = 5000
_MASK_FOLDERS = {MASKS, ORIGINALS, CORRECTED, "labels"}
_NONE_FOUND = (
    "The model found no kidney, and a missed one looks like an absent one; check that this is a "
    "scan like those that it was trained on, or draw the mask."
)


@dataclass(frozen=True)
class Batch:
    """Each scan's name, and the folder that may be its patient's.

    `passed_over` are taken for masks by their names alone.
    """

    names: dict[Path, str]
    folders: dict[Path, str]
    passed_over: list[Path]


def find_batch(paths: Sequence[Path], masks: Path | None = None) -> Batch:
    """Masks that lie among a folder's scans are left out."""
    found, named_as_masks = dict[Path, tuple[Path, str]](), list[Path]()
    for path in paths:
        for scan in find_scans([path]):
            if scan != path and masks and _is_within(scan, masks) and not _is_within(path, masks):
                continue
            if scan != path and _is_named_as_mask(scan, path):
                named_as_masks.append(scan)
            else:
                found.setdefault(scan.resolve(), (scan, patient_folder(scan, path)))
    passed_over = [mask for mask in named_as_masks if mask.resolve() not in found]
    if not found:
        raise ScopelineError(
            passed_over_words(passed_over)
            if passed_over
            else f"{some_of(paths)} holds no scan; give NIfTI files, or DICOM series of two or "
            "more slices that share a SeriesInstanceUID."
        )
    if len(found) > MOST_SCANS:
        raise ScopelineError(f"There are over {MOST_SCANS} scans; split them into batches.")
    folders = dict(found.values())
    return Batch(distinct_names(folders), folders, passed_over)


def passed_over_words(masks: Sequence[Path]) -> str:
    return f"Passed over as masks, by name: {some_of(masks)}; if one is a scan, give its own path."


def _is_named_as_mask(scan: Path, below: Path) -> bool:
    folders = scan.parent.relative_to(below).parts
    named = scan.is_file() and is_named_as_mask(scan)
    return named or not _MASK_FOLDERS.isdisjoint(map(folded, folders))


def _is_within(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def measure_batch(
    batch: Batch, finder: Finder, out: BatchFolder | None, progress: Progress = silent
) -> ManyScans:
    """A bad scan stops no other."""
    results, cards, failures = [], dict[str, Card](), {}
    for done, (path, name) in enumerate(batch.names.items()):
        progress("Measuring scans", done, len(batch.names))
        try:
            measured = measure_scan(path, finder)
        except (ScopelineError, OSError) as error:
            failures[name] = one_line(error)
            continue
        if out:
            # An empty one too, since a scan that the model misses is the best to learn from.
            out.save_mask(name, measured.labels)
        if finder.credit and not measured.volumes.total_ml:
            failures[name] = _NONE_FOUND
            continue
        results.append(NamedVolumes(scan=name, **vars(measured.volumes)))
        if out:
            cards[name] = kidney_card(name, measured.volumes, measured.image, measured.labels)
    results.sort(key=lambda one: (not one.warnings, -(one.doubt or 0)))
    figures = ManyScans(scans=tuple(results), failures=failures, model=finder.credit)
    if out and out.is_started:
        out.save_figures(figures, [cards[one.scan] for one in results])
    return figures

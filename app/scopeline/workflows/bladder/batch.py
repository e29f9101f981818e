"""Measures every scan in a table."""

from collections.abc import Sequence
from dataclasses import dataclass

from scopeline.reports.bladder import calipered
from scopeline.reports.pages import inline_jpeg
from scopeline.studies.bladder.cohort import Cohort, ScanResult
from scopeline.studies.bladder.table import ScanRow
from scopeline.video.scan_file import ScanFile
from scopeline.workflows.bladder.finders import HOW_TO_TRAIN, ModelFinder
from scopeline.workflows.bladder.measuring import Measured, Scaling, measure_pair
from scopeline.workflows.bladder.search import find_pair
from scopeline_models.errors import ScopelineError, one_line
from scopeline_models.progress import Progress, silent

# The page holds its pictures, at about 30 kB a scan.
MOST_PICTURED = 500
_THUMBNAIL_SIDE = 420


@dataclass(frozen=True)
class Batch:
    """`problems` name files, so they are for the terminal and never for the page."""

    cohort: Cohort
    thumbnails: dict[int, list[str]]
    problems: list[str]


def measure_table(
    rows: Sequence[ScanRow],
    finder: ModelFinder | None,
    scalings: Sequence[Scaling],
    coefficient: float,
    *,
    swap: bool = False,
    progress: Progress = silent,
) -> Batch:
    """A row's own masks and scale come before `finder` and `scalings`. A bad row stops no other."""
    if finder is None and (bare := [row for row in rows if _needs_model(row)]):
        raise ScopelineError(
            f"Row {bare[0].number} has no masks, and no bladder model ships; {HOW_TO_TRAIN}, then "
            "give it as --model."
        )
    scans, thumbnails, problems = [], dict[int, list[str]](), []
    for done, row in enumerate(rows):
        progress("Measuring scans", done, len(rows))
        scan = ScanResult(row=row.number, voided_ml=row.voided_ml, volume_ml=None)
        try:
            if row.problem:
                raise ScopelineError(row.problem)
            if row.pictures and (row.masks or finder):
                measured = _measure(row, finder, scalings, coefficient, swap)
                volume = measured.volume
                scan = scan.changed(volume_ml=volume.volume_ml, measurement=volume)
                if len(thumbnails) < MOST_PICTURED:
                    thumbnails[row.number] = _thumbnails(measured)
            elif row.estimated_ml is None:
                raise ScopelineError("It has neither a picture nor an estimate; add one.")
            else:
                scan = scan.changed(volume_ml=row.estimated_ml)
        except (ScopelineError, OSError) as error:
            problems.append(f"Row {row.number}: {one_line(error)}")
        scans.append(scan)
    return Batch(Cohort.of(scans), thumbnails, problems)


def _needs_model(row: ScanRow) -> bool:
    return bool(row.pictures) and not (row.masks or row.problem) and row.estimated_ml is None


def _measure(
    row: ScanRow,
    finder: ModelFinder | None,
    scalings: Sequence[Scaling],
    coefficient: float,
    swap: bool,
) -> Measured:
    if 0 < len(row.masks) < len(row.pictures):
        raise ScopelineError("It has one mask for two pictures; add the other.")
    model = None if row.masks else finder
    pair = find_pair([*map(ScanFile, row.pictures)], model or row.masks, swap=swap)
    identity = model.segmenter.identity if model else None
    return measure_pair(pair, _scalings(row, scalings), coefficient, identity)


def _scalings(row: ScanRow, given: Sequence[Scaling]) -> Sequence[Scaling | None]:
    if not any(row.scales):
        return given
    defaults = (given[0], given[-1]) if given else (None, None)
    return [own or default for own, default in zip(row.scales, defaults, strict=False)]


def _thumbnails(measured: Measured) -> list[str]:
    return [
        inline_jpeg(calipered(measured.sections[plane], view, side=_THUMBNAIL_SIDE))
        for plane, view in measured.volume.views.items()
    ]

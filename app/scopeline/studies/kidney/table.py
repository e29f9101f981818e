"""A CSV of subjects' total kidney volumes, by vendor and repeat."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from scopeline.studies.cells import cell_key, check_table_size, heads_summary, without_blanks
from scopeline.studies.kidney.headings import (
    REPEAT,
    SCAN,
    SUBJECT,
    VENDOR,
    VOLUME,
    headings_of,
    unit_in,
    wide_column,
)
from scopeline.studies.millilitres import VolumeColumn
from scopeline_models.datasets.case_table import case_key
from scopeline_models.datasets.images import natural_order
from scopeline_models.datasets.names import visible
from scopeline_models.datasets.tables import Table, read_table
from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.scan_paths import volume_suffix

MOST_ROWS, MOST_VENDORS = 50_000, 12
_ONE_VENDOR = "All scans"


class _Cell(NamedTuple):
    """One scan of the table. `volume` is a scan's name if it has no `column`."""

    row: int
    subject: str
    vendor: str
    repeat: str
    volume: str
    column: VolumeColumn | None


@dataclass(frozen=True)
class VendorTable:
    """`volumes` is by vendor, then subject. `skipped` rows are no scans; `problems` are faulty."""

    volumes: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    skipped: dict[int, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def read_vendor_table(path: Path, batches: Sequence[Path] = ()) -> VendorTable:
    """`batches` are tables from `scopeline kidney`, in which a `scan` column is looked up."""
    table = _read(
        path,
        lambda keys: SUBJECT in keys and ({VOLUME, SCAN} & {*keys} or _wide(keys)),
        "no columns subject, vendor and total_ml (or scan); add them",
    )
    if batches and SCAN not in table.headings:
        raise ScopelineError(f"{path} has no column scan to look up in --volumes; add one.")
    if not (batches or VOLUME in table.headings or _wide(table.headings)):
        raise ScopelineError(f"{path} names scans but no volumes; give their batch as --volumes.")
    result, measured = VendorTable(), _measured(batches)
    names, scans = dict[str, str](), dict[tuple[str, str, str], tuple[int, float]]()
    for cell in _cells(table, result.skipped, by_name=bool(batches)):
        try:
            volume = _volume(cell, measured)
        except ScopelineError as error:
            result.problems.append(f"Row {cell.row}: {error}")
            continue
        vendor = names.setdefault(cell_key(cell.vendor), cell.vendor)
        key = vendor, case_key(cell.subject), case_key(cell.repeat) or f"~{cell.row}"
        if (first := scans.setdefault(key, (cell.row, volume))) != (cell.row, volume):
            raise ScopelineError(
                f"Rows {first[0]} and {cell.row} of {path} have the same subject, vendor and "
                "repeat; number the repeats, or keep one row."
            )
    if len(names) > MOST_VENDORS:
        raise ScopelineError(f"{path} has over {MOST_VENDORS} vendors; check that column.")
    if not scans:
        cause = result.problems[0] if result.problems else "Add a row for each scan."
        raise ScopelineError(f"{path} has no volume that can be used. {cause}")
    result.volumes.update({name: {} for name in sorted(names.values(), key=cell_key)})
    for key in sorted(scans, key=lambda key: natural_order(Path(key[2]))):
        result.volumes[key[0]].setdefault(key[1], []).append(scans[key][1])
    return result


def _read(path: Path, is_complete: Callable[[list[str]], object], lacking: str) -> Table:
    check_table_size(path)
    table = read_table(path, headings_of, lambda keys: bool(is_complete(keys)), lacking=lacking)
    if len(table.rows) > MOST_ROWS:
        raise ScopelineError(f"{path} has over {MOST_ROWS} rows; split it.")
    return table


def _wide(headings: Sequence[str]) -> dict[str, tuple[str, str]]:
    columns = {heading: wide_column(heading.removeprefix("other ")) for heading in headings}
    return {heading: column for heading, column in columns.items() if column}


def _column(table: Table, heading: str) -> VolumeColumn:
    unit = unit_in(table.titles[table.headings.index(heading)])
    return VolumeColumn((cells.get(heading, "") for cells in table.rows.values()), unit)


def _cells(table: Table, skipped: dict[int, str], *, by_name: bool) -> Iterator[_Cell]:
    wide = {} if by_name or VENDOR in table.headings else _wide(table.headings)
    columns = {SCAN: None} if by_name else {key: _column(table, key) for key in wide or [VOLUME]}
    below_summary = False
    for number, row in table.rows.items():
        cells = without_blanks({key: visible(cell) for key, cell in row.items()})
        if below_summary := heads_summary(cells, below_summary):
            skipped[number] = "it is a summary"
        elif not cells.keys() & columns.keys():
            skipped[number] = f"it has no {SCAN if by_name else VOLUME}"
        else:
            vendor = cells.get(VENDOR, "" if VENDOR in table.headings else _ONE_VENDOR)
            for key in filter(cells.__contains__, columns):
                own_vendor, repeat = wide.get(key, (vendor, ""))
                repeat = f"{cells.get(REPEAT, '')} {repeat}".strip()
                yield _Cell(
                    number, cells.get(SUBJECT, ""), own_vendor, repeat, cells[key], columns[key]
                )


def _volume(cell: _Cell, measured: Mapping[str, set[float]]) -> float:
    if not (cell.subject and cell.vendor):
        raise ScopelineError(f"It has no {VENDOR if cell.subject else SUBJECT}; add one.")
    if cell.column:
        volumes = {cell.column.millilitres(cell.volume)}
    else:
        volumes = measured.get(_scan_key(cell.volume), set())
    if len(volumes) != 1:
        count = "several volumes" if volumes else "no volume"
        raise ScopelineError(f"--volumes has {count} for '{cell.volume}'; check the scan's name.")
    if not (volume := volumes.copy().pop()):
        raise ScopelineError("Its volume is 0; leave the cell empty if there is none.")
    return volume


def _measured(batches: Sequence[Path]) -> dict[str, set[float]]:
    measured = dict[str, set[float]]()
    for path in batches:
        lacking = "no columns scan and total_ml; give a batch's volumes.csv"
        table = _read(path, lambda keys: {SCAN, VOLUME} <= {*keys}, lacking)
        column = _column(table, VOLUME)
        for cells in map(without_blanks, table.rows.values()):
            if {SCAN, VOLUME} <= cells.keys():
                own = measured.setdefault(_scan_key(cells[SCAN]), set())
                own.add(column.millilitres(cells[VOLUME]))
    return measured


def _scan_key(name: str) -> str:
    """People type a scan's folders and suffix, and a batch guards some names with a quote."""
    name = name[: len(name) - len(volume_suffix(Path(name)))].removeprefix("'")
    return case_key(name.replace("\\", "/").strip("/").replace("/", "_"))

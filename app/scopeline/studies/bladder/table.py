"""A CSV of scans: each row's pictures or its estimate, and what the patient then voided."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from scopeline.studies.bladder.diameters import ScanPlane
from scopeline.studies.cells import cell_key, check_table_size, heads_summary, without_blanks
from scopeline.studies.millilitres import ML_IN, VolumeColumn
from scopeline_calibration.scale import GivenScale
from scopeline_models.datasets.tables import read_table
from scopeline_models.errors import ScopelineError

MOST_SCANS = 5000
_SCALE = "(mm per pixel|mm pixel|mm px|scale)"
_UNIT = r"( in)?( (?P<unit>\w+))?"
_VIEW_NAMES = {
    ScanPlane.TRANSVERSE: "(transverse|transversal)",
    ScanPlane.SAGITTAL: "(sagittal|longitudinal)",
}
_HEADINGS = {
    "voided": "(voided|void)( urine)?( volume| vol)?" + _UNIT,
    "estimated": "((estimated|estimate|predicted)( volume| vol)?|volume)" + _UNIT,
    "scale": _SCALE,
    **{
        f"{plane}{kind}": pattern.format(names)
        for plane, names in _VIEW_NAMES.items()
        for kind, pattern in (
            ("", "{}( view)?( image| picture| file| path)?"),
            (" mask", "{0} mask( file| path)?|mask {0}"),
            (" scale", f"{{0}} {_SCALE}|{_SCALE} {{0}}"),
        )
    },
}


@dataclass(frozen=True)
class ScanRow:
    """`pictures`, `masks` and `scales` each have one for both views, or one for each.

    `problem` is why the row cannot be used.
    """

    number: int
    pictures: tuple[Path, ...]
    masks: tuple[Path, ...]
    voided_ml: float | None = None
    estimated_ml: float | None = None
    scales: tuple[GivenScale | None, ...] = ()
    problem: str = ""


@dataclass(frozen=True)
class Scans:
    """`skipped` says by row number why a row is no scan."""

    rows: list[ScanRow]
    skipped: dict[int, str]


def read_scans(path: Path) -> Scans:
    """Paths are relative to the table's folder."""
    check_table_size(path)
    table = read_table(
        path,
        lambda line: [_heading(cell)[0] for cell in line],
        lambda keys: "transverse" in keys or {"voided", "estimated"} <= {*keys},
        lacking="no columns transverse and sagittal, or voided_ml and estimated_ml; add them",
    )
    units = dict(map(_heading, table.titles))
    if len(table.rows) > MOST_SCANS:
        raise ScopelineError(f"{path} has over {MOST_SCANS} rows; split it.")
    scans, skipped, below_summary = {}, {}, False
    for number, cells in table.rows.items():
        filled = without_blanks(cells)
        if below_summary := _is_summary(filled, path.parent, below_summary):
            skipped[number] = f"'{next(iter(filled.values()))}' heads a summary"
        elif filled.keys() & _HEADINGS.keys():
            scans[number] = filled
        else:
            skipped[number] = "it has no picture or volume"
    if not scans:
        raise ScopelineError(f"{path} lists no scans under its headings; add a row for each.")
    columns = {
        key: VolumeColumn((cells.get(key, "") for cells in scans.values()), units.get(key, ""))
        for key in ("voided", "estimated")
    }
    return Scans([_row(n, cells, columns, path.parent) for n, cells in scans.items()], skipped)


def _is_summary(cells: dict[str, str], folder: Path, below_summary: bool) -> bool:
    if not heads_summary(cells, below_summary):
        return False
    return not any(path.exists() for path in _paths(cells, "", folder))


def _heading(cell: str) -> tuple[str, str]:
    """Our name for a column, or else its own, and the unit in its heading."""
    key = cell_key(cell)
    for name, pattern in _HEADINGS.items():
        if match := re.fullmatch(pattern, key):
            unit = match.groupdict().get("unit") or "ml"
            if unit in ML_IN or unit == "oz":
                return name, unit
    return key, ""


def _paths(cells: dict[str, str], kind: str, folder: Path) -> tuple[Path, ...]:
    names = [cells.get(f"{plane}{kind}", "").replace("\\", "/") for plane in ScanPlane]
    return tuple(folder / name for name in names if name)


def _row(
    number: int, cells: dict[str, str], columns: dict[str, VolumeColumn], folder: Path
) -> ScanRow:
    row = ScanRow(number, _paths(cells, "", folder), _paths(cells, " mask", folder))
    own = [cells.get(f"{plane} scale") for plane in ScanPlane]
    texts = [text or cells.get("scale") for text in (own if any(own) else own[:1])]
    try:
        voided, estimated = (
            column.millilitres(cells[key]) if key in cells else None
            for key, column in columns.items()
        )
        scales = tuple(GivenScale.parse(text) if text else None for text in texts)
    except ScopelineError as error:
        return replace(row, problem=str(error))
    return replace(row, voided_ml=voided, estimated_ml=estimated, scales=scales)

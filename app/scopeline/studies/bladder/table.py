"""A CSV of scans: each row's pictures or its estimate, and what the patient then voided."""

import re
from dataclasses import dataclass
from pathlib import Path

from scopeline.studies.bladder.diameters import ScanPlane
from scopeline_calibration.scale import GivenScale
from scopeline_models.datasets.names import label_key
from scopeline_models.datasets.tables import read_table
from scopeline_models.errors import ScopelineError

MOST_SCANS = 5000
_MOST_BYTES = 20_000_000
_MOST_ML = 10_000
_ML_IN = {"ml": 1, "cc": 1, "cm3": 1, "cm³": 1, "cl": 10, "dl": 100, "l": 1000}
_VOLUME = re.compile(r"(\d{0,7}[.,]?\d{1,20}(?:e[+-]\d\d)?)\s*(\S*)")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][.,]\d{3}")
_BLANKS = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
_SUMMARY = re.compile(r"(grand |sub)?(total|sum|mean|average|median|sd)s?:?", re.I)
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
    """`pictures`, `masks` and `scales` each have one for both views, or one for each."""

    number: int
    voided_ml: float | None
    estimated_ml: float | None
    pictures: tuple[Path, ...]
    masks: tuple[Path, ...]
    scales: tuple[GivenScale | None, ...]


def read_scans(path: Path) -> list[ScanRow]:
    """Paths are relative to the table's folder."""
    if path.stat().st_size > _MOST_BYTES:
        raise ScopelineError(f"{path} is over {_MOST_BYTES // 10**6} MB; give a CSV of scans.")
    table = read_table(
        path,
        lambda line: [_heading(cell)[0] for cell in line],
        lambda keys: "transverse" in keys or {"voided", "estimated"} <= {*keys},
        lacking="no columns transverse and sagittal, or voided_ml and estimated_ml; add them",
    )
    units = dict(map(_heading, table.titles))
    if len(table.rows) > MOST_SCANS:
        raise ScopelineError(f"{path} has over {MOST_SCANS} rows; split it.")
    rows = []
    for number, cells in table.rows.items():
        filled = {key: cell for key, cell in cells.items() if cell.casefold() not in _BLANKS}
        summary = any(map(_SUMMARY.fullmatch, [*filled.values()][:1]))
        try:
            if filled.keys() & _HEADINGS.keys() and not summary:
                rows.append(_row(number, filled, units, path.parent))
        except ScopelineError as error:
            raise ScopelineError(f"Row {number} of {path}: {error}") from None
    if not rows:
        raise ScopelineError(f"{path} lists no scans under its headings; add a row for each.")
    return rows


def _heading(cell: str) -> tuple[str, str]:
    """Our name for a column, or else its own, and the unit in its heading."""
    key = label_key(re.sub(r"[()\[\]/,.:*]", " ", cell))
    for name, pattern in _HEADINGS.items():
        if match := re.fullmatch(pattern, key):
            unit = match.groupdict().get("unit") or "ml"
            if unit in _ML_IN or unit == "oz":
                return name, unit
    return key, ""


def _row(number: int, cells: dict[str, str], units: dict[str, str], folder: Path) -> ScanRow:
    def paths(kind: str) -> tuple[Path, ...]:
        names = [cells.get(f"{plane}{kind}", "").replace("\\", "/") for plane in ScanPlane]
        return tuple(folder / name for name in names if name)

    voided, estimated = (
        _millilitres(cells[key], units[key]) if key in cells else None
        for key in ("voided", "estimated")
    )
    own = [cells.get(f"{plane} scale") for plane in ScanPlane]
    texts = [text or cells.get("scale") for text in (own if any(own) else own[:1])]
    scales = tuple(GivenScale.parse(text) if text else None for text in texts)
    return ScanRow(number, voided, estimated, paths(""), paths(" mask"), scales)


def _millilitres(text: str, unit: str) -> float:
    parts = _VOLUME.fullmatch(text.casefold())
    if parts is None or (factor := _ML_IN.get(parts[2] or unit)) is None:
        raise ScopelineError(f"'{text}' is not a volume in ml; write it as 250 or 250.5.")
    if factor == 1 and _THOUSANDS_OR_DECIMALS.fullmatch(parts[1]):
        raise ScopelineError(f"'{text}' may be thousands or decimals; write it as 1250 or 1.25.")
    if (volume := round(float(parts[1].replace(",", ".")) * factor, 6)) > _MOST_ML:
        raise ScopelineError(f"'{text}' is over {_MOST_ML} ml; check the number and its unit.")
    return volume

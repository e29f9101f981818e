"""`cases.csv`: what a user knows about each case that its labels do not say."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from scopeline_models.datasets.names import folded, label_key, visible
from scopeline_models.datasets.tables import read_table
from scopeline_models.errors import ScopelineError

CASE_TABLE = "cases.csv"
_CASE_HEADINGS = ("case", "video")
_NUMBERED = re.compile(r"(case|video|patient|subject) ?(id|no|nr|number|code|name|#)?\.?")
_HEADINGS = {"subject": "patient", "labeled": "labelled", "part": "split"}
_OWN_COLUMNS = ("patient", "split", "labelled", "unlisted")
_PERSONAL = re.compile(r"name|birth|date|patient|\b(dob|mrn|id|no|number|initials|notes?)\b")
_CATEGORY = re.compile(r"\b(scope|site|side|type|group|stage|grade|centre|center)\b")
_MOST_SUBGROUPS = 12
_FILE_SUFFIX = re.compile(r"\.(avi|dcm|m4v|mkv|mov|mp4|mpe?g|ts|wmv|bmp|jpe?g|png|tiff?)$")


@dataclass(frozen=True)
class CaseTable:
    """`rows` maps a case's key to its filled cells, by their headings in lower case."""

    path: Path | None = None
    rows: dict[str, dict[str, str]] = field(default_factory=dict)

    def cell(self, case: str, column: str) -> str:
        return self.rows.get(case_key(case), {}).get(column, "")

    def patient(self, case: str) -> str | None:
        return case_key(self.cell(case, "patient")) or None

    @property
    def subgroups(self) -> list[str]:
        """Columns such as scope type or site, and none that could name a person in a report."""
        columns = dict.fromkeys(column for row in self.rows.values() for column in row)
        return [column for column in columns if self._is_subgroup(column)]

    def _is_subgroup(self, column: str) -> bool:
        filled = {case: row for case, row in self.rows.items() if column in row}
        values = len({label_key(row[column]) for row in filled.values()})
        people = len({row.get("patient", case) for case, row in filled.items()})
        if column in _OWN_COLUMNS or _PERSONAL.search(column) or values > _MOST_SUBGROUPS:
            return False
        return values < 0.7 * people or bool(_CATEGORY.search(column))


def case_key(case: str) -> str:
    """Spreadsheets drop the zeros of "007", and people type a video's suffix."""
    key = _FILE_SUFFIX.sub("", folded(visible(case)))
    return re.sub(r"[\s_]+", "_", key.lstrip("0") or "0" if key.isdigit() else key)


def read_case_table(path: Path) -> CaseTable:
    table = read_table(
        path,
        _headings,
        lambda keys: any(heading in keys for heading in _CASE_HEADINGS),
        lacking="no column headed 'case' beside another; add one",
    )
    case_heading = next(heading for heading in _CASE_HEADINGS if heading in table.headings)
    rows: dict[str, dict[str, str]] = {}
    for number, cells in table.rows.items():
        case = cells.pop(case_heading, "")
        if case and rows.setdefault(case_key(case), cells) != cells:
            raise ScopelineError(f"Row {number} of {path} repeats the case {case}; keep one row.")
    return CaseTable(path, rows)


def _headings(line: list[str]) -> list[str]:
    """Of "Patient ID" and "Patient name", the first is the `patient` column."""
    keys, headings = list(map(label_key, line)), list[str]()
    for key in keys:
        short = match[1] if (match := _NUMBERED.fullmatch(key)) else key
        short = _HEADINGS.get(short, short)
        headings.append(key if short in keys or short in headings else short)
    return headings

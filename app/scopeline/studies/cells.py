"""What people type in a study's table besides its data."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from scopeline_models.datasets.names import label_key
from scopeline_models.errors import ScopelineError

_MOST_BYTES = 20_000_000
_BLANKS = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
_STATISTIC = "(total|sum|mean|average|avg|median|minimum|maximum|standard deviation|st(d ?)?dev)s?"
# These are initials or names too, so they head a summary only below another one.
_SHORT_STATISTIC = "(sd|std|se|sem|iqr|min|max|n|count|range)"
_QUALIFIERS = r"( (of|in|all|scans|patients|voided|estimated|volumes?|vol|ml|cc|±|\+|sd|n|=|\d+))*"
_SUMMARY = re.compile(f"((grand|overall|sub) ?)?{_STATISTIC}{_QUALIFIERS}")
_FURTHER_SUMMARY = re.compile(_SHORT_STATISTIC + _QUALIFIERS)


def check_table_size(path: Path) -> None:
    if path.stat().st_size > _MOST_BYTES:
        raise ScopelineError(f"{path} is over {_MOST_BYTES // 10**6} MB; give a CSV of scans.")


def cell_key(cell: str) -> str:
    return label_key(re.sub(r"[()\[\]/,.:*]", " ", unicodedata.normalize("NFKC", cell)))


def without_blanks(cells: Mapping[str, str]) -> dict[str, str]:
    return {key: cell for key, cell in cells.items() if cell.casefold() not in _BLANKS}


def heads_summary(cells: Mapping[str, str], below_summary: bool) -> bool:
    label = cell_key(next(iter(cells.values()), ""))
    return bool(_SUMMARY.fullmatch(label) or (below_summary and _FURTHER_SUMMARY.fullmatch(label)))

"""A CSV file as people save it: with any usual separator, and perhaps a title above."""

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scopeline_models.errors import ScopelineError


@dataclass(frozen=True)
class Table:
    """`rows` has each row's filled cells by heading, under its number in a spreadsheet."""

    titles: list[str]
    headings: list[str]
    rows: dict[int, dict[str, str]]


def read_table(
    path: Path,
    named: Callable[[list[str]], list[str]],
    is_complete: Callable[[list[str]], bool],
    *,
    lacking: str,
) -> Table:
    """`named` turns a line's titles into headings. The first that `is_complete` heads the table.

    `lacking` says what the file has if none is, and the remedy.
    """

    def heading_line(lines: list[list[str]]) -> int | None:
        filled = ([*filter(None, named(line))] for line in lines)
        return next(
            (n for n, keys in enumerate(filled) if len(keys) > 1 and is_complete(keys)), None
        )

    try:
        text = path.read_text(encoding="utf-8-sig")
        tables = (list(csv.reader(io.StringIO(text), delimiter=mark)) for mark in ",;\t|")
        found = [(lines, at) for lines in tables if (at := heading_line(lines)) is not None]
    except (UnicodeError, csv.Error):
        raise ScopelineError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'.") from None
    if not found:
        raise ScopelineError(f"{path} has {lacking}.")
    lines, first = min(found, key=lambda pair: pair[1])
    headings, rows = named(lines[first]), {}
    if len({*filter(None, headings)}) < len([*filter(None, headings)]):
        raise ScopelineError(f"{path} has two columns under one heading; rename one.")
    for number, line in enumerate(lines[first + 1 :], start=first + 2):
        if any(cell.strip() for cell in line[len(headings) :]):
            raise ScopelineError(f"Row {number} of {path} has more cells than headings; mend it.")
        cells = {
            h: cell.strip() for h, cell in zip(headings, line, strict=False) if h and cell.strip()
        }
        if cells and line != lines[first]:
            rows[number] = cells
    return Table(lines[first], headings, rows)

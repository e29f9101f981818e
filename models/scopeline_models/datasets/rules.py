"""What a user says about a set of labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from scopeline_models.datasets.case_table import CaseTable
from scopeline_models.datasets.choices import AirwayFindings, Part, Unlisted
from scopeline_models.datasets.names import folded, label_key
from scopeline_models.errors import ScopelineError

DEFAULT_CLASS = "lesion"
PART_NAMES = {
    Part.TRAIN: ("train", "training"),
    Part.VAL: ("val", "valid", "validation"),
    Part.TEST: ("test", "testing"),
}


@dataclass(frozen=True, kw_only=True)
class Rules:
    """With no `classes`, they are the labels that exports use, or else `mask_classes`.

    `renamed` maps a label to its class, and `merged` makes every label one class.
    """

    classes: tuple[str, ...] = ()
    mask_classes: tuple[str, ...] = (DEFAULT_CLASS,)
    renamed: tuple[tuple[str, str], ...] = ()
    ignored: tuple[str, ...] = ()
    merged: bool = False
    airway: AirwayFindings | None = None
    unlisted: Unlisted | None = None
    skip_missing: bool = False
    table: CaseTable = field(default_factory=CaseTable)

    def class_name(self, label: str) -> str | None:
        """None for a label that is ignored."""
        name = self.unmerged_name(label)
        return DEFAULT_CLASS if self.merged and name is not None else name

    def unmerged_name(self, label: str) -> str | None:
        key = label_key(label)
        if key in map(label_key, self.ignored):
            return None
        return next((new for old, new in self.renamed if label_key(old) == key), label.strip())

    def unlisted_in(self, case: str) -> Unlisted | None:
        word = folded(self.table.cell(case, "unlisted")).replace("labeled", "labelled")
        if word and word not in list(Unlisted):
            raise self._wrong_cell(case, "unlisted", list(Unlisted))
        return Unlisted(word) if word else self.unlisted

    def labelled_in(self, case: str, classes: Sequence[str]) -> set[int] | None:
        """The classes that the table says were looked for, or None if it is silent."""
        if not (cell := self.table.cell(case, "labelled")):
            return None
        keys = [label_key(name) for name in classes]
        if label_key(cell) in ("all", "none"):
            return set(range(len(keys))) if label_key(cell) == "all" else set()
        names = map(self.class_name, filter(str.strip, re.split(r"[;,+/&|]|\band\b", cell)))
        wanted = [label_key(name) for name in names if name]
        if not set(wanted) <= set(keys):
            raise self._wrong_cell(case, "labelled", [*classes, "all", "none"])
        return set(map(keys.index, wanted))

    def part_of(self, case: str) -> Part | None:
        word = folded(self.table.cell(case, "split"))
        part = next((part for part, names in PART_NAMES.items() if word in names), None)
        if word and part is None:
            raise self._wrong_cell(case, "split", list(Part))
        return part

    def _wrong_cell(self, case: str, column: str, choices: Sequence[str]) -> ScopelineError:
        return ScopelineError(
            f"In {self.table.path}, '{column}' is '{self.table.cell(case, column)}' for {case}; "
            f"choose from {', '.join(choices)}."
        )

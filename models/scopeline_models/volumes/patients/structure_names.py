"""Which of a clinic's outlines, or of a folder's masks, make up a structure."""

import re
from collections.abc import Iterable, Mapping, Sequence

from scopeline_models.datasets.names import label_key, some_of
from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.subject import CTV, GTV, NODES

type Chosen = Mapping[str, Sequence[str]]
"""The names that a user gave for each structure."""

# A serial number or a dose, but not a date, or a margin such as "5mm", "+5" or "_05".
_NUMBERS = r"(?: ?[1-9]\d{0,3}(?:\.\d++)?(?!\d)(?: ?c?gy)?)*"
_PRIMARY = r"(?:p|t|prim|primary|tumor|mass)"
_NODAL = r"(?:n|ln|lns|nd|nodal|(?:lymph ?)?nodes?)"
_SIDE = r"(?:l|r|lt|rt|left|right)"
_SIDED = rf"(?: ?{_SIDE})?"
_LOBE = r"(?:upper|middle|lower) lobe"
# The first pattern that any name fits wholly decides, and all that fit it are united. What is
# derived from a structure, such as "Lungs-GTV" or "Cord_PRV", fits none.
_PATTERNS = {
    GTV: (rf"gtv ?{_PRIMARY}{_NUMBERS}", rf"gtv{_NUMBERS}"),
    NODES: (rf"gtv ?{_NODAL}{_NUMBERS}{_SIDED}{_NUMBERS}", r"(?:lymph ?)?nodes"),
    CTV: (rf"ctv(?: ?(?:{_PRIMARY}|{_NODAL}|high|mid|low|total))?{_NUMBERS}{_SIDED}",),
    "lung": (
        r"(?:(?:both|total|whole) ?)?lungs?(?: ?(?:both|total|whole))?",
        rf"lungs? ?{_SIDE}|{_SIDE} ?lung",
        rf"lung {_LOBE} {_SIDE}",
    ),
    "heart": ("heart",),
    "spinal_canal": (r"spinal ?canal", r"(?:spinal ?)?cord|myelon"),
}
_LIKE_A_TARGET = re.compile(r"gtv|ctv|ln(?![a-z])|lymph|node")


def names_of(structure: str, names: Iterable[str], chosen: Chosen) -> list[str]:
    """Those of `names` that are united into `structure`. One that was `chosen` must be there."""
    keys = {name: label_key(name) for name in names}
    if structure in chosen:
        return [name for wanted in chosen[structure] for name in _called(wanted, keys, structure)]
    claimed = {label_key(name) for group in chosen.values() for name in group}
    for pattern in _PATTERNS.get(structure, (re.escape(label_key(structure)),)):
        fitting = [
            name for name, key in keys.items() if key not in claimed and re.fullmatch(pattern, key)
        ]
        if fitting:
            return fitting
    return []


def passed_over(names: Sequence[str], chosen: Chosen) -> list[str]:
    """Names that begin like a target's, and yet are part of no structure."""
    known = {label_key(name) for each in _PATTERNS for name in names_of(each, names, {})}
    known |= {label_key(name) for group in chosen.values() for name in group}
    keys = ((name, label_key(name)) for name in names)
    return [name for name, key in keys if key not in known and _LIKE_A_TARGET.match(key)]


def is_one_lung(names: Sequence[str]) -> bool:
    sides = {
        re.search(rf"^{_SIDE}(?= ?lung)|(?<=[ gs]){_SIDE}$", label_key(name)) for name in names
    }
    return None not in sides and len({side[0][0] for side in sides if side}) == 1


def _called(wanted: str, keys: Mapping[str, str], structure: str) -> list[str]:
    if wanted in keys:
        return [wanted]
    if found := [name for name, key in keys.items() if key == label_key(wanted)]:
        return found
    raise ScopelineError(
        f"No outline is called {wanted}; give --structure {structure}=NAME one of: "
        f"{some_of(list(keys)) or 'there are none'}."
    )

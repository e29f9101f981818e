"""The options that name the structures of a scan."""

import re
from collections.abc import Sequence
from typing import Annotated

from typer import BadParameter, Option

from scopeline_models.datasets.names import label_key

_STRUCTURE_NAME = re.compile(r"(?!(?:ct|pet|pet_ct|target)$)\w{1,60}")

Structures = Annotated[
    list[str] | None,
    Option(
        "--structure",
        metavar="NAME=OUTLINE",
        help="Such as heart=Coeur. Repeat a NAME to unite several.",
    ),
]


def by_structure(pairs: Sequence[str] | None, option: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for pair in pairs or ():
        name, _, value = pair.partition("=")
        if not value or not _STRUCTURE_NAME.fullmatch(name := _key(name)):
            raise BadParameter(
                f"begin with a structure's name and =, such as heart=, not {pair!r}",
                param_hint=option,
            )
        found.setdefault(name, []).append(value)
    return found


def organ_names(given: Sequence[str]) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(map(_key, given)))
    if not all(map(_STRUCTURE_NAME.fullmatch, names)) or {*names} & {"gtv", "nodes", "ctv"}:
        raise BadParameter("name an organ, in letters, digits and spaces", param_hint="--organ")
    return names


def _key(name: str) -> str:
    return label_key(name).replace(" ", "_")

"""Finds the picture that an export means, though tools record its path in many ways."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path, PurePosixPath

from scopeline_models.datasets.example import Example
from scopeline_models.datasets.names import folded
from scopeline_models.errors import ScopelineError


class Pool:
    def __init__(self, pictures: Iterable[Example]) -> None:
        self._by_stem: dict[str, list[tuple[Example, list[str]]]] = defaultdict(list)
        for picture in pictures:
            self._by_stem[folded(picture.image.stem)].append((picture, _parts(picture.image)))

    def find(self, names: Sequence[str], export: Path) -> Example | None:
        """Of pictures with one name: by the folders in the name, then by nearness to the export."""
        for name in names:
            wanted = PurePosixPath(folded(name).replace("\\", "/"))
            candidates = self._by_stem.get(wanted.stem) or self._by_stem.get(wanted.name, [])
            if len(candidates) == 1:
                return candidates[0][0]
            if candidates:
                return _likeliest(candidates, wanted, export)
        return None


def _likeliest(
    candidates: list[tuple[Example, list[str]]], wanted: PurePosixPath, export: Path
) -> Example:
    *home, _ = _parts(export)
    folders, export_name = list(wanted.parts[-2::-1]), folded(export.stem)

    def likeness(candidate: tuple[Example, list[str]]) -> tuple[int, ...]:
        *place, name = candidate[1]
        return (
            _shared(place[::-1], folders),
            _shared(place, home),
            place == home,
            place[-1] == export_name,
            name == wanted.name,
        )

    best, second, *_ = sorted(candidates, key=likeness, reverse=True)
    if likeness(best) == likeness(second):
        raise ScopelineError(
            f"{export} labels {wanted.name}, which could be {best[0].image} or {second[0].image}; "
            "put each export in the folder of its pictures."
        )
    return best[0]


def _shared(first: list[str], second: list[str]) -> int:
    return sum(takewhile(bool, map(eq, first, second)))


def _parts(path: Path) -> list[str]:
    return list(map(folded, Path(os.path.normpath(path.absolute())).parts))

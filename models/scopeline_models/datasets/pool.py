"""Finds the picture that an export means, though tools record its path in many ways."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path, PurePosixPath

from scopeline_models.datasets.example import Example
from scopeline_models.datasets.names import case_in, folded
from scopeline_models.errors import ScopelineError

Candidate = tuple[Example, list[str]]


class Pool:
    def __init__(self, pictures: Iterable[Example]) -> None:
        self._by_stem: dict[str, list[Candidate]] = defaultdict(list)
        self._folders: set[tuple[str, ...]] = set()
        for picture in pictures:
            parts = _parts(picture.image)
            self._by_stem[folded(picture.image.stem)].append((picture, parts))
            self._folders.add(tuple(parts[:-1]))
        self._folder_names = {folder[-1] for folder in self._folders}

    def find(self, names: Sequence[str], export: Path) -> Example | None:
        """Of pictures with one name: by the folders in the name, then by nearness to the export."""
        for name in names:
            wanted = PurePosixPath(folded(name).replace("\\", "/"))
            candidates = self._by_stem.get(wanted.stem) or self._by_stem.get(wanted.name, [])
            if not case_in(wanted.stem):
                candidates = self._in_the_right_case(candidates, wanted, export)
            if len(candidates) == 1:
                return candidates[0][0]
            if candidates:
                return _likeliest(candidates, wanted, export)
        return None

    def _in_the_right_case(
        self, candidates: list[Candidate], wanted: PurePosixPath, export: Path
    ) -> list[Candidate]:
        """Every case may have a 0002.jpg. If this one's is gone, another's must not stand in."""
        *home, _ = _parts(export)
        if wanted.parent.name in self._folder_names:
            return [found for found in candidates if found[1][-2] == wanted.parent.name]
        if tuple(home) in self._folders:
            return [found for found in candidates if found[1][: len(home)] == home]
        if (name := folded(export.stem)) in self._folder_names:
            return [found for found in candidates if found[1][-2] == name]
        return candidates


def _likeliest(candidates: list[Candidate], wanted: PurePosixPath, export: Path) -> Example:
    *home, _ = _parts(export)
    folders = list(wanted.parts[-2::-1])

    def likeness(candidate: Candidate) -> tuple[int, ...]:
        *place, name = candidate[1]
        return (
            _shared(place[::-1], folders),
            _shared(place, home),
            place == home,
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

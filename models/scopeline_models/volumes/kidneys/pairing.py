"""Names that tell a batch's scans apart, and the masks that go with them by name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from scopeline_models.datasets.names import folded, some_of
from scopeline_models.errors import ScopelineError, one_line
from scopeline_models.volumes.scan_paths import scan_name, visible_files, volume_suffix

_MASK_WORDS = re.compile(r"([ _.-](masks?|seg|segmentation|labels?|corrected)){1,3}$")


def spellings(scan: Path) -> list[str]:
    """Its own name, then with more and more of its folders in front: T2, visit1_T2, and so on."""
    parts = [*scan.absolute().parent.parts[1:], scan_name(scan)]
    parts = [one_line(part) for part in parts if part != ".."]
    return ["_".join(parts[start:]) for start in reversed(range(len(parts)))]


def distinct_names(scans: Iterable[Path]) -> dict[Path, str]:
    """The shortest spellings that differ, even where file names ignore letter case."""
    unused = {scan: spellings(scan) for scan in scans}
    while True:
        holders = defaultdict[str, list[Path]](list)
        for scan, names in unused.items():
            holders[folded(names[0])].append(scan)
        clashes = [group for group in holders.values() if len(group) > 1]
        if not clashes:
            return {scan: names[0] for scan, names in unused.items()}
        for group in clashes:
            if not (longer := [scan for scan in group if len(unused[scan]) > 1]):
                raise ScopelineError(f"{some_of(group)} have one name; rename or move one.")
            for scan in longer:
                del unused[scan][0]


@dataclass(frozen=True)
class Pairing:
    """`strays` are masks of no scan, and `doubtful` says why a scan's mask cannot be told."""

    masks: dict[Path, Path]
    doubtful: dict[Path, str]
    strays: list[Path]

    @classmethod
    def of(cls, names: Mapping[Path, Sequence[str]], folder: Path) -> Self:
        """`names` has each scan's spellings, of which the last that a mask has wins.

        A mask's name may end in `_mask` or the like, and `p1/T2` is the same as `p1_T2`.
        """
        exact, trimmed = defaultdict[str, list[Path]](list), defaultdict[str, list[Path]](list)
        scans = {scan.resolve() for scan in names}
        files = [mask for mask in masks_in(folder) if mask.resolve() not in scans]
        for mask in files:
            key = folded(
                one_line("_".join([*mask.parent.relative_to(folder).parts, scan_name(mask)]))
            )
            exact[key].append(mask)
            trimmed[_MASK_WORDS.sub("", key)].append(mask)
        offered, takers = dict[Path, list[Path]](), defaultdict[Path, list[Path]](list)
        for scan, own in names.items():
            matches = (trimmed.get(key) or exact.get(key) for key in map(folded, reversed(own)))
            offered[scan] = next(filter(None, matches), [])
            for mask in offered[scan]:
                takers[mask].append(scan)
        masks, doubtful = {}, {}
        for scan, found in offered.items():
            if len(found) > 1:
                doubtful[scan] = f"{some_of(found)} are masks of one scan; keep one."
            elif found and len(rivals := takers[found[0]]) > 1:
                doubtful[scan] = (
                    f"{found[0]} could be of {some_of(rivals)}; put the scan's folder in its name."
                )
            elif found:
                masks[scan] = found[0]
        return cls(masks, doubtful, [mask for mask in files if mask not in takers])

    def certain(self) -> dict[Path, Path]:
        """For training, where a misnamed mask would be someone's work silently lost."""
        if self.doubtful:
            raise ScopelineError(next(iter(self.doubtful.values())))
        if self.strays:
            raise ScopelineError(
                f"No scan is named like {some_of(self.strays)}; name each mask as its scan."
            )
        return self.masks


def masks_in(folder: Path) -> list[Path]:
    return [*filter(volume_suffix, visible_files(folder))]


def is_named_as_mask(path: Path) -> bool:
    return volume_suffix(path) == ".seg.nrrd" or bool(
        _MASK_WORDS.search(f"_{folded(scan_name(path))}")
    )

"""Deals examples into training, validation and test."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scopeline_models.datasets.choices import Part, Unit
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.names import counted, some_of
from scopeline_models.datasets.signatures import SignatureIndex
from scopeline_models.errors import ScopelineError

Split = dict[Part, list[int]]
_SAME_VIDEO_COPIES = 3


@dataclass(frozen=True, kw_only=True)
class Splitting:
    """With `folds`, each case is tested once. Under `fewest_for_test` cases, none is."""

    unit: Unit = Unit.CASE
    test_share: float | None = None
    folds: int | None = None
    seed: int = 0
    fewest_for_test: int = 5
    case_share: float = 0.15

    @property
    def share(self) -> float:
        return 0.1 if self.unit is Unit.FRAME else self.case_share


def deal(
    examples: Sequence[Example], present: NDArray[np.bool_], how: Splitting, *, has_test: bool
) -> list[Split]:
    """One split, or one a fold. Examples that come with a part keep it.

    Folds and a split by frame deal out the given validation pictures too.
    """
    has_val = any(example.part is Part.VAL for example in examples)
    redealt = () if has_val and how.unit is Unit.CASE and not how.folds else (Part.TRAIN, Part.VAL)
    placed = {e.group: e.part for e in examples if e.part and e.part not in redealt}
    given: Split = {part: [] for part in Part}
    groups: dict[str, list[int]] = defaultdict(list)
    for index, example in enumerate(examples):
        if example.group in placed:
            given[example.part or placed[example.group]].append(index)
        else:
            groups[example.group if how.unit is Unit.CASE else str(index)].append(index)
    order = _mixed(list(groups.values()), examples, present, how.seed)
    pinned = {e.group for e in examples if e.part is Part.TRAIN and how.unit is Unit.CASE}
    free = [group for group in order if examples[group[0]].group not in pinned]

    if how.folds:
        if len(order) < max(how.folds, 4):
            raise ScopelineError(
                f"{how.folds} folds need {max(how.folds, 4)} cases, and there are {len(order)}; "
                "lower --folds, or label more cases."
            )
        tests = [order[fold :: how.folds] for fold in range(how.folds)]
        given[Part.TEST] = []
    else:
        wanted = not (has_test or given[Part.TEST]) and len(order) >= how.fewest_for_test
        share = how.share * wanted if how.test_share is None else how.test_share
        tests = [_spread(free, min(_count(share, len(order), leaving=2), len(free)), present)]

    splits = []
    for test in tests:
        rest = _without(order, test)
        count, unpinned = _count(how.share, len(order), leaving=len(test) + 1), _without(free, test)
        val = _spread(
            unpinned if len(unpinned) >= count and not how.folds else rest, count, present
        )
        if not given[Part.VAL] and not val:
            raise ScopelineError(
                "All the pictures come from one video or patient, so none can be held out to "
                "check the model; add a second one or a val/ folder."
            )
        dealt = {Part.TRAIN: _without(rest, val), Part.VAL: val, Part.TEST: test}
        splits.append({p: sorted(given[p] + [i for g in dealt[p] for i in g]) for p in Part})
    return splits


def without_leaks(
    split: Split, examples: Sequence[Example], signatures: Sequence[int], unit: Unit
) -> tuple[Split, list[str]]:
    """Drops copies of held-out pictures from training, and of test pictures from validation.

    A video with several such copies is the same video under another name, and goes as a whole.
    """
    split, remarks = dict(split), []
    held_out: SignatureIndex[int] = SignatureIndex()
    for later, part in ((Part.TEST, Part.VAL), (Part.VAL, Part.TRAIN)):
        for index in split[later]:
            held_out.add(signatures[index], index)
        copies = {
            index: twin
            for index in split[part]
            if (twin := held_out.find(signatures[index])) is not None
            # Neighbouring frames are alike, and a split by frame asks for just that.
            and not (unit is Unit.FRAME and examples[index].group == examples[twin].group)
        }
        counts = Counter(examples[index].video for index in copies)
        videos = {video for video, count in counts.items() if video and count >= _SAME_VIDEO_COPIES}
        split[part] = [
            i for i in split[part] if i not in copies and examples[i].video not in videos
        ]
        if copies:
            pairs = [f"{examples[i].image} = {examples[twin].image}" for i, twin in copies.items()]
            whole = f" So is the rest of {some_of(sorted(videos))}." if videos else ""
            remarks.append(
                f"Left out of {part} for being held out too: {counted(len(pairs), 'duplicate')} "
                f"({some_of(pairs)}).{whole}"
            )
        if copies and not split[part]:
            raise ScopelineError(
                f"Every {part} picture is a duplicate of a held-out one, such as "
                f"{examples[next(iter(copies))].image}; remove the copies, or add other cases."
            )
    trained = {examples[i].group for i in split[Part.TRAIN]}
    both = {
        examples[i].case for i in split[Part.VAL] + split[Part.TEST] if examples[i].group in trained
    }
    if both and unit is Unit.CASE:
        remarks.append(
            f"The split that you gave has training pictures of {some_of(sorted(both))} too."
        )
    return split, remarks


def evenly[T](items: Sequence[T], most: int) -> list[T]:
    """Up to `most` of them, spread from the first to the last."""
    return [items[n] for n in np.linspace(0, len(items) - 1, min(most, len(items)), dtype=int)]


def _mixed(
    groups: list[list[int]], examples: Sequence[Example], present: NDArray[np.bool_], seed: int
) -> list[list[int]]:
    """Groups with the same classes together, so that taking every nth takes some of each kind."""

    def place(group: list[int]) -> tuple[bytes, bytes]:
        # By a hash of the name, so that the order is the same on every machine.
        first = examples[group[0]]
        name = f"{seed} {first.case} {first.image.name if len(group) == 1 else ''}"
        shown = np.any(present[group], 0).tobytes()
        return shown, hashlib.sha256(name.encode(errors="replace")).digest()

    return sorted(groups, key=place)


def _count(share: float, groups: int, *, leaving: int) -> int:
    return max(min(max(round(share * groups), 1), groups - leaving), 0) if share else 0


def _spread(order: list[list[int]], count: int, present: NDArray[np.bool_]) -> list[list[int]]:
    """Evenly through `order`, but never the last group that shows some class."""
    shown = [present[group].any(0) for group in order]
    left, taken = np.sum(shown, 0), set[int]()
    for step in range(count):
        aim = int((step + 0.5) * len(order) / count)
        free = (n % len(order) for n in range(aim, aim + len(order)) if n % len(order) not in taken)
        chosen = next((n for n in free if (left[shown[n]] > 1).all()), aim)
        left = left - shown[chosen]
        taken.add(chosen)
    return [order[index] for index in sorted(taken)]


def _without(groups: list[list[int]], taken: list[list[int]]) -> list[list[int]]:
    firsts = {group[0] for group in taken}
    return [group for group in groups if group[0] not in firsts]

"""Scores of one class on one picture, over all of its pixels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Plane

_EPSILON = float(np.finfo(np.float32).eps)


def dice(found: Plane, truth: Plane) -> float:
    """2|A∩B| / (|A| + |B|) over non-zero pixels; 1 when both masks are empty."""
    total = np.count_nonzero(found) + np.count_nonzero(truth)
    return float(2 * np.count_nonzero(np.logical_and(found, truth)) / total) if total else 1.0


@dataclass(frozen=True)
class Confusion:
    """A ratio with nothing to count is None."""

    both: int = 0
    only_found: int = 0
    only_truth: int = 0
    neither: int = 0

    @classmethod
    def of(cls, found: Plane, truth: Plane) -> Self:
        both, shown, true = (int(np.count_nonzero(m)) for m in (found & truth, found, truth))
        return cls(both, shown - both, true - both, truth.size - shown - true + both)

    def __add__(self, other: "Confusion") -> "Confusion":
        return Confusion(*(count + vars(other)[name] for name, count in vars(self).items()))

    @property
    def total(self) -> int:
        return self.both + self.only_found + self.only_truth + self.neither

    @property
    def dice(self) -> float | None:
        return _ratio(2 * self.both, 2 * self.both + self.only_found + self.only_truth)

    @property
    def iou(self) -> float | None:
        return _ratio(self.both, self.total - self.neither)

    @property
    def accuracy(self) -> float | None:
        return _ratio(self.both + self.neither, self.total)

    @property
    def sensitivity(self) -> float | None:
        return _ratio(self.both, self.both + self.only_truth)

    @property
    def specificity(self) -> float | None:
        return _ratio(self.neither, self.neither + self.only_found)

    @property
    def kappa(self) -> float | None:
        """Cohen's: the share of the disagreement expected by chance that is not there."""
        found, truth = self.both + self.only_found, self.both + self.only_truth
        by_chance = found * (self.total - truth) + truth * (self.total - found)
        return _ratio(by_chance - self.total * (self.only_found + self.only_truth), by_chance)


class Ranked:
    """A picture's probabilities in order, off the lesion and on it."""

    def __init__(self, probability: Plane, truth: Plane) -> None:
        self.off: NDArray[np.float32] = np.sort(probability[~truth])
        self.on: NDArray[np.float32] = np.sort(probability[truth])

    @property
    def auc(self) -> float | None:
        """The chance that a lesion pixel outranks another pixel; a tie counts half."""
        twice = self.off.searchsorted(self.on).sum() + self.off.searchsorted(self.on, "right").sum()
        return _ratio(int(twice), 2 * len(self.on) * len(self.off))

    @property
    def bce(self) -> float:
        """In nats, with probabilities kept a float32's epsilon away from 0 and 1."""
        rights = (np.clip(right, _EPSILON, 1 - _EPSILON) for right in (self.on, 1 - self.off))
        total = sum(float(np.log(right).sum(dtype=np.float64)) for right in rights)
        return -total / (len(self.on) + len(self.off))


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None

"""Means with their uncertainty. Frames of one case are not independent, so cases are resampled."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scopeline_models.stored import Record

_RESAMPLES = 2000
Interval = tuple[float, float]


class Figure(Record):
    """`interval` is the 95% one of the mean. One frame has no `sd`, and one case no interval."""

    mean: float
    sd: float | None
    interval: Interval | None
    frames: int
    cases: int

    @classmethod
    def of(cls, values: Sequence[float | None], groups: Sequence[str]) -> Self | None:
        """Values that are None are left out."""
        kept = [index for index, value in enumerate(values) if value is not None]
        if not kept:
            return None
        scores, cases = np.array([values[i] for i in kept], float), [groups[i] for i in kept]
        rows = np.column_stack([scores, np.ones(len(scores))])
        return cls(
            mean=float(scores.mean()),
            sd=float(scores.std(ddof=1)) if len(scores) > 1 else None,
            interval=bootstrap(rows, cases, lambda sums: sums[0] / sums[1]),
            frames=len(scores),
            cases=len(set(cases)),
        )


def bootstrap(
    rows: NDArray[np.float64],
    groups: Sequence[str],
    statistic: Callable[[NDArray[np.float64]], float | None],
) -> Interval | None:
    """The percentile interval of a `statistic` of the columns' sums."""
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    if (count := len(numbers)) < 2:
        return None
    sums = np.zeros((count, rows.shape[1]))
    np.add.at(sums, [numbers[group] for group in groups], rows)
    rng = np.random.default_rng(0)
    draws = (
        np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(_RESAMPLES)
    )
    results = [result for drawn in draws if (result := statistic(drawn @ sums)) is not None]
    if not results:
        return None
    low, high = np.percentile(results, [2.5, 97.5]).tolist()
    return low, high

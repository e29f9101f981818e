"""How well a method's measurements agree with reference values."""

from collections.abc import Sequence
from math import sqrt
from typing import Self

import numpy as np

from scopeline_models.evaluation.intervals import Interval
from scopeline_models.stored import Record

_Z_95 = 1.96


class BlandAltman(Record):
    """Of measured minus reference. `limits` are the bias ± 1.96 sample standard deviations."""

    bias: float
    sd: float
    limits: Interval

    @classmethod
    def of(cls, reference: Sequence[float], measured: Sequence[float]) -> Self | None:
        if len(differences := np.subtract(measured, reference)) < 2:
            return None
        bias, sd = float(differences.mean()), float(differences.std(ddof=1))
        return cls(bias=bias, sd=sd, limits=(bias - _Z_95 * sd, bias + _Z_95 * sd))


class OriginFit(Record):
    """measured = slope × reference, by least squares.

    `r_squared` sets the line's residuals against the spread about the mean. Statistics packages
    set them against zero for such a line, which flatters: that is `r_squared_uncentred`.
    """

    slope: float
    r_squared: float | None
    r_squared_uncentred: float | None
    pearson_r_squared: float | None

    @classmethod
    def of(cls, reference: Sequence[float], measured: Sequence[float]) -> Self | None:
        x, y = np.array([reference, measured], float)
        if len(x) < 2 or not x.any():
            return None
        slope = x @ y / (x @ x)
        residual = np.square(y - slope * x).sum()
        return cls(
            slope=slope,
            r_squared=1 - residual / (len(y) * y.var()) if np.ptp(y) else None,
            r_squared_uncentred=1 - residual / (y @ y) if y.any() else None,
            pearson_r_squared=np.corrcoef(x, y)[0, 1] ** 2 if np.ptp(x) and np.ptp(y) else None,
        )


class Proportion(Record):
    """`interval` is Wilson's 95% one, which stays honest at 0% and 100%."""

    value: float
    hits: int
    total: int
    interval: Interval

    @classmethod
    def of(cls, outcomes: Sequence[bool]) -> Self | None:
        if not (total := len(outcomes)):
            return None
        hits, extra = sum(outcomes), _Z_95**2
        middle = (hits + extra / 2) / (total + extra)
        reach = _Z_95 * sqrt(hits * (total - hits) / total + extra / 4) / (total + extra)
        interval = max(middle - reach, 0), min(middle + reach, 1)
        return cls(value=hits / total, hits=hits, total=total, interval=interval)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.value:.1%} ({self.hits} of {self.total}; 95% interval {low:.0%}–{high:.0%})"


class Screening(Record):
    """A value at or above `threshold` is positive."""

    threshold: float
    sensitivity: Proportion | None
    specificity: Proportion | None

    @classmethod
    def of(cls, reference: Sequence[float], measured: Sequence[float], threshold: float) -> Self:
        truth, called = np.greater_equal([reference, measured], threshold)
        return cls(
            threshold=threshold,
            sensitivity=Proportion.of(called[truth].tolist()),
            specificity=Proportion.of((~called[~truth]).tolist()),
        )

"""Analysis of variance, and the repeatability that follows from it."""

from collections.abc import Sequence
from math import sqrt
from typing import Self

import numpy as np
from scipy.special import fdtrc

from scopeline_models.stored import Record

type Groups = Sequence[Sequence[float]]

# A smaller share of the values' square is rounding, and would give an F of any size.
_NO_VARIANCE = 1e-20


class Anova(Record):
    """`p_corrected` is Greenhouse and Geisser's, for three or more repeated measures."""

    f: float
    df: tuple[int, int]
    p: float
    p_corrected: float | None = None

    @classmethod
    def one_way(cls, groups: Groups) -> Self | None:
        """None without two groups that vary within."""
        if len(groups) < 2:
            return None
        between, within, df = _squares(groups)
        if within <= _NO_VARIANCE * np.square(np.concatenate(groups)).sum():
            return None
        f = (between / df[0]) / (within / df[1])
        return cls(f=f, df=df, p=fdtrc(*df, f))

    @classmethod
    def repeated(cls, rows: Groups) -> Self | None:
        """A row for each subject, with a value for each condition."""
        table = np.array(rows, float, ndmin=2)
        subjects, conditions = table.shape
        if min(subjects, conditions) < 2:
            return None
        effects = table.mean(0) - table.mean()
        residuals = table - table.mean(1, keepdims=True) - effects
        if (error := np.square(residuals).sum()) <= _NO_VARIANCE * np.square(table).sum():
            return None
        df = conditions - 1, (conditions - 1) * (subjects - 1)
        f = (subjects * np.square(effects).sum() / df[0]) / (error / df[1])
        sphericity = error**2 / (df[0] * np.square(residuals.T @ residuals).sum())
        corrected = fdtrc(*np.multiply(df, sphericity), f) if conditions > 2 else None
        return cls(f=f, df=df, p=fdtrc(*df, f), p_corrected=corrected)

    def __str__(self) -> str:
        words = f"F({self.df[0]}, {self.df[1]}) = {self.f:.3f}, p = {self.p:.3g}"
        if self.p_corrected is None:
            return words
        return f"{words} ({self.p_corrected:.3g} with Greenhouse–Geisser)"


class Repeatability(Record):
    """Two measurements of a subject differ by less than `coefficient` 95% of the time.

    `variation` is the root mean square of the subjects' coefficients of variation, and `icc` the
    one-way intraclass correlation of a single measurement.
    """

    subjects: int
    within_sd: float
    coefficient: float
    variation: float
    icc: float | None

    @classmethod
    def of(cls, subjects: Groups) -> Self | None:
        """The values are above 0. A subject with only one is left out."""
        if not (groups := [values for values in subjects if len(values) > 1]):
            return None
        between, within, df = _squares(groups)
        within_variance, icc = within / df[1], None
        if df[0] and (between or within):
            counts = np.array([*map(len, groups)])
            usual_count = (counts.sum() - np.square(counts).sum() / counts.sum()) / df[0]
            subject_variance = (between / df[0] - within_variance) / usual_count
            icc = subject_variance / (subject_variance + within_variance)
        shares = [np.var(values, ddof=1) / np.mean(values) ** 2 for values in groups]
        return cls(
            subjects=len(groups),
            within_sd=sqrt(within_variance),
            coefficient=1.96 * sqrt(2 * within_variance),
            variation=sqrt(np.mean(shares)),
            icc=icc,
        )


def _squares(groups: Groups) -> tuple[float, float, tuple[int, int]]:
    """The sums of squares between and within groups, and their degrees of freedom."""
    values = np.concatenate(groups)
    means = np.repeat([np.mean(group) for group in groups], [*map(len, groups)])
    between, within = np.square(means - values.mean()).sum(), np.square(values - means).sum()
    return float(between), float(within), (len(groups) - 1, len(values) - len(groups))

"""ROC and reliability over the pixels of many pictures, in memory that does not grow."""

import numpy as np

from scopeline_models.evaluation.metrics import Ranked

Curve = list[tuple[float, float]]
_CUTS = (1 / (1 + np.exp(np.linspace(-14, 14, 113)))).astype(np.float32)
# From just above 0, which is what the model gives where it has not looked.
_BIN_EDGES = np.array([np.finfo(np.float32).tiny, *np.arange(1, 10) / 10, 2], np.float32)


class Curves:
    def __init__(self) -> None:
        self._above = np.zeros((2, len(_CUTS) + 1))
        self._binned = np.zeros((2, len(_BIN_EDGES) - 1))
        self._promised = np.zeros(len(_BIN_EDGES) - 1)

    def add(self, ranked: Ranked) -> None:
        for row, values in enumerate((ranked.off, ranked.on)):
            self._above[row] += len(values) - np.append(values.searchsorted(_CUTS, "right"), 0)
            bins = np.split(values, values.searchsorted(_BIN_EDGES))[1:-1]
            self._binned[row] += [len(inside) for inside in bins]
            self._promised += [inside.sum(dtype=np.float64) for inside in bins]

    @property
    def roc(self) -> Curve:
        """False-positive rate against sensitivity."""
        totals = self._above[:, -1:]
        return (
            [(0, 0), *((x, y) for x, y in (self._above / totals).T.tolist())]
            if totals.all()
            else []
        )

    @property
    def reliability(self) -> Curve:
        """For each tenth of probability, its mean against the share of lesion among its pixels."""
        pixels = self._binned.sum(0)
        filled = pixels > 0
        shares = np.array([self._promised, self._binned[1]])[:, filled] / pixels[filled]
        return list(map(tuple, shares.T.tolist()))

    @property
    def calibration_error(self) -> float | None:
        """The mean gap between the two, by pixel."""
        pixels = self._binned.sum()
        return float(np.abs(self._promised - self._binned[1]).sum() / pixels) if pixels else None

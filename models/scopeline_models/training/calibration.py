"""Platt scaling, so that of the pixels shown at 0.7, seven in ten are lesion."""

import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Plane

_REACH, _BINS = 16.0, 128
_LOGITS = (np.arange(_BINS) + 0.5) * 2 * _REACH / _BINS - _REACH
# Labels that a network separates perfectly would send the slope to infinity.
_SLOPES = np.geomspace(0.1, 3, 60)[:, None]
_MOST_OFFSET = 8.0


def logit_counts(logits: Plane, truth: Plane) -> NDArray[np.float64]:
    """`(2, bins)`: how many pixels off and on the lesion have each logit."""
    bins = np.clip((logits + _REACH) * (_BINS / 2 / _REACH), 0, _BINS - 1).astype(np.intp)
    return np.bincount((bins + _BINS * truth).ravel(), minlength=2 * _BINS).reshape(2, -1) / 1.0


def platt_scaling(counts: NDArray[np.float64]) -> tuple[float, float]:
    """The slope and offset of least cross-entropy. Without both kinds of pixel, 1 and 0."""
    off, on = counts
    if not (off.any() and on.any()):
        return 1.0, 0.0
    # For each slope, the best offset is the one that predicts as many lesion pixels as there are.
    offsets, step = np.zeros_like(_SLOPES), _MOST_OFFSET / 2
    for _ in range(20):
        expected = 1 / (1 + np.exp(-(_SLOPES * _LOGITS + offsets))) @ (off + on)
        offsets, step = offsets + step * np.sign(on.sum() - expected)[:, None], step / 2
    scaled = _SLOPES * _LOGITS + offsets
    best = (np.logaddexp(0, scaled) @ off + np.logaddexp(0, -scaled) @ on).argmin()
    return float(_SLOPES[best, 0]), float(offsets[best, 0])

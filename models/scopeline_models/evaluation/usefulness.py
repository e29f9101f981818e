"""Which pictures would teach a model the most: those it doubts, and unlike each other."""

import cv2
import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Picture
from scopeline_calibration.field import Field
from scopeline_models.runtime.prepare import prepare
from scopeline_models.runtime.segmentation import Segmentation

_ODDS_FACTOR = 4.0
_NEGLIGIBLE_SHARE = 0.003
# A model can be sure and wrong, so a picture unlike all others counts even without doubt.
_BASE_WORTH = 0.15
LOOK_SIZE = 8 * 8 * 3


def doubt(segmentation: Segmentation) -> float:
    """From 0 to 1: how much of an outline hangs on its threshold's odds being four times off."""
    shares = []
    for tissue, plane in zip(segmentation.classes, segmentation.probabilities, strict=True):
        odds = tissue.threshold / (1 - tissue.threshold)
        loose, strict = (
            np.count_nonzero(plane > cut / (1 + cut)) / plane.size
            for cut in (odds / _ODDS_FACTOR, odds * _ODDS_FACTOR)
        )
        shares.append((loose - strict) / (loose + _NEGLIGIBLE_SHARE))
    return float(max(shares))


def look(picture: Picture, field: Field) -> NDArray[np.float32]:
    """The picture's coarse layout and colour, at unit length so that brightness does not count."""
    coarse = cv2.resize(prepare(picture, field, (64, 64)), (8, 8), interpolation=cv2.INTER_AREA)
    values = coarse.astype(np.float32).ravel()
    return values / max(float(np.linalg.norm(values)), 1)


def most_useful(
    doubts: NDArray[np.float64], looks: NDArray[np.float32], known: NDArray[np.float32], count: int
) -> list[int]:
    """Each pick has the most doubt × distance from earlier picks and from the `known` looks."""
    nearest = np.zeros(len(looks), np.float32)
    for start in range(0, len(known), 256):
        nearest = np.maximum(nearest, (looks @ known[start : start + 256].T).max(1))
    picks: list[int] = []
    for _ in range(min(count, len(looks))):
        worth = (_BASE_WORTH + doubts) * np.sqrt(np.maximum(1 - nearest, 0))
        worth[picks] = -1
        picks.append(int(worth.argmax()))
        nearest = np.maximum(nearest, looks @ looks[picks[-1]])
    return picks

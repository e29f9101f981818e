"""The study's three diameters, as chords of an outline. Angles and lengths are in millimetres."""

from enum import StrEnum
from math import radians, tan

import numpy as np

from scopeline_calibration.arrays import Points
from scopeline_calibration.scale import Scale

NEAR_HORIZONTAL_DEGREES = 10
_LEVELS = 96


class ScanPlane(StrEnum):
    """The plane in which the probe is held."""

    TRANSVERSE = "transverse"
    SAGITTAL = "sagittal"


def diameters(outline: Points, scale: Scale, plane: ScanPlane) -> dict[str, Points]:
    """The two ends of each, in pixels.

    a is the longest near-horizontal chord of the transverse outline. b is the longest chord of the
    sagittal one, and c the longest at right angles to b.
    """
    points = outline * scale
    if plane is ScanPlane.TRANSVERSE:
        return {"a": _longest_chord(points, tan(radians(NEAR_HORIZONTAL_DEGREES))) / scale}
    longest = _longest_chord(points)
    return {"b": longest / scale, "c": _longest_across(points, longest) / scale}


def _longest_chord(points: Points, steepest: float | None = None) -> Points:
    x, y = (points - points[0]).T.astype(np.float32, order="C")
    run, rise = np.square(x[:, None] - x), np.square(y[:, None] - y)
    squares = run + rise
    if steepest is not None:
        squares *= rise <= np.float32(steepest**2) * run
    return points[list(divmod(int(squares.argmax()), len(points)))]


def _longest_across(points: Points, chord: Points) -> Points:
    """Between the outermost crossings of the outline, on lines at right angles to `chord`."""
    x, y = (chord[1] - chord[0]) / np.linalg.norm(chord[1] - chord[0])
    axes = np.array([(x, -y), (y, x)])
    along, across = (np.vstack([points, points[:1]]) @ axes).T
    levels = np.linspace(along.min(), along.max(), _LEVELS + 2)[1:-1]
    level, side = np.nonzero(np.diff(along > levels[:, None], axis=1))
    share = (levels[level] - along[side]) / np.diff(along)[side]
    crossings = across[side] + share * np.diff(across)[side]
    firsts = np.searchsorted(level, np.arange(_LEVELS))
    low, high = np.minimum.reduceat(crossings, firsts), np.maximum.reduceat(crossings, firsts)
    best = (high - low).argmax()
    return np.array([(levels[best], low[best]), (levels[best], high[best])]) @ axes.T

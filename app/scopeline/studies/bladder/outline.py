"""From pixels to a smooth outline, on which a longest chord is neither jagged nor biased."""

from collections.abc import Sequence

import cv2
import numpy as np

from scopeline_calibration.arrays import Plane, Points
from scopeline_calibration.field.shape import depths
from scopeline_models.runtime.regions import components

OUTLINE_POINTS = 384
_HARMONICS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
# In pixels. A mask's edge lies within half of one of the curve that it was drawn from.
_TOLERANCE = 0.7
_SMALLEST_AREA = 12
_MOST_PIECES = 8


def area_of(outline: Points) -> float:
    return cv2.contourArea(outline.astype(np.float32))


def largest_first(curves: Sequence[Points]) -> list[Points]:
    """Without holes and specks."""
    ranked = sorted(curves, key=area_of, reverse=True)[:_MOST_PIECES]
    return [
        curve
        for number, curve in enumerate(ranked)
        if area_of(curve) >= _SMALLEST_AREA
        and not any(depths(curve[:1], larger)[0] > 0 for larger in ranked[:number])
    ]


def traced(mask: Plane) -> list[Points]:
    """The edges of a mask's largest pieces, midway between the pixels inside and outside."""
    window, labels, statistics = components((mask > 0).view(np.uint8))
    edges = []
    for label in np.argsort(-statistics[1:, cv2.CC_STAT_AREA])[:_MOST_PIECES] + 1:
        piece = np.pad(labels == label, 1).view(np.uint8)
        # On this grid, odd places lie between two pixels and even ones on a pixel's centre.
        doubled = np.zeros(2 * np.array(piece.shape), np.uint8)
        doubled[::2, ::2] = piece
        grown = cv2.dilate(doubled, np.ones((3, 3), np.uint8))
        (edge,), _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        places = edge.reshape(-1, 2)
        edges.append(places[places.sum(1) % 2 == 1] / 2 - 0.5 + window[:2])
    return largest_first(edges)


def smoothed(edge: Points) -> Points:
    """The closed curve with the fewest harmonics that stays within the pixels of `edge`.

    The longest chord of the pixels themselves would run between whichever two stick out most.
    """
    count = 2 ** int(np.clip(np.ceil(np.log2(2 * len(edge))), 9, 12))
    samples = _evenly(edge, count) @ np.array([1, 1j])
    spectrum, order = np.fft.fft(samples), np.fft.fftfreq(count, 1 / count)
    for harmonics in _HARMONICS:
        kept = spectrum * (abs(order) <= harmonics)
        tangent = np.fft.ifft(1j * order * kept)
        aside = ((samples - np.fft.ifft(kept)) * tangent.conj()).imag
        if (abs(aside) <= _TOLERANCE * abs(tangent)).all():
            break
    few = kept[np.fft.fftfreq(OUTLINE_POINTS, 1 / OUTLINE_POINTS).round().astype(int)]
    curve = np.fft.ifft(few) * OUTLINE_POINTS / count
    return np.column_stack([curve.real, curve.imag])


def _evenly(edge: Points, count: int) -> Points:
    """Evenly spaced once the shape is stretched round, so that an oval needs few harmonics."""
    moments = cv2.moments(edge.astype(np.float32))
    spread = [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
    rounding = np.linalg.cholesky(np.linalg.inv(spread))
    # Over several points, since a staircase is longer than the slope that it follows.
    reach = max(len(edge) // 100, 2) if len(edge) > 32 else 0
    strides = np.roll(edge, -reach - 1, 0) - np.roll(edge, reach, 0)
    along = np.r_[0, np.linalg.norm(strides @ rounding, axis=1).cumsum()]
    places = np.linspace(0, along[-1], count, endpoint=False)
    return np.column_stack([np.interp(places, along, np.r_[axis, axis[0]]) for axis in edge.T])

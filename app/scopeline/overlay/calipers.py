"""Calipers as a sonographer sets them: a dotted line between two crosses, with its length."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scopeline.overlay import lettering
from scopeline.overlay.viewport import Viewport
from scopeline_calibration.arrays import Picture, Points
from scopeline_calibration.field import Box

_INK, _HALO = (255, 255, 255, 255), (0, 0, 0, 255)
_SUBPIXEL_BITS = 4


class Caliper(NamedTuple):
    """`ends` are in the frame's pixels."""

    ends: Points
    words: str


def extent(calipers: Sequence[Caliper], viewport: Viewport) -> Box | None:
    """The part of the canvas that `draw` needs."""
    if not calipers:
        return None
    size = _letter_size(viewport)
    reach = 2 * size + max(lettering.width_of(caliper.words, size) for caliper in calipers)
    return viewport.around(np.vstack([caliper.ends for caliper in calipers]), reach)


def draw(patch: Picture, box: Box, calipers: Sequence[Caliper], viewport: Viewport) -> None:
    """Draw in place on `patch`, the part of the canvas that `extent` gave as `box`."""
    size = _letter_size(viewport)
    width, arms = max(size // 14, 1), np.array([[(-1, 0), (1, 0)], [(0, -1), (0, 1)]]) * size / 2.5
    for caliper in calipers:
        ends = viewport.place(caliper.ends) - box[:2]
        steps = max(round(float(np.linalg.norm(ends[1] - ends[0])) / size * 3), 1)
        dots = np.linspace(ends[0], ends[1], 2 * (steps // 2) + 2).reshape(-1, 2, 2)
        lines = np.vstack([dots, *(end + arms for end in ends)])
        fixed_point = list(np.rint((lines - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32))
        for colour, thickness in ((_HALO, width + 2), (_INK, width)):
            cv2.polylines(patch, fixed_point, False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
        _label(patch, caliper.words, ends, size)


def _label(patch: Picture, words: str, ends: Points, size: int) -> None:
    """Beyond one end, so that it hides nothing that was measured: the right, or else the lower."""
    span = ends[1] - ends[0]
    outwards = span / max(float(np.linalg.norm(span)), 1) * np.sign(span[abs(span).argmax()])
    half = np.array([lettering.width_of(words, size) / 2 + 4, 0.7 * size])
    end = max(ends, key=lambda point: float(point @ outwards))
    middle = end + outwards * (size / 1.2 + min(half / np.maximum(abs(outwards), 1e-3)))
    middle = np.clip(middle, half, patch.shape[1::-1] - half)
    (left, top), (right, bottom) = np.rint([middle - half, middle + half]).astype(int).tolist()
    cv2.rectangle(patch, (left, top), (right, bottom), _HALO, cv2.FILLED)
    lettering.write(patch, words, (left + 4, bottom - round(0.35 * size)), size, _INK[:3])


def _letter_size(viewport: Viewport) -> int:
    return max(max(viewport.target.size) // 48, 12)

"""Whether a line through an ultrasound picture runs between two panes, or across one sector."""

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture, Plane
from scopeline_calibration.field import Box
from scopeline_calibration.view.echoes import Echoes

_GRID = 64
# Of a half's box: the dark corners of a rectangle, and of what is plainly a fan.
_RECTANGLE_SHARE, _FAN_SHARE = 0.04, 0.3
# Of those corners, how much is dark in both halves. A single fan has about 0.2.
_ALIKE_SHARE, _UNLIKE_SHARE = 0.45, 0.3
# No probe that is used on a bladder draws a rectangle so wide for its depth.
_WIDEST_PANE = 1.8
_OFF_MIDDLE_SHARE = 0.06
# Columns either side of a seam. Under a tenth of them are a seam's, and over a tenth JPEG's.
_NEIGHBOURS, _USUAL_PERCENTILE = 32, 90
_SEAM_RATIO, _SHARP_RATIO, _FAINTEST_SEAM = 1.5, 1.7, 5
_GRAIN, _GRAINLESS_RATIO = 6, 0.85
_MOST_ROWS = 200


def are_two_panes(picture: Picture, echoes: Box, between: tuple[int, int], axis: int) -> bool:
    """Whether a border lies `between` two columns or, on axis 1, two rows.

    It takes two fans of one shape, a seam or divider, or a rectangle that one pane cannot be.
    """
    corners = _dark_corners(picture, echoes, axis)
    either, both = np.logical_or(*corners).mean(), np.logical_and(*corners).mean()
    # One fan's halves are mirror images, or a narrow and a wide one.
    if either > _RECTANGLE_SHARE and both > _ALIKE_SHARE * either:
        return True
    if either > _FAN_SHARE and both < _UNLIKE_SHARE * either:
        return False
    grey = cv2.cvtColor(picture[echoes.slices], cv2.COLOR_BGR2GRAY).astype(np.int16)
    grey = grey.T if axis else grey
    grey = grey[:: len(grey) // _MOST_ROWS + 1]
    steps = np.median(abs(np.diff(grey)), 0)
    near_middle = abs(np.arange(len(steps)) / len(steps) - 0.5) < _OFF_MIDDLE_SHARE
    places = (
        at for at in np.flatnonzero(near_middle) if between[0] <= at + echoes[axis] < between[1]
    )
    if any(_is_seam(steps, int(at)) for at in places):
        return True
    if axis or either > _RECTANGLE_SHARE:
        return False
    # Where neighbours differ as much as strangers do, a seam would not show.
    strangers = np.median(abs(grey - np.roll(grey, _GRAIN, 1)))
    grainless = np.median(steps) >= _GRAINLESS_RATIO * strangers
    return bool(grainless or echoes.size[0] > _WIDEST_PANE * echoes.size[1])


def _is_seam(steps: Plane, at: int) -> bool:
    """A wall of tissue may be as straight, but it is never as sharp."""
    usual = np.percentile(steps[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS], _USUAL_PERCENTILE)
    beside = steps[max(at - 1, 0) : at + 2].min()
    return bool(steps[at] > max(_SEAM_RATIO * usual, _SHARP_RATIO * beside, _FAINTEST_SEAM))


def _dark_corners(picture: Picture, echoes: Box, axis: int) -> list[Plane]:
    """For each half of `echoes`, what lies outside its own hull."""
    if (mask := Echoes(picture).mask()) is None:
        return [np.zeros((_GRID, _GRID), bool)] * 2
    scale = len(mask) / len(picture)
    mask = mask[Box(*(round(edge * scale) for edge in echoes)).slices]
    return [_outside_hull(half) for half in np.array_split(mask.T if axis else mask, 2, 1)]


def _outside_hull(half: Plane) -> Plane:
    inside = np.zeros((_GRID, _GRID), np.uint8)
    if half.any():
        points = np.argwhere(half)[:, ::-1]
        points[:, 0] -= points[:, 0].min()
        size = np.maximum(np.array([points[:, 0].max(), len(half) - 1]), 1)
        hull = cv2.convexHull(np.rint(points * (_GRID - 1) / size).astype(np.int32))
        cv2.fillConvexPoly(inside, hull, 1)
    return inside == 0

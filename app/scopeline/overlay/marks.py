"""Outline, fill and heatmap, drawn on BGRA pixels."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from scopeline.overlay.mode import Mode
from scopeline.overlay.viewport import Viewport
from scopeline_calibration.arrays import Picture, Plane, Points, Size
from scopeline_calibration.field import Box
from scopeline_models.runtime.segmentation import Segmentation

_FILL_OPACITY = 0.38
_HEAT_OPACITY = 0.5
_HALO = (16, 24, 16, 255)
_SUBPIXEL_BITS = 4
_DASH = 5  # line widths


class _Layer(NamedTuple):
    """One class. A region that is only held from earlier frames is dashed, and never filled."""

    colour: tuple[int, ...]
    curves: list[Points]
    dashes: list[Points]

    def stroke(self, patch: Picture, colour: tuple[int, ...], width: int) -> None:
        for lines, closed in ((self.curves, True), (self.dashes, False)):
            cv2.polylines(patch, lines, closed, colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)


def heat_colours(probabilities: Plane) -> Picture:
    """BGRA, from blue at 0 to red at 1."""
    # The ends of Turbo are nearly black, and would read as shadow.
    levels = cv2.convertScaleAbs(probabilities, alpha=210, beta=22)
    return cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_TURBO), cv2.COLOR_BGR2BGRA)


def extent(segmentation: Segmentation, viewport: Viewport, mode: Mode) -> Box | None:
    """The part of the canvas that `draw` needs, or None if there is nothing to draw."""
    # A heatmap of zeros would pass for an all-clear.
    if segmentation.field is None or not (segmentation.looked and segmentation.classes):
        return None
    if mode is Mode.HEATMAP:
        return viewport.around(np.reshape(segmentation.field.box, (2, 2)))
    curves = [curve for curves in segmentation.outlines for curve in curves]
    return viewport.around(np.vstack(curves), _line_width(viewport) + 3) if curves else None


def draw(
    patch: Picture, box: Box, segmentation: Segmentation, viewport: Viewport, mode: Mode
) -> None:
    """Draw in place on `patch`, the part of the canvas that `extent` gave as `box`."""
    # Last class first, so that an earlier one is never hidden.
    layers = [
        _layer(segmentation, index, viewport, box)
        for index, curves in enumerate(segmentation.outlines)
        if curves
    ][::-1]
    width = _line_width(viewport)
    if mode is Mode.OUTLINE:
        # The dark halo keeps the line legible on glare and on pale tissue.
        for layer in layers:
            layer.stroke(patch, _HALO, width + 2)
    elif mode is Mode.FILL:
        faded = cv2.convertScaleAbs(patch, alpha=1 - _FILL_OPACITY)
        for colour, curves, _ in layers:
            inside = np.zeros(patch.shape[:2], np.uint8)
            cv2.fillPoly(inside, curves, 255, shift=_SUBPIXEL_BITS)
            tint = np.array([*np.multiply(colour[:3], _FILL_OPACITY), 255])
            cv2.copyTo(cv2.add(faded, tint), inside, patch)
    elif segmentation.field is not None:
        heat = _heat_layer(segmentation, box.size)
        blend = cv2.addWeighted(patch, 1 - _HEAT_OPACITY, heat, _HEAT_OPACITY, 0)
        cv2.copyTo(blend, segmentation.field.mask(box.size), patch)
    width = width if mode is Mode.OUTLINE else max(width // 2, 1)
    for layer in layers:
        layer.stroke(patch, layer.colour, width)


def draw_on(picture: Picture, segmentation: Segmentation, mode: Mode) -> None:
    """In place, on the frame at its own size. It cannot hold three panels."""
    viewport = Viewport(whole := Box(0, 0, picture.shape[1], picture.shape[0]), whole)
    if area := extent(segmentation, viewport, mode):
        draw(picture[area.slices], area, segmentation, viewport, mode)


def _layer(segmentation: Segmentation, index: int, viewport: Viewport, box: Box) -> _Layer:
    layer = _Layer((*segmentation.classes[index].bgr, 255), [], [])
    for curve in segmentation.outlines[index]:
        placed = viewport.place(curve) - box[:2]
        if segmentation.is_held(index, curve):
            layer.dashes.extend(_fixed_point(_dashes(placed, _DASH * _line_width(viewport))))
        else:
            layer.curves.append(_fixed_point(placed))
    return layer


def _dashes(curve: Points, length: float) -> Points:
    """`(dashes, points, 2)`: every other stretch of about `length` round a closed curve."""
    closed = np.vstack([curve, curve[:1]])
    along = np.append(0, np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum())
    count = max(round(along[-1] / length / 2), 3)
    places = along[-1] / count * (np.arange(count)[:, None] + np.linspace(0, 0.45, 3))
    return np.dstack([np.interp(places, along, axis) for axis in closed.T])


@lru_cache(maxsize=1)
def _heat_layer(segmentation: Segmentation, size: Size) -> Picture:
    # A mask is painted twice: on its own frame, and on the next one until that has its own.
    shown = [tissue.name not in segmentation.hidden for tissue in segmentation.classes]
    return cv2.resize(heat_colours(segmentation.probabilities[shown].max(0)), size)


def _line_width(viewport: Viewport) -> int:
    return max(round(min(viewport.target.size) / 450), 2)


def _fixed_point(points: Points) -> Points:
    return np.rint((points - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)

"""The regions that labelling tools draw, and the pixels that they cover."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scopeline_calibration.arrays import Plane, Points, Size

_ELLIPSE_CORNERS = 96


class Region(Protocol):
    def pixels(self, size: Size) -> Plane:
        """A boolean plane."""


@dataclass(frozen=True, eq=False, slots=True)
class Polygons:
    """Rings add up, except that one which lies inside another is a hole in it."""

    rings: tuple[Points, ...]

    def pixels(self, size: Size) -> Plane:
        covered = np.zeros(size[::-1], bool)
        for ring in sorted(self.rings, key=cv2.contourArea, reverse=True):
            window, inside = _filled(ring, size)
            hole = len(self.rings) > 1 and covered[window][inside].all()
            covered[window][inside] = not hole
        return covered


@dataclass(frozen=True, eq=False, slots=True)
class Bitmap:
    """Decoded only when it is drawn, so that a large export stays small in memory."""

    decode: Callable[[], Plane]
    left: int = 0
    top: int = 0

    def pixels(self, size: Size) -> Plane:
        shift = np.array([[1.0, 0, self.left], [0, 1, self.top]])
        patch = (self.decode() > 0).astype(np.uint8)
        return cv2.warpAffine(patch, shift, size, flags=cv2.INTER_NEAREST).view(bool)


def polygons(*rings: ArrayLike) -> Polygons | None:
    """Each ring is x, y pairs, flat or not. None if no ring has an area."""
    points = [np.asarray(ring, np.float32).reshape(-1, 2) for ring in rings]
    if not all(np.isfinite(ring).all() for ring in points):
        raise ValueError("a point is not a number")
    closed = tuple(ring for ring in points if len(ring) > 2)
    return Polygons(closed) if closed else None


def box(
    corner: Sequence[float],
    opposite: Sequence[float],
    degrees: float = 0,
    pivot: ArrayLike | None = None,
) -> Polygons | None:
    """Turned clockwise about `pivot`, or else about its centre."""
    (left, top), (right, bottom) = corner, opposite
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)
    return polygons(_turned(corners, degrees, corners.mean(0) if pivot is None else pivot))


def ellipse(centre: ArrayLike, radii: ArrayLike, degrees: float = 0) -> Polygons | None:
    angles = np.linspace(0, 2 * np.pi, _ELLIPSE_CORNERS, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * np.asarray(radii) + centre
    return polygons(_turned(ring, degrees, centre))


def _turned(points: Points, degrees: float, pivot: ArrayLike) -> Points:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return (points - np.asarray(pivot)) @ np.array([[cos, sin], [-sin, cos]]) + pivot


def _filled(ring: Points, size: Size) -> tuple[tuple[slice, slice], Plane]:
    """The pixels whose centres are inside. OpenCV would add half a pixel all round."""
    starts = ring.astype(float) - 0.5
    ends = np.roll(starts, -1, 0)
    cells = np.clip(np.ceil(starts), 0, size).astype(int)
    (left, top), (right, bottom) = cells.min(0), cells.max(0)
    first_rows = np.minimum(cells[:, 1], np.roll(cells[:, 1], -1))
    heights = np.abs(cells[:, 1] - np.roll(cells[:, 1], -1))

    edges = np.repeat(np.arange(len(ring)), heights)
    rows = first_rows[edges] + np.arange(len(edges)) - (heights.cumsum() - heights)[edges]
    (x, y), (across, down) = starts[edges].T, (ends - starts)[edges].T
    columns = np.clip(np.ceil(x + (rows - y) * across / down), left, right).astype(int)
    crossings = np.zeros((bottom - top, right - left + 1), bool)
    np.logical_xor.at(crossings, (rows - top, columns - left), True)
    return (slice(top, bottom), slice(left, right)), np.logical_xor.accumulate(crossings, 1)[:, :-1]

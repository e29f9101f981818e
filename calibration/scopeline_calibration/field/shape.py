"""A field of view as a convex polygon."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from scopeline_calibration.arrays import Plane, Points, Size

RIM_SAMPLES = 120
_SUBPIXEL_BITS = 4


class Box(NamedTuple):
    """Whole pixels; `right` and `bottom` are just past the last one."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def size(self) -> Size:
        return self.right - self.left, self.bottom - self.top

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def area(self) -> int:
        return max(self.right - self.left, 0) * max(self.bottom - self.top, 0)

    def within(self, other: "Box") -> "Box":
        """The part that they share, which may have no `area`."""
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))


@dataclass(frozen=True, eq=False)
class Field:
    """The part of a frame that the scope fills.

    `sure` says that its rim was seen almost all round. Otherwise some of it was too dark to tell
    from the surround, and the true field may be larger. `edges` are evenly spaced points, out of
    `RIM_SAMPLES` round the outline, at which the picture ends in a step inside the frame.
    """

    outline: Points
    frame_size: Size
    sure: bool
    edges: Points

    @classmethod
    def around(
        cls, points: Points, frame_size: Size, *, sure: bool, edges: Points | None = None
    ) -> "Field":
        """The convex hull of `points`, kept inside the frame."""
        inside = np.clip(points, 0, frame_size).astype(np.float32)
        hull = cv2.convexHull(inside).reshape(-1, 2)
        return cls(hull, frame_size, sure, np.empty((0, 2)) if edges is None else edges)

    @classmethod
    def whole(cls, frame_size: Size) -> "Field":
        corners = np.multiply([(0, 0), (1, 0), (1, 1), (0, 1)], frame_size)
        return cls.around(corners, frame_size, sure=False)

    @cached_property
    def box(self) -> Box:
        left, top = np.floor(self.outline.min(0)).astype(int).tolist()
        right, bottom = np.ceil(self.outline.max(0)).astype(int).tolist()
        return Box(left, top, right, bottom)

    @cached_property
    def area(self) -> float:
        return cv2.contourArea(self.outline)

    def shared_area(self, other: "Field") -> float:
        # Rasterised, because OpenCV's exact intersection fails on coinciding edges.
        whole = Box(0, 0, *self.frame_size)
        both = self.draw(whole, (256, 256)) & other.draw(whole, (256, 256))
        return float(np.count_nonzero(both)) / both.size * whole.right * whole.bottom

    def mask(self, size: Size) -> Plane:
        """255 inside the field and 0 outside, for `box` resized to `size`. Read-only."""
        return _box_mask(self, size)

    def coverage(self, size: Size) -> Plane:
        """Like `mask`, from 0 to 1. Its soft edge makes an outline along the rim a curve."""
        return _coverage(self, size)

    def draw(self, view: Box, size: Size) -> Plane:
        """255 inside the field and 0 outside, for any `view` of the frame resized to `size`."""
        points = (self.outline - view[:2]) * np.divide(size, view.size) - 0.5
        mask = np.zeros(size[::-1], np.uint8)
        fixed_point = np.rint(points * 2**_SUBPIXEL_BITS).astype(np.int32)
        return cv2.fillPoly(mask, [fixed_point], 255, shift=_SUBPIXEL_BITS)


def depths(points: Points, outline: Points) -> Plane:
    """How far inside `outline` each point lies; below 0 if it is outside."""
    outline = outline.astype(np.float32)
    return np.array([cv2.pointPolygonTest(outline, point, True) for point in points.tolist()])


@lru_cache(maxsize=8)
def _box_mask(field: Field, size: Size) -> Plane:
    mask = field.draw(field.box, size)
    mask.flags.writeable = False
    return mask


@lru_cache(maxsize=4)
def _coverage(field: Field, size: Size) -> Plane:
    fine = field.draw(field.box, (2 * size[0], 2 * size[1]))
    return cv2.resize(fine, size, interpolation=cv2.INTER_AREA) * np.float32(1 / 255)

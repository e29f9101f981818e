"""Regions that stay outlined for a moment after the model last saw them."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from scopeline_calibration.arrays import Plane

OLDEST_OUTLINE_S = 0.2


class Held(NamedTuple):
    """`tissue` is the index of its class, and (`x`, `y`) a pixel of the probabilities within it.

    The model last saw it `age` seconds before this frame.
    """

    tissue: int
    x: int
    y: int
    age: float

    @classmethod
    def of(cls, tissue: int, region: Plane, age: float) -> Self:
        """Marked at its deepest point, which stays inside when the probabilities are rounded."""
        depth = cv2.distanceTransform(np.pad(region.astype(np.uint8), 1), cv2.DIST_L1, 3)
        x, y = cv2.minMaxLoc(depth)[3]
        return cls(tissue, x - 1, y - 1, age)

    def lasts(self, later: float) -> bool:
        return self.age + later < OLDEST_OUTLINE_S

    def region(self, above: Plane) -> Plane:
        """The part of a boolean plane that is joined to this one's pixel."""
        filled = above.astype(np.uint8)
        if 0 <= self.y < len(above) and 0 <= self.x < len(above[0]) and above[self.y, self.x]:
            cv2.floodFill(filled, None, (self.x, self.y), (2,), flags=8)
        return filled == 2

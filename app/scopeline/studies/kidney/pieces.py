"""A mask's connected pieces, gathered into the kidneys that they belong to."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

# A piece that may be a kidney has this much, or this share of the largest.
_KIDNEY_ML, _KIDNEY_SHARE = 10, 0.1
_MOST_LARGE = 12
_CRACK_MM, _CRACK_VOXELS = 10, 2.2


@dataclass(frozen=True)
class Body:
    """One kidney, or two that are fused. `points` are its voxels' places, in millimetres."""

    points: NDArray

    @cached_property
    def centre(self) -> NDArray:
        return self.points.mean(0)

    @cached_property
    def low(self) -> NDArray:
        return self.points.min(0)

    @cached_property
    def high(self) -> NDArray:
        return self.points.max(0)

    @property
    def size(self) -> NDArray:
        return self.high - self.low

    def is_beside(self, other: Self) -> bool:
        """Rather than above it or in front."""
        shared = min(self.high[0], other.high[0]) - max(self.low[0], other.low[0])
        return bool(shared < min(self.size[0], other.size[0]) / 2)


@dataclass(frozen=True)
class Pieces:
    """Each array has a row for every voxel of the mask. `points` are from the scan's first voxel.

    A small piece is no part of a body, but has the number of the nearest in `body`.
    """

    indices: NDArray
    points: NDArray
    piece: NDArray
    body: NDArray
    bodies: list[Body]

    @classmethod
    def of(cls, mask: NDArray, steps: NDArray) -> Self:
        """`mask` is boolean and not empty; each row of `steps` is a voxel along an axis, in mm."""
        box = ndimage.find_objects(mask.view(np.uint8))[0]
        numbered, _ = ndimage.label(inside := mask[box], np.ones((3, 3, 3)))
        indices, piece = np.argwhere(inside) + [axis.start for axis in box], numbered[inside] - 1
        points = (indices @ steps).round(3)
        sizes_ml = np.bincount(piece) * abs(np.linalg.det(steps)) / 1000
        large = np.argsort(-sizes_ml, kind="stable")[:_MOST_LARGE]
        large = large[sizes_ml[large] >= min(_KIDNEY_ML, _KIDNEY_SHARE * sizes_ml.max())]

        on_surface = ~ndimage.binary_erosion(inside)[inside]
        surfaces = [KDTree(points[on_surface & (piece == number)]) for number in large]
        crack_mm = max(_CRACK_MM, _CRACK_VOXELS * np.linalg.norm(steps, axis=1).max())
        body_of_large = _joined(surfaces, crack_mm)
        bodies = [
            Body(points[np.isin(piece, large[body_of_large == number])])
            for number in range(body_of_large.max() + 1)
        ]
        centres = _centres(points, piece)
        body = body_of_large[np.argmin([tree.query(centres)[0] for tree in surfaces], axis=0)]
        body[large] = body_of_large
        return cls(indices, points, piece, body[piece], bodies)

    @cached_property
    def piece_centres(self) -> NDArray:
        return _centres(self.points, self.piece)


def _centres(points: NDArray, piece: NDArray) -> NDArray:
    sums = np.stack([np.bincount(piece, along) for along in points.T], axis=1)
    return sums / np.bincount(piece)[:, None]


def _joined(surfaces: list[KDTree], crack_mm: float) -> NDArray:
    """One number for pieces that only a crack parts, such as a slice that was not drawn."""
    links = np.zeros((len(surfaces),) * 2, bool)
    for (first, one), (second, other) in combinations(enumerate(surfaces), 2):
        if not Body(one.data).is_beside(Body(other.data)):
            gaps, _ = one.query(other.data, distance_upper_bound=crack_mm)
            links[first, second] = np.isfinite(gaps).any()
    return connected_components(links, directed=False)[1]

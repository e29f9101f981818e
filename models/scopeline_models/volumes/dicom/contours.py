"""Between one slice of a mask and its closed contours.

A contour is `(points, 2)`, as column and row, with voxel centres at whole numbers.
"""

from collections.abc import Sequence

import contourpy
import numpy as np

type _Point = tuple[float, float]


def filled(contours: Sequence[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    """The voxels whose centres are inside an odd number of contours."""
    rows, columns = shape
    # Rounded, so that a contour drawn through voxel centres falls the same way all along.
    starts = np.concatenate(contours).round(3)
    ends = np.concatenate([np.roll(contour, -1, axis=0) for contour in contours]).round(3)
    # All edges run downwards, so that the two sides of a keyhole's channel cancel exactly.
    upwards = starts[:, 1:] > ends[:, 1:]
    starts, ends = np.where(upwards, ends, starts), np.where(upwards, starts, ends)
    first, beyond = (np.ceil(p[:, 1]).clip(0, rows).astype(int) for p in (starts, ends))
    crossed = beyond - first
    edge = np.repeat(np.arange(len(starts)), crossed)
    row = np.arange(len(edge)) + np.repeat(beyond - crossed.cumsum(), crossed)
    (x0, y0), (x1, y1) = starts[edge].T, ends[edge].T
    column = np.ceil(x0 + (row - y0) * (x1 - x0) / (y1 - y0)).clip(0, columns).astype(int)
    crossings = np.zeros((rows, columns + 1), np.uint8)
    np.bitwise_xor.at(crossings, (row, column), 1)
    return np.bitwise_xor.accumulate(crossings[:, :-1], axis=1)


def outlines(plane: np.ndarray) -> list[np.ndarray]:
    """One contour for each island, halfway between marked voxels and their neighbours.

    A hole is joined to what surrounds it by a channel of no width: DICOM's keyhole, which comes
    out right whether a reader unites contours or counts them.
    """
    padded = np.pad(plane != 0, 1)
    lines = contourpy.contour_generator(z=padded, line_type="Separate").lines(0.5)
    islands, holes = [], {}
    for line in lines:
        points = np.asarray(line)[:-1]
        ring = [(x, y) for x, y in np.roll(points, -points[:, 0].argmin(), axis=0).tolist()]
        x, y = ring[0]
        to_the_left = padded[int(y), : int(x) + 1]
        if to_the_left[-1]:
            holes[float(np.flatnonzero(~to_the_left)[-1]) + 0.5, y] = ring
        else:
            islands.append(ring)
    return [_corners_only(_with_holes(ring, holes)) - 1 for ring in islands]


def _with_holes(ring: list[_Point], holes: dict[_Point, list[_Point]]) -> np.ndarray:
    """`holes` is keyed by the point where each one's channel starts, which may be on a hole."""
    path, ahead = [], ring[::-1]
    while ahead:
        path.append(point := ahead.pop())
        if hole := holes.pop(point, None):
            ahead += [point, hole[0], *hole[::-1]]
    return np.array(path)


def _corners_only(points: np.ndarray) -> np.ndarray:
    arriving = points - np.roll(points, 1, axis=0)
    return points[(arriving != np.roll(arriving, -1, axis=0)).any(axis=1)]

"""The body's midline, as the plane about which a scan's edges best mirror each other."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

_STEP_MM = np.array([3.0, 5.0, 6.0])
# How much is looked at, either way from the kidney, and how far off the midline may be.
_REACH_MM = np.array([300.0, 200.0, 100.0])
_FARTHEST_MM = 125
_FAINTEST_TISSUE = 0.03
_SMOOTHING = (1.2, 0.7, 0)
_FAINTEST_EDGE, _FAIR_EDGE = 0.03, 0.15
_LEAST_SYMMETRY = 0.08
_BY_CHANCE = 12  # Noise can score this, over the root of the number of samples.
_RIVAL_SHARE, _THROUGH_SHARE = 0.7, 0.5


class Midline(NamedTuple):
    x: float
    sure: bool


def mirror_plane(voxels: NDArray, kidney: NDArray, steps: NDArray, near: NDArray) -> Midline | None:
    """None if the scan shows no anatomy that has one. `near` is the kidney's centre.

    Positions are millimetres from the first voxel, and `steps` are as for `Pieces`. Only edges
    count, so a bias field does not; only the part that is in the field on both sides is compared,
    so the field's own middle does not; and wrap-around is as symmetric as the body is.
    """
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T * (np.array(voxels.shape) - 1)) @ steps
    start = np.maximum(corners.min(0), near - _REACH_MM)
    stop = np.minimum(corners.max(0), near + _REACH_MM)
    shape = ((stop - start) / _STEP_MM + 1.001).astype(int)
    to_index = np.linalg.inv(steps).T

    def sampled(array: NDArray, order: int, outside: float) -> NDArray:
        place = to_index * _STEP_MM, (to_index @ start).round(4), tuple(shape)
        return ndimage.affine_transform(array, *place, np.float32, order, cval=outside)

    values = sampled(voxels, 1, np.nan)
    inside = np.isfinite(values)
    # A lone kidney mirrors itself.
    marked = sampled(kidney, 0, 0) > 0
    seen = inside & ~ndimage.maximum_filter(marked, (5, 3, 3))
    if shape[0] < 8 or not seen.any():
        return None
    dark, bright = np.percentile(values[seen], (1, 99))
    if bright <= dark:
        return None
    floor = min(dark, 0)
    brightness = np.maximum(np.where(inside, values - floor, 0) / (bright - floor), 0)
    if (edges := _edges(np.log(brightness + 0.05), seen)) is None:
        return None
    scores = _symmetry(edges, seen)
    halves = np.arange(len(scores)) / 2
    # An arm or a flank has a symmetry of its own, but is thinner than the trunk.
    thickness = (brightness > _FAINTEST_TISSUE).sum((1, 2))
    scores *= np.interp(halves, np.arange(shape[0]), thickness / max(thickness.max(), 1)) ** 2
    offsets = start[0] + halves * _STEP_MM[0] - near[0]
    scores[abs(offsets) > _FARTHEST_MM] = 0
    # What lies round a kidney mirrors itself too, so a plane through one can only cast doubt.
    section = np.interp(halves, np.arange(shape[0]), marked.sum((1, 2)))
    through = section > _THROUGH_SHARE * section.max()
    clear = np.where(through, 0, scores)
    if clear[best := clear.argmax()] < max(_LEAST_SYMMETRY, _BY_CHANCE / np.sqrt(seen.sum())):
        return None
    rival = scores[through | (offsets * offsets[best] < 0)].max(initial=0)
    return Midline(round(near[0] + offsets[best], 3), bool(rival < _RIVAL_SHARE * scores[best]))


def _edges(levels: NDArray, seen: NDArray) -> NDArray | None:
    """Slopes along x, levelled so that a few strong ones cannot outvote the rest."""
    weights = ndimage.gaussian_filter(seen.astype(np.float32), _SMOOTHING)
    smooth = ndimage.gaussian_filter(levels * seen, _SMOOTHING) / np.maximum(weights, 1e-3)
    slopes = ndimage.correlate1d(smooth, (-0.5, 0, 0.5), axis=0)
    # Shading alone has slopes, but they hardly change.
    bends = ndimage.correlate1d(slopes, (-1, 0, 1), axis=0)[ndimage.minimum_filter(seen, (9, 5, 1))]
    if np.count_nonzero(abs(bends) > _FAINTEST_EDGE) <= 0.01 * len(bends):
        return None
    return seen * slopes / np.hypot(slopes, _FAIR_EDGE)


def _symmetry(edges: NDArray, seen: NDArray) -> NDArray:
    """At each half step along x, from -1 to 1. Mirroring turns a slope's sign."""
    length = 2 * len(edges) - 1
    padded = fft.next_fast_len(length, real=True)

    def mirrored_sum(one: NDArray, other: NDArray) -> NDArray:
        spectra = fft.rfft(one, padded, axis=0) * fft.rfft(other, padded, axis=0)
        return fft.irfft(spectra.sum((1, 2)), padded)[:length]

    energy = np.square(edges)
    # A sliver at the field's edge may match well by chance.
    compared = np.maximum(mirrored_sum(energy, seen.astype(np.float32)), 0.5 * energy.sum())
    return -mirrored_sum(edges, edges) / compared

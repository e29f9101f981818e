"""Where the patient's left ends and the right begins."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from scopeline.studies.kidney.pieces import Body
from scopeline.studies.kidney.symmetry import Midline, mirror_plane
from scopeline_models.volumes.upright import Upright

_BIN_MM = 2
# Two kidneys, unlike the halves of one, are this far apart with a waist between them.
_PAIR_MM, _WAIST_SHARE = 75, 0.6
_LEAST_SHARE, _EVEN_SHARE = 0.15, 0.5
_USUAL_OFFSET_MM = 65


def find_midline(natives: Sequence[Body], voxels: NDArray, mask: NDArray, grid: Upright) -> Midline:
    """From two kidneys, else the body's symmetry; a blank scan leaves only a guess."""
    points = np.vstack([body.points for body in natives])
    waist, centre = _waist(points[:, 0], grid), points.mean(0)
    if waist and waist.sure:
        return waist
    mirror = mirror_plane(voxels, mask, grid.steps, centre)
    if mirror and (mirror.sure or not waist):
        return mirror
    if waist:
        return Midline(waist.x, sure=True)
    one, *others = sorted(natives, key=lambda body: -len(body.points))
    if other := next((body for body in others if body.is_beside(one)), None):
        right, left = sorted((one, other), key=lambda body: body.centre[0])
        if left.low[0] - right.high[0] > min(left.size[0], right.size[0]) / 2:
            return Midline((left.low[0] + right.high[0]) / 2, sure=True)
    return Midline(_guess(centre[0], np.array(mask.shape), grid), sure=False)


def _waist(across: NDArray, grid: Upright) -> Midline | None:
    """The narrowest place between two lobes, which also parts a horseshoe kidney.

    It is unsure if one is much the smaller, since that may be a piece of spleen.
    """
    step = max(_BIN_MM, grid.spacing[2])
    bins = np.rint((across - across.min()) / step).astype(int)
    profile = ndimage.uniform_filter1d(np.bincount(bins) * 1000, 5, mode="constant")
    before, after = np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1]
    lobes = np.minimum(before, after)
    depth = np.where(profile <= _WAIST_SHARE * lobes, lobes - profile, 0)
    if not depth.any():
        return None
    # An isthmus is about equally thin all along.
    floor = np.flatnonzero(depth >= 0.95 * depth.max())
    x = across.min() + step * floor[len(floor) // 2]
    smaller, larger = sorted((across[across <= x], across[across > x]), key=len)
    if len(smaller) < _LEAST_SHARE * len(larger) or abs(smaller.mean() - larger.mean()) < _PAIR_MM:
        return None
    return Midline(float(x), sure=len(smaller) >= _EVEN_SHARE * len(larger))


def _guess(kidney_x: float, shape: NDArray, grid: Upright) -> float:
    """The scanner's own middle or the field's, whichever leaves the kidney in a likelier place."""
    field = float(((shape - 1) / 2 @ grid.steps)[0])
    scanner = -grid.origin[0]
    # A file whose origin is its corner says nothing of the scanner.
    places = [field, scanner] if abs(scanner - field) < 0.9 * abs(field) else [field]
    return min(places, key=lambda x: abs(abs(kidney_x - x) - _USUAL_OFFSET_MM))

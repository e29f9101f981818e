"""Where the patient's left ends and the right begins."""

from collections.abc import Sequence

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy import ndimage

from scopeline.studies.kidney.pieces import Body
from scopeline.studies.kidney.symmetry import Midline, mirror_plane

_BIN_MM = 2
# Two kidneys, unlike the halves of one, are this far apart with a waist between them.
_PAIR_MM, _WAIST_SHARE = 75, 0.6
_LEAST_SHARE, _EVEN_SHARE = 0.15, 0.5
_USUAL_OFFSET_MM, CENTRAL_MM = 65, 20


def find_midline(
    natives: Sequence[Body], upright: sitk.Image, mask: NDArray, steps: NDArray
) -> Midline:
    """From two kidneys, else the body's symmetry; a blank scan leaves only a guess."""
    points = np.vstack([body.points for body in natives])
    between = [*filter(None, (_waist(points[:, 0], upright.GetSpacing()[0]), _gap(natives)))]
    if sure := next((line for line in between if line.sure), None):
        return sure
    centre = points.mean(0)
    mirror = mirror_plane(sitk.GetArrayViewFromImage(upright), mask, steps, centre)
    if mirror and (mirror.sure or not between):
        return mirror
    if between:
        return between[0]
    field = float(((np.array(mask.shape) - 1) / 2 @ steps)[0])
    return Midline(_guess(centre[0], field, -upright.GetOrigin()[0]), sure=False)


def _gap(natives: Sequence[Body]) -> Midline | None:
    """Between the largest kidney and one beside it, on any scale: a child's, or an animal's.

    It is unsure if they might be a kidney and a stray piece, or the halves of one.
    """
    one, *others = sorted(natives, key=lambda body: -len(body.points))
    if not (other := next((body for body in others if body.is_beside(one)), None)):
        return None
    right, left = sorted((one, other), key=lambda body: body.centre[0])
    is_wide = left.low[0] - right.high[0] > min(left.size[0], right.size[0]) / 2
    share = len(other.points) / len(one.points)
    if not is_wide and share < _LEAST_SHARE:
        return None
    return Midline((left.low[0] + right.high[0]) / 2, sure=bool(is_wide and share >= _EVEN_SHARE))


def _waist(across: NDArray, voxel_mm: float) -> Midline | None:
    """The narrowest place between two lobes, which also parts a horseshoe kidney.

    It is unsure if one is much the smaller, since that may be a piece of spleen.
    """
    step = max(_BIN_MM, voxel_mm)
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


def _guess(kidney: float, field: float, scanner: float) -> float:
    """The field's middle or the scanner's, whichever leaves the kidney in a likelier place."""
    # A file's origin may be arbitrary, but a field that is centred on the kidney says nothing.
    counts = abs(scanner - field) < 0.9 * field or abs(kidney - field) < CENTRAL_MM
    places = [field, scanner] if counts else [field]
    return min(places, key=lambda x: abs(abs(kidney - x) - _USUAL_OFFSET_MM))

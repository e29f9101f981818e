"""Labels every voxel of a kidney mask as left, right or transplant, by where it lies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import combinations

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

from scopeline.studies.kidney.midline import CENTRAL_MM, find_midline
from scopeline.studies.kidney.pieces import Body, Pieces
from scopeline_models.volumes.grids import canonical, like, voxel_ml
from scopeline_models.volumes.scan import index_to_patient

# How far a transplant's centre lies below that of two native kidneys, and of one.
_BELOW_TWO_MM, _BELOW_ONE_MM = 80, 100
_LEVEL_MM = 70
_FUSED_WIDTH_MM, _FUSED_SHARE = 100, 0.15
_TOLD_SHARE = 0.05


class Kidney(IntEnum):
    """Its label in a saved mask."""

    LEFT = 1
    RIGHT = 2
    TRANSPLANT = 3

    def __str__(self) -> str:
        return "transplant" if self is Kidney.TRANSPLANT else f"{self.name.lower()} kidney"


@dataclass(frozen=True)
class Sides:
    """`labels` is on the scan's grid."""

    labels: sitk.Image
    ml: dict[Kidney, float]
    warnings: tuple[str, ...]


def assign_sides(image: sitk.Image, mask: sitk.Image) -> Sides:
    """Every voxel of `mask` that is not 0 gets a label, whatever its value was."""
    upright = canonical(image)
    inside = sitk.GetArrayFromImage(canonical(mask)) != 0
    labels = np.zeros(inside.shape, np.uint8)
    if not inside.any():
        nothing = sitk.Cast(mask, sitk.sitkUInt8)
        return Sides(nothing, dict.fromkeys(Kidney, 0.0), ("The mask is empty.",))
    steps = index_to_patient(upright).T[::-1]
    pieces = Pieces.of(inside, steps)
    low = _transplants(pieces.bodies)
    natives = [body for body, is_low in zip(pieces.bodies, low, strict=True) if not is_low]
    midline = find_midline(natives, upright, inside, steps)

    fused = np.array([_straddles(body, midline.x) for body in pieces.bodies]) & ~low
    across = np.where(
        fused[pieces.body], pieces.points[:, 0], pieces.piece_centres[pieces.piece, 0]
    )
    kidneys = np.where(across > midline.x, Kidney.LEFT, Kidney.RIGHT)
    kidneys[low[pieces.body]] = Kidney.TRANSPLANT
    labels[*pieces.indices.T] = kidneys

    ml = {kidney: np.count_nonzero(kidneys == kidney) * voxel_ml(upright) for kidney in Kidney}
    warnings = [*_census(ml), *_flaws(pieces, kidneys, inside.shape)]
    if fused.any():
        warnings.append("The kidneys are fused or touch, so they are parted at the midline.")
    elif any(abs(body.centre[0] - midline.x) < CENTRAL_MM for body in natives):
        warnings.append("A kidney lies near the midline; check its side.")
    heights = [body.centre[2] for body in natives]
    if len(natives) == 2 and np.ptp(heights) >= _LEVEL_MM:
        warnings.append("One kidney lies well below the other; it may be a transplant.")
    if not midline.sure:
        warnings.append("The scan does not show the body's midline clearly; check left and right.")
    restored = sitk.Resample(like(labels, upright), image, interpolator=sitk.sitkNearestNeighbor)
    return Sides(restored, ml, tuple(warnings))


def _transplants(bodies: Sequence[Body]) -> NDArray:
    """Those far below the highest pair of kidneys or, with no pair, below the highest kidney."""
    heights = np.array([body.centre[2] for body in bodies])
    pairs = [
        (one, other)
        for one, other in combinations(bodies, 2)
        if one.is_beside(other) and abs(one.centre[2] - other.centre[2]) < _LEVEL_MM
    ]
    if not pairs:
        return heights <= heights.max() - _BELOW_ONE_MM
    # Of two pairs, one may be a kidney with a stray piece above it, which must not set the level.
    bulk = max(min(len(one.points), len(other.points)) for one, other in pairs)
    pair = max(
        (pair for pair in pairs if min(len(body.points) for body in pair) >= bulk / 4),
        key=lambda pair: sum(body.centre[2] for body in pair),
    )
    drop = _BELOW_TWO_MM
    if len(bodies) == 3:  # A child's kidneys are nearer to the pelvis.
        drop = min(drop, max(body.size[2] for body in pair))
    level = np.mean([body.centre[2] for body in pair])
    return (heights < level - drop) & (heights < min(body.centre[2] for body in pair))


def _straddles(body: Body, x: float) -> bool:
    share = np.mean(body.points[:, 0] > x)
    return bool(body.size[0] > _FUSED_WIDTH_MM and _FUSED_SHARE < share < 1 - _FUSED_SHARE)


def _census(ml: dict[Kidney, float]) -> Iterator[str]:
    native = [kidney for kidney in (Kidney.LEFT, Kidney.RIGHT) if ml[kidney]]
    if len(native) == 2 and ml[Kidney.TRANSPLANT]:
        yield "A third kidney lies low, and is counted as a transplant."
    elif ml[Kidney.TRANSPLANT]:
        yield (
            f"A kidney far below the {native[0]} is counted as a transplant; a native kidney in "
            "the pelvis looks the same."
        )
    elif len(native) == 1:
        yield (
            f"There is only one kidney, counted as the {native[0].name.lower()}; a transplant "
            "with no native kidney in view looks the same."
        )
    if ml[smaller := min(native, key=ml.__getitem__)] < _TOLD_SHARE * max(ml.values()):
        yield f"The {smaller} has only {ml[smaller]:.1f} ml; check that it is a kidney."


def _flaws(pieces: Pieces, kidneys: NDArray, shape: tuple[int, ...]) -> Iterator[str]:
    on_edge = ((pieces.indices == 0) | (pieces.indices == np.array(shape) - 1)).any(1)
    for kidney in Kidney:
        if not (own := kidneys == kidney).any():
            continue
        if on_edge[own].any():
            yield f"The {kidney} reaches the edge of the scan, so its volume may be too low."
        sizes = np.bincount(pieces.piece[own])
        if sizes.max() < (1 - _TOLD_SHARE) * sizes.sum():
            count = np.count_nonzero(sizes)
            yield f"The {kidney} is in {count} pieces; check that they all belong to it."

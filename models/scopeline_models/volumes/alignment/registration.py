"""Matches a PET's own CT to the planning CT: lung centroids first, then a B-spline."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

from scopeline_models.errors import ScopelineError
from scopeline_models.stored import Record
from scopeline_models.volumes.alignment.bspline import fit_bspline
from scopeline_models.volumes.alignment.coarse_grids import AIR_HU, coarse_ct, covering, inside
from scopeline_models.volumes.alignment.lungs import Mask, body_of, lung_centroid
from scopeline_models.volumes.grids import like

_WORKING_MM, _SEARCH_MM = 3.0, 12.0
_FIELD_MM = 6.0
# The search's start replaces the lungs' if it lies this far from it, and matches better.
_OTHER_PLACE_MM = 30.0
_LEAST_SHARED = 0.3
# A chest matched to its own mirror image reaches 0.70, and to a warped, noisy copy 0.98.
_REFUSED_MATCH, _DOUBTED_MATCH = 0.75, 0.88
_DOUBTED_WARP_MM = 40.0
_DOUBTED_SQUEEZE = 0.3
_REMEDY = "check that both CTs show one patient, or align the PET elsewhere and give that as --pet"

type Vector = NDArray[np.float64]


class RegistrationFigures(Record):
    """Over the part of the body that both CTs show. A match is a correlation of their values."""

    start: Literal["lungs", "search"]
    shift_mm: float
    mean_warp_mm: float
    largest_warp_mm: float
    match_before: float
    match_after: float
    least_jacobian: float

    def __str__(self) -> str:
        return (
            f"shifted {self.shift_mm:.0f} mm, then warped {self.mean_warp_mm:.1f} mm on average "
            f"and {self.largest_warp_mm:.1f} mm at most; the CTs' correlation went from "
            f"{self.match_before:.3f} to {self.match_after:.3f}"
        )


@dataclass(frozen=True)
class Registration:
    """`transform` takes a point of the planning CT to the same tissue in the other."""

    transform: sitk.Transform
    figures: RegistrationFigures
    warnings: tuple[str, ...]


def register(planning: sitk.Image, other: sitk.Image) -> Registration:
    """Both in HU. A pair gives the same answer each time; a failed one is refused."""
    fixed, moving = coarse_ct(planning, _WORKING_MM), coarse_ct(other, _WORKING_MM)
    body = body_of(fixed)
    start, shift = _start(fixed, moving, body)
    shifted = sitk.TranslationTransform(3, shift.tolist())
    shared = body & inside(other, fixed, shifted)
    within = like(shared.astype(np.uint8), fixed)
    before = _match(fixed, moving, shifted, shared)
    try:
        spline = fit_bspline(fixed, _brought_over(moving, fixed, shift), within)
    except RuntimeError:
        raise ScopelineError(f"The two CTs could not be registered; {_REMEDY}.") from None

    # A smooth field on a coarse grid is many times quicker to apply than the spline.
    grid = covering(planning, _FIELD_MM)
    warp = _field_of(spline, grid)
    in_body = sitk.Resample(within, grid, interpolator=sitk.sitkNearestNeighbor)
    judged = sitk.GetArrayFromImage(in_body) > 0
    vectors = sitk.GetArrayFromImage(warp)
    lengths = np.linalg.norm(vectors[judged], axis=1)
    jacobian = sitk.GetArrayFromImage(sitk.DisplacementFieldJacobianDeterminant(warp))
    field = sitk.GetImageFromArray(vectors + shift, isVector=True)
    field.CopyInformation(grid)
    transform = sitk.DisplacementFieldTransform(field)
    figures = RegistrationFigures(
        start=start,
        shift_mm=float(np.linalg.norm(shift)),
        mean_warp_mm=lengths.mean(),
        largest_warp_mm=lengths.max(),
        match_before=before,
        match_after=_match(fixed, moving, transform, body & inside(other, fixed, transform)),
        least_jacobian=jacobian[judged].min(),
    )
    return Registration(transform, figures, judge(figures))


def judge(figures: RegistrationFigures) -> tuple[str, ...]:
    """Refuses a registration that failed, and returns the doubts about one that did not."""
    match = f"correlation {figures.match_after:.2f}"
    if figures.match_after < _REFUSED_MATCH:
        raise ScopelineError(f"The two CTs do not match once registered ({match}); {_REMEDY}.")
    if figures.least_jacobian <= 0:
        raise ScopelineError(f"The registration folds tissue over itself; {_REMEDY}.")
    doubts = {
        "The lungs gave no start, so the registration began from a search": (
            figures.start == "search"
        ),
        f"The two CTs match poorly once registered ({match})": (
            figures.match_after < _DOUBTED_MATCH
        ),
        f"The registration bends tissue by up to {figures.largest_warp_mm:.0f} mm": (
            figures.largest_warp_mm > _DOUBTED_WARP_MM
        ),
        f"The registration squeezes tissue to {figures.least_jacobian:.0%} of its volume": (
            figures.least_jacobian < _DOUBTED_SQUEEZE
        ),
    }
    return tuple(f"{doubt}; check the PET by eye." for doubt, holds in doubts.items() if holds)


def _start(
    fixed: sitk.Image, moving: sitk.Image, body: Mask
) -> tuple[Literal["lungs", "search"], Vector]:
    """The shift between the lungs' centroids, unless a CT shows too little of them to trust it."""
    other_body = body_of(moving)
    if not (body.any() and other_body.any()):
        which = "PET's own" if body.any() else "planning"
        raise ScopelineError(f"The {which} CT shows no body; give a CT in Hounsfield units.")
    searched = _search(fixed, body, moving, other_body)
    here, there = lung_centroid(fixed, body), lung_centroid(moving, other_body)
    if here is None or there is None:
        return "search", searched

    def match(shift: Vector) -> float:
        moved = sitk.TranslationTransform(3, shift.tolist())
        return _match(fixed, moving, moved, body & inside(moving, fixed, moved))

    by_lungs = there - here
    if np.linalg.norm(searched - by_lungs) > _OTHER_PLACE_MM and match(searched) > match(by_lungs):
        return "search", searched
    return "lungs", by_lungs


def _search(fixed: sitk.Image, body: Mask, moving: sitk.Image, other_body: Mask) -> Vector:
    """The best of all shifts on a coarse grid, with the couches taken away."""
    small, other = (
        coarse_ct(sitk.Mask(ct, like(mask.astype(np.uint8), ct), AIR_HU), _SEARCH_MM)
        for ct, mask in ((fixed, body), (moving, other_body))
    )
    corner, other_corner = np.array(small.GetOrigin()), np.array(other.GetOrigin())
    for image in (small, other):
        image.SetOrigin((0, 0, 0))
    least = _LEAST_SHARED * min(small.GetNumberOfPixels(), other.GetNumberOfPixels())
    scores = sitk.GetArrayFromImage(sitk.FFTNormalizedCorrelation(other, small, int(least)))
    best = np.array(np.unravel_index(scores.argmax(), scores.shape))[::-1]
    return other_corner - corner + _SEARCH_MM * (best - np.array(small.GetSize()) + 1)


def _brought_over(moving: sitk.Image, fixed: sitk.Image, shift: Vector) -> sitk.Image:
    """Less the shift, and cut to what a warp can reach, which spares a whole body's legs."""
    brought = sitk.Image(moving)
    brought.SetOrigin((np.array(moving.GetOrigin()) - shift).tolist())
    reach = covering(fixed, _WORKING_MM, margin_mm=_DOUBTED_WARP_MM)
    first = np.array(brought.TransformPhysicalPointToIndex(reach.GetOrigin()))
    ends = np.clip([first, first + reach.GetSize()], 0, brought.GetSize()).tolist()
    return brought[tuple(map(slice, *ends))]


def _field_of(transform: sitk.Transform, grid: sitk.Image) -> sitk.Image:
    return sitk.TransformToDisplacementField(
        transform, sitk.sitkVectorFloat64, grid.GetSize(), grid.GetOrigin(), grid.GetSpacing()
    )


def _match(fixed: sitk.Image, moving: sitk.Image, transform: sitk.Transform, within: Mask) -> float:
    moved = sitk.Resample(moving, fixed, transform, sitk.sitkLinear, AIR_HU)
    pair = np.stack([sitk.GetArrayViewFromImage(image)[within] for image in (fixed, moved)])
    return float(np.corrcoef(pair)[0, 1]) if pair.size and pair.std(axis=1).all() else 0.0

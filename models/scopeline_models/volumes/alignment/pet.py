"""Brings a PET onto the planning CT, through its own CT where it has one."""

from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.alignment.coarse_grids import covering, inside
from scopeline_models.volumes.alignment.registration import RegistrationFigures, register
from scopeline_models.volumes.scan import Scan

# Of the smaller of two scans. A whole-body PET holds a chest CT; a chest CT holds a cropped PET.
_LEAST_OVERLAP = 0.5
_OVERLAP_MM = 5.0
# The bladder passes 100, but not a twentieth of the body. Blood is about 1.5.
_HIGHEST_COMMON_SUV, _LOWEST_PEAK_SUV, _LOWEST_SUV = 50.0, 0.1, -50.0
# What to call the CT that a PET must lie with, and the remedy, by whether it is the PET's own.
_CTS = {
    False: ("planning CT", "add the PET's own CT (pet_ct.nii.gz, its DICOM series, or --pet-ct)"),
    True: ("CT given as its own", "give the CT that was taken with it"),
}


@dataclass(frozen=True)
class AlignedPet:
    """`native` is in SUV on its own grid. `transform` takes a point of the planning CT to it."""

    native: sitk.Image
    how: str
    transform: sitk.Transform | None = None
    figures: RegistrationFigures | None = None
    warnings: tuple[str, ...] = ()

    def on(self, grid: sitk.Image, interpolator: int = sitk.sitkLinear) -> sitk.Image:
        """0 where the PET has no view."""
        transform = self.transform or sitk.Transform()
        return sitk.Resample(self.native, grid, transform, interpolator, 0.0, sitk.sitkFloat32)

    def highest_in(self, mask: sitk.Image) -> tuple[float | None, float]:
        """SUVmax, which is one of the PET's own values, and the share of `mask` that it covers."""
        shape = sitk.LabelShapeStatisticsImageFilter()
        shape.ComputePerimeterOff()
        shape.Execute(mask)
        box = shape.GetBoundingBox(1)
        near = sitk.RegionOfInterest(mask, box[3:], box[:3])
        marked = sitk.GetArrayFromImage(near) > 0
        seen = marked & inside(self.native, near, self.transform)
        values = sitk.GetArrayFromImage(self.on(near, sitk.sitkNearestNeighbor))[seen]
        return float(values.max()) if values.size else None, float(seen.sum() / marked.sum())


def align_pet(pet: Scan, own_ct: Scan | None, planning: Scan) -> AlignedPet:
    if own_ct is None:
        aligned = AlignedPet(pet.image, _why_aligned(pet, planning, own=False))
    else:
        _why_aligned(pet, own_ct, own=True)
        done = register(planning.image, own_ct.image)
        how = "registered through its own CT"
        aligned = AlignedPet(pet.image, how, done.transform, done.figures, done.warnings)
    grid = covering(planning.image, _OVERLAP_MM)
    covered = inside(pet.image, grid, aligned.transform)[inside(planning.image, grid)].mean()
    if covered < _LEAST_OVERLAP:
        partly = f"The PET covers only {covered:.0%} of the CT, and counts as 0 elsewhere."
        return replace(aligned, warnings=(*aligned.warnings, partly))
    return aligned


def check_is_suv(pet: Scan) -> None:
    """Its values, or the header that they were worked out from, are believed unless absurd."""
    values = sitk.GetArrayViewFromImage(pet.image)
    low, high = float(values.min()), float(values.max())
    if (
        high < _LOWEST_PEAK_SUV
        or low < _LOWEST_SUV
        or np.percentile(values[values > 0], 95) > _HIGHEST_COMMON_SUV
    ):
        remedy = (
            "check the units, weight, dose and times in its header"
            if pet.series
            else "convert it to SUV by body weight, or give its DICOM series"
        )
        raise ScopelineError(
            f"The PET runs from {low:.4g} to {high:.4g}, which is not SUV; {remedy}."
        )


def check_one_frame(frames: set[str], *, own: bool) -> None:
    """Of a PET and the CT that it must lie with. One that is not stated is empty."""
    if len(frames - {""}) > 1:
        which, remedy = _CTS[own]
        raise ScopelineError(f"The PET is not in the frame of reference of the {which}; {remedy}.")


def _why_aligned(pet: Scan, ct: Scan, *, own: bool) -> str:
    """Refuses a PET that cannot be taken to lie where `ct` does."""
    frames = {scan.series.frame_of_reference if scan.series else "" for scan in (pet, ct)}
    check_one_frame(frames, own=own)
    overlap = _overlap(pet.image, ct.image)
    if overlap == 0 or ("" in frames and overlap < _LEAST_OVERLAP):
        which, remedy = _CTS[own]
        raise ScopelineError(f"The PET and the {which} overlap by only {overlap:.0%}; {remedy}.")
    if "" in frames:
        return "used as it lies, without its own CT to check that by"
    return "used as it lies, in the CT's frame of reference"


def _overlap(one: sitk.Image, other: sitk.Image) -> float:
    smaller, larger = sorted(
        (one, other), key=lambda image: image.GetNumberOfPixels() * np.prod(image.GetSpacing())
    )
    grid = covering(smaller, _OVERLAP_MM)
    own = inside(smaller, grid)
    return int((own & inside(larger, grid)).sum()) / max(int(own.sum()), 1)

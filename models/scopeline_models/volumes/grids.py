"""The grid that a model works on, and the way back to the scan's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.scan_manifest import Plane

Voxels = NDArray[np.float32]
_ORIENTATIONS = {Plane.AXIAL: "LPS", Plane.CORONAL: "LIP", Plane.SAGITTAL: "PIL"}
_MOST_VOXELS = 2**28  # A whole body at the paper's spacing has three quarters of that.
_THICK_SLICES = 1.3  # Over the next coarsest side of a voxel.


def canonical(image: sitk.Image, plane: Plane = Plane.AXIAL) -> sitk.Image:
    """The same voxels in one order, however they were stored. Nothing is interpolated."""
    return sitk.DICOMOrient(image, _ORIENTATIONS[plane])


def volume_ml(mask: sitk.Image) -> float:
    return np.count_nonzero(sitk.GetArrayViewFromImage(mask)) * voxel_ml(mask)


def voxel_ml(image: sitk.Image) -> float:
    return float(np.prod(image.GetSpacing())) / 1000


def plane_of(image: sitk.Image) -> Plane | None:
    """Of its slices. None if its voxels are about as fine every way."""
    spacing = image.GetSpacing()
    if max(spacing) < _THICK_SLICES * sorted(spacing)[1]:
        return None
    normal = np.reshape(image.GetDirection(), (3, 3))[:, np.argmax(spacing)]
    return list(Plane)[int(np.abs(normal).argmax())]


def like(voxels: np.ndarray, image: sitk.Image) -> sitk.Image:
    made = sitk.GetImageFromArray(voxels)
    made.CopyInformation(image)
    return made


@dataclass(frozen=True)
class Grid:
    """Runs along the scan's own axes, so that an oblique scan's slices stay whole.

    `blank` carries its geometry.
    """

    blank: sitk.Image
    plane: Plane

    @classmethod
    def over(
        cls, image: sitk.Image, spacing_mm: Sequence[float], *, slices: Plane | None = None
    ) -> Self:
        """With `slices`, the plane for a scan that has none, thick slices are kept as they are."""
        plane = (plane_of(image) or slices) if slices else Plane.AXIAL
        own = canonical(sitk.Cast(image, sitk.sitkUInt8), plane)
        steps, counts = np.array(own.GetSpacing()), np.array(own.GetSize())
        spacing = np.array(spacing_mm, float)
        if slices:
            spacing[2] = max(spacing[2], steps[2])
        size = np.maximum(np.round(counts * steps / spacing, 3).round(), 1).astype(int)
        if size.prod(dtype=float) > _MOST_VOXELS:
            raise ScopelineError(
                "At the model's spacing the scan has over 2²⁸ voxels; check the scan's own "
                "spacing, crop it, or use a coarser model."
            )
        blank = sitk.Image(size.tolist(), sitk.sitkUInt8)
        blank.SetSpacing(spacing.tolist())
        blank.SetDirection(own.GetDirection())
        first = (counts - 1) / 2 - (size - 1) / 2 * spacing / steps
        blank.SetOrigin(own.TransformContinuousIndexToPhysicalPoint(first.tolist()))
        return cls(blank, plane)

    def sample(self, image: sitk.Image, outside: float | None = None) -> Voxels:
        """Beyond `image` lies the value `outside` or, without one, that of its edge."""
        image = sitk.Cast(canonical(image, self.plane), sitk.sitkFloat32)
        # Averaging first keeps a fine scan's noise from aliasing.
        ratios = np.divide(self.blank.GetSpacing(), image.GetSpacing()) + 0.1
        factors = np.clip(ratios.astype(int), 1, image.GetSize())
        if factors.max() > 1 and outside is None:
            image = sitk.BinShrink(image, factors.tolist())
        return sitk.GetArrayFromImage(_resampled(image, self.blank, outside))

    def restore(self, voxels: Voxels, onto: sitk.Image) -> sitk.Image:
        return _resampled(like(voxels, self.blank), onto, None)


def _resampled(image: sitk.Image, onto: sitk.Image, outside: float | None) -> sitk.Image:
    return sitk.Resample(
        image,
        onto,
        interpolator=sitk.sitkLinear,
        defaultPixelValue=outside or 0.0,
        outputPixelType=sitk.sitkFloat32,
        useNearestNeighborExtrapolator=outside is None,
    )

"""Coarse grids along the patient's axes, on which scans of any orientation are compared."""

from itertools import product

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

AIR_HU = -1000
_DENSEST_HU = 1000


def covering(image: sitk.Image, mm: float, margin_mm: float = 0) -> sitk.Image:
    """An empty grid of cubes with sides of `mm` that holds all of `image`."""
    corners = np.array(
        [
            image.TransformIndexToPhysicalPoint(corner)
            for corner in product(*((0, side - 1) for side in image.GetSize()))
        ]
    )
    low, high = corners.min(axis=0) - margin_mm, corners.max(axis=0) + margin_mm
    grid = sitk.Image((np.ceil((high - low) / mm - 1e-3).astype(int) + 1).tolist(), sitk.sitkUInt8)
    grid.SetOrigin(low.tolist())
    grid.SetSpacing((mm,) * 3)
    return grid


def coarse_ct(ct: sitk.Image, mm: float) -> sitk.Image:
    """Averaged into cubes. Padding reads as air, and metal as bone."""
    factors = [
        min(max(int(mm / spacing + 0.1), 1), side)
        for spacing, side in zip(ct.GetSpacing(), ct.GetSize(), strict=True)
    ]
    binned = sitk.BinShrink(sitk.Clamp(ct, sitk.sitkFloat32, AIR_HU, _DENSEST_HU), factors)
    grid = covering(binned, mm)
    return sitk.Resample(binned, grid, defaultPixelValue=AIR_HU)


def inside(
    image: sitk.Image, grid: sitk.Image, transform: sitk.Transform | None = None
) -> NDArray[np.bool_]:
    """Which voxels of `grid` fall within `image`."""
    ones = sitk.Image(image.GetSize(), sitk.sitkUInt8) + 1
    ones.CopyInformation(image)
    moved = sitk.Resample(ones, grid, transform or sitk.Transform(), sitk.sitkNearestNeighbor)
    return sitk.GetArrayFromImage(moved) > 0

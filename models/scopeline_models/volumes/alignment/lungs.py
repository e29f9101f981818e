"""Finds the body and the lungs in a CT by threshold, well enough to start a registration."""

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy import ndimage

_TISSUE_HU = -400
# Less than this is a trachea, a lung's tip or gas in the gut.
_LEAST_LUNG_ML = 200.0
_LEAST_SHARE_OF_LARGEST = 0.2
# Gas in the stomach or colon is darker than this.
_DARKEST_LUNG_HU = -960

type Mask = NDArray[np.bool_]


def body_of(ct: sitk.Image) -> Mask:
    """The patient with what they enclose, less the couch. `ct` has axial slices of a few mm."""
    tissue = sitk.GetArrayViewFromImage(ct) > _TISSUE_HU
    # Opening removes a couch's thin shell, whose hollow would pass for a lung.
    in_plane = np.ones((1, 3, 3), bool)
    solid = _large_pieces(ndimage.binary_opening(tissue, in_plane), least=0)
    # Slice by slice, since the trachea joins the lungs to the air outside. The opening may have
    # cut through a thin chest wall, which growing back into the tissue mends.
    walled = ndimage.binary_dilation(solid, in_plane, iterations=2, mask=tissue)
    return np.stack([ndimage.binary_fill_holes(plane) for plane in walled])


def lung_centroid(ct: sitk.Image, body: Mask) -> NDArray[np.float64] | None:
    """In patient coordinates; None if no lungs are in view."""
    values = sitk.GetArrayViewFromImage(ct)
    voxel_ml = np.prod(ct.GetSpacing()) / 1000
    lungs = _large_pieces(body & (values <= _TISSUE_HU), least=_LEAST_LUNG_ML / voxel_ml)
    if not lungs.any() or np.median(values[lungs]) < _DARKEST_LUNG_HU:
        return None
    index = np.argwhere(lungs).mean(axis=0)[::-1]
    return np.array(ct.TransformContinuousIndexToPhysicalPoint(index.tolist()))


def _large_pieces(mask: Mask, least: float) -> Mask:
    labels, _ = ndimage.label(mask)
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0
    return (sizes > max(least, _LEAST_SHARE_OF_LARGEST * sizes.max()))[labels]

"""Small volumes in every pose, and whether two hold the same in patient coordinates."""

from itertools import permutations, product

import numpy as np
import SimpleITK as sitk

ORIENTATIONS = [
    "".join(letters) for axes in permutations(("LR", "PA", "SI")) for letters in product(*axes)
]


def voxels_of(image):
    return sitk.GetArrayFromImage(image)


def placed(voxels, angles=(0, 0, 0)):
    """On a grid with three different steps, turned by `angles` in radians."""
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing((0.8, 1.25, 3))
    image.SetOrigin((-120.5, 33.25, -410))
    image.SetDirection(sitk.Euler3DTransform((0, 0, 0), *angles).GetMatrix())
    return image


def noise(angles=(0, 0, 0), shape=(6, 7, 9)):
    return placed(np.random.default_rng(0).integers(-900, 900, shape, np.int16), angles)


def labels_on(image):
    voxels = np.zeros(image.GetSize()[::-1], np.uint8)
    voxels[1:4, 2:5, 1:3], voxels[2:4, 1:3, 5:8] = 1, 2
    mask = sitk.GetImageFromArray(voxels)
    mask.CopyInformation(image)
    return mask


def assert_same_in_patient(found, truth, atol=0):
    found, truth = (sitk.DICOMOrient(image, "LPS") for image in (found, truth))
    np.testing.assert_allclose(voxels_of(found), voxels_of(truth), atol=atol, rtol=0)
    for geometry in ("GetOrigin", "GetSpacing", "GetDirection"):
        np.testing.assert_allclose(
            getattr(found, geometry)(), getattr(truth, geometry)(), atol=1e-3
        )

"""Abdomens with kidneys wherever a test wants them."""

from itertools import permutations, product

import numpy as np
import SimpleITK as sitk

from support.volumes import as_mask, blank

LEFT, RIGHT = ((62, 25, 65), (28, 26, 54)), ((-62, 25, 50), (25, 24, 50))
LOW_RIGHT, LOW_LEFT = ((-55, -35, -95), (30, 26, 48)), ((55, -35, -95), (30, 26, 48))
ORIENTATIONS = [
    "".join(letters) for axes in permutations(("LR", "PA", "SI")) for letters in product(*axes)
]
GRID = blank((80, 50, 40), (5.0, 5.0, 8.0))
Z, Y, X = np.ix_(
    *(np.arange(n) * d + o for n, d, o in zip(
        GRID.GetSize()[::-1], GRID.GetSpacing()[::-1], GRID.GetOrigin()[::-1], strict=True
    ))
)  # fmt: skip
VOXEL_ML = 0.2


def blob(centre, radii):
    return sum(((at - c) / r) ** 2 for at, c, r in zip((X, Y, Z), centre, radii, strict=True)) <= 1


def trunk(kidneys):
    """The voxels of an MRI with a spine, back muscles and a liver, whose midline is x = 0."""
    voxels = 90.0 * blob((0, 0, 0), (150, 100, 1e4))
    for centre, radii, value in (
        ((0, 35, 0), (20, 17, 1e4), 40),
        ((30, 72, 0), (22, 15, 1e4), 30),
        ((-30, 72, 0), (22, 15, 1e4), 30),
        ((-70, -25, 130), (65, 55, 70), 55),
    ):
        voxels[blob(centre, radii)] = value
    voxels[kidneys] = 300
    return np.abs(voxels + np.random.default_rng(0).normal(0, 4, voxels.shape))


def scan_of(kidneys, voxels=None):
    """The MRI and its mask."""
    image = sitk.GetImageFromArray((trunk(kidneys) if voxels is None else voxels).astype("f4"))
    image.CopyInformation(GRID)
    return image, as_mask(kidneys, GRID)


def saved(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(image, path, False)
    return path

"""Generated scans, made of ellipsoids."""

import numpy as np
import SimpleITK as sitk

from scopeline_models.volumes.grids import like
from scopeline_models.volumes.subject import Subject


def blank(size, spacing):
    """Axial, and centred on the origin."""
    image = sitk.Image(size, sitk.sitkUInt8)
    image.SetSpacing(spacing)
    image.SetOrigin((-(np.array(size) - 1) / 2 * spacing).tolist())
    return image


def ellipsoid(image, centre, radii):
    points = sitk.PhysicalPointSource(
        sitk.sitkVectorFloat32,
        image.GetSize(),
        image.GetOrigin(),
        image.GetSpacing(),
        image.GetDirection(),
    )
    return np.square((sitk.GetArrayFromImage(points) - centre) / radii).sum(-1) <= 1


def as_mask(marked, image):
    return like(marked.astype(np.uint8), image)


def abdomen(seed=0):
    """A T2 MRI and the mask of its kidneys. The left one is the larger."""
    rng, grid = np.random.default_rng(seed), blank((88, 72, 20), (3.5, 3.5, 8.0))
    left = ellipsoid(grid, rng.normal((62, 25, 5), 3), (30, 28, 56))
    right = ellipsoid(grid, rng.normal((-62, 25, -5), 3), (26, 25, 50))
    voxels = 90.0 * ellipsoid(grid, (0, 0, 0), (140, 100, 1e4))
    voxels[ellipsoid(grid, (0, 45, 0), (16, 16, 1e4))] = 40
    voxels[left | right] = 300
    noisy = np.abs(voxels + rng.normal(0, 4, voxels.shape))
    return like(noisy.astype(np.float32), grid), as_mask(left | right, grid)


def chest(seed=0):
    """A CT with an oesophageal tumour, its PET on a coarser grid, and every structure."""
    rng, grid = np.random.default_rng(seed), blank((64, 48, 32), (4.0, 4.0, 5.0))
    centre, node = rng.normal((0, 18, 0), (2, 2, 8)), (14, -5, 55)
    lungs = [ellipsoid(grid, (side * 68, 0, 0), (36, 52, 68)) for side in (1, -1)]
    heart = ellipsoid(grid, (8, -38, -15), (28, 26, 34))
    parts = {
        "lung": (lungs[0] | lungs[1]) & ~heart,
        "heart": heart,
        "spinal_canal": ellipsoid(grid, (0, 62, 0), (10, 10, 1e4)),
        "gtv": ellipsoid(grid, centre, (17, 17, 26)),
        "nodes": ellipsoid(grid, node, (7, 7, 8)),
        "ctv": ellipsoid(grid, centre, (26, 26, 46)) | ellipsoid(grid, node, (14, 14, 15)),
    }
    voxels = np.where(ellipsoid(grid, (0, 0, 0), (122, 88, 1e4)), -60.0, -1000.0)
    for name, value in (("lung", -750), ("heart", 72), ("spinal_canal", 10), ("gtv", 180)):
        voxels[parts[name]] = value
    ct = like((voxels + rng.normal(0, 2, voxels.shape)).astype(np.int16), grid)
    coarse = blank((52, 40, 32), (5.0, 5.0, 5.0))
    suv = 0.8 * ellipsoid(coarse, (0, 0, 0), (122, 88, 1e4))
    suv[ellipsoid(coarse, centre, (17, 17, 26))] = 5.0
    structures = {name: as_mask(marked, grid) for name, marked in parts.items()}
    return Subject(ct, like(suv.astype(np.float32), coarse), structures)

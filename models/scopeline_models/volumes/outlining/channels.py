"""The inputs of a scan model, by name. Training and running both make them here."""

from collections.abc import Iterable
from functools import cache, reduce

import numpy as np
import SimpleITK as sitk

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.grids import Grid, Voxels, like
from scopeline_models.volumes.subject import CTV, GTV, NODES, Subject

CT, CT_WIDE, PET = "ct", "ct_wide", "pet"
MRI_SLICES = ("mri_before", "mri", "mri_after")
TARGET = "target"
"""The tumour and nodes together."""
DISTANCE, MASK = "_distance", "_mask"
_WINDOWS_HU = {CT: (-200, 300), CT_WIDE: (-1000, 500)}
_NEIGHBOUR_MM = 6.0
_FARTHEST_MM = 300.0


def make_channels(subject: Subject, names: Iterable[str], grid: Grid) -> dict[str, Voxels]:
    """Without a PET, that channel is left out."""
    scan, made = grid.sample(subject.image), {}
    levelled = cache(lambda: _levelled(scan))
    for name in names:
        if name in _WINDOWS_HU:
            low, high = _WINDOWS_HU[name]
            made[name] = ((scan - low) / (high - low)).clip(0, 1)
        elif name == PET:
            if subject.pet is not None:
                made[name] = np.log1p(grid.sample(subject.pet, outside=0).clip(min=0)) / 2
        elif name in MRI_SLICES:
            step = max(round(_NEIGHBOUR_MM / grid.blank.GetSpacing()[2]), 1)
            slices = np.arange(len(scan)) + step * (MRI_SLICES.index(name) - 1)
            made[name] = levelled().take(slices, axis=0, mode="clip")
        elif name.endswith(MASK):
            made[name] = grid.sample(structure(subject, name.removesuffix(MASK)))
        elif name.endswith(DISTANCE):
            made[name] = _distance(structure(subject, name.removesuffix(DISTANCE)), grid)
        else:
            raise ScopelineError(f"The model takes an unknown input, '{name}'; upgrade Scopeline.")
    return made


def structure(subject: Subject, name: str) -> sitk.Image:
    if name == TARGET:
        nodes = [subject.structures[NODES]] if NODES in subject.structures else []
        return reduce(sitk.Or, nodes, structure(subject, GTV))
    if name not in subject.structures:
        raise ScopelineError(f"There is no outline of '{name}'; add a mask of that name.")
    return subject.structures[name]


def truth_of(subject: Subject, name: str) -> sitk.Image:
    """A clinical target holds the tumour and nodes, even where it was drawn apart from them."""
    drawn = structure(subject, name)
    return drawn | structure(subject, TARGET) if name == CTV else drawn


def signed_distance_mm(mask: sitk.Image) -> sitk.Image:
    """Positive outside, 0 on the mask's outermost voxels, and negative inside."""
    return sitk.SignedMaurerDistanceMap(mask, squaredDistance=False, useImageSpacing=True)


def _distance(mask: sitk.Image, grid: Grid) -> Voxels:
    share = grid.sample(mask)
    # Half of its own peak, so that a node smaller than a voxel of the grid does not vanish.
    pieces = sitk.ConnectedComponent(like((share > 0).astype(np.uint8), grid.blank))
    labels = sitk.GetArrayFromImage(pieces)
    peaks = np.zeros(labels.max() + 1, np.float32)
    np.maximum.at(peaks, labels[share > 0], share[share > 0])
    inside = like((share > peaks[labels] / 2).astype(np.uint8), grid.blank)
    distance = sitk.GetArrayFromImage(signed_distance_mm(inside))
    # Fine near the surface, where a margin is decided, and coarse far from it.
    return np.arcsinh(distance.clip(-_FARTHEST_MM, _FARTHEST_MM) / 10) / 2


def _levelled(mri: Voxels) -> Voxels:
    """An MRI has no unit, so its bright tissue is set to 1."""
    samples = mri[:, ::2, ::2]
    tissue = samples[samples >= min(samples.mean(), samples.max())]
    return (mri / max(float(np.percentile(tissue, 98)), 1e-12)).clip(0, 2)

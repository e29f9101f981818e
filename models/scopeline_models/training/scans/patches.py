"""The stream of patches that a scan model learns from."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch.nn import functional
from torch.utils.data import Dataset

from scopeline_models.runtime.scan_task import ScanTask
from scopeline_models.training.scans.prepared import Prepared
from scopeline_models.training.scans.recipe import ScanRecipe
from scopeline_models.volumes.artefacts import bias_field, narrow_field, wrap_around
from scopeline_models.volumes.grids import Voxels
from scopeline_models.volumes.outlining.channels import CT, CT_WIDE, MRI_SLICES, PET, TARGET

Vector = NDArray[np.float64]
_JITTER_MM = 2.0  # Either way, so within the paper's box of 4 mm.
_WRAPPED_SHARE, _NECROTIC_SHARE = 0.2, 0.4


class _Variety(NamedTuple):
    """The most turn in the plane, zoom and log gain, and the axes (x, y, z) to mirror.

    `anywhere` is the share of patches that are not aimed at a target.
    """

    degrees: float = 10
    zoom: float = 1.0
    log_gain: float = 0.3
    mirrored: tuple[int, ...] = ()
    anywhere: float = 0.25


_VARIETY = {
    # More zoom or gain blurs where the edge lies, and with it the volume.
    ScanTask.KIDNEY: _Variety(zoom=1.08, log_gain=0.1, mirrored=(0,), anywhere=0.35),
    ScanTask.ORGANS: _Variety(zoom=1.15),
    ScanTask.GTV: _Variety(zoom=1.25, mirrored=(0, 1, 2)),
    ScanTask.CTV: _Variety(mirrored=(0,)),  # A zoom would belie the distances.
}


class Patches(Dataset[tuple[Voxels, Voxels, Voxels]]):
    """Channels, truth, and how much of the CT network's answer the late fusion is shown.

    Draw `n` depends on `n` and the seed alone. `plain` patches are not augmented.
    """

    def __init__(
        self,
        scans: Sequence[Prepared],
        recipe: ScanRecipe,
        channels: Sequence[str],
        seed: Sequence[int],
        *,
        plain: bool = False,
    ) -> None:
        self._scans, self._recipe, self._channels = scans, recipe, channels
        self._seed, self._plain, self._variety = seed, plain, _VARIETY[recipe.task]

    def __getitem__(self, draw: int) -> tuple[Voxels, Voxels, Voxels]:
        rng, recipe = np.random.default_rng([*self._seed, draw]), self._recipe
        scan, count = _one_of(self._scans, rng), len(self._channels)
        centre = self._centre(scan, rng)
        points = self._points(centre, np.eye(3) if self._plain else self._pose(rng))
        layers, corner = self._layers_around(scan, points, rng)
        if recipe.artefacts and not self._plain:
            _spoil(layers[:count], layers[count], rng)
        patch = _sampled(layers, points - corner)
        trust = 1.0
        if not self._plain:
            for index, name in enumerate(self._channels):
                if name.startswith(TARGET) and rng.random() < 0.5:
                    shift = rng.uniform(-_JITTER_MM, _JITTER_MM, 3) / recipe.spacing_mm
                    patch[index] = _sampled(layers[index, None], points - corner + shift)[0]
                if name == PET and rng.random() < _NECROTIC_SHARE:
                    patch[index] = _necrotic(patch[index], patch[count], rng)
            self._vary_intensities(patch, rng)
            # The CT network does better on its own training scans than it will on new ones.
            trust = min(rng.uniform(0, 2), 1)
        return patch[:count], patch[count:], np.full((1, 1, 1, 1), trust, np.float32)

    def _centre(self, scan: Prepared, rng: np.random.Generator) -> Vector:
        size, patch = np.array(scan.shape[::-1]), np.array(self._recipe.patch)
        if scan.points and rng.random() > self._variety.anywhere:
            points = _one_of(scan.points, rng)
            # Not dead on the target, whose place in a patch must not give it away.
            centre = points[rng.integers(len(points)), ::-1] + rng.uniform(-0.4, 0.4, 3) * patch
        else:
            centre = rng.uniform(0, size) - 0.5
        reach = np.minimum(0.4 * patch, size / 2) - 0.5
        centre = centre.clip(reach, size - 1 - reach)
        return np.append(centre[:2], centre[2].round()) if self._recipe.slice_wise else centre

    def _pose(self, rng: np.random.Generator) -> Vector:
        degrees, most_zoom, _, mirrored, _ = self._variety
        angle = np.radians(rng.uniform(-degrees, degrees))
        cos, sin = np.cos(angle), np.sin(angle)
        scales = most_zoom ** (0.7 * rng.uniform(-1, 1) + rng.uniform(-0.3, 0.3, 3))
        scales[[*mirrored]] *= rng.choice((-1, 1), len(mirrored))
        spacing = np.array(self._recipe.spacing_mm)
        turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        return turn * scales * spacing / spacing[:, None]

    def _points(self, centre: Vector, pose: Vector) -> Voxels:
        """`(z, y, x, 3)`: where in the scan, as x, y and z, each voxel of the patch lies."""
        x, y, z = (
            ((np.arange(side) - (side - 1) / 2)[:, None] * pose[:, axis]).astype(np.float32)
            for axis, side in enumerate(self._recipe.patch)
        )
        return (z + centre.astype(np.float32))[:, None, None] + (y[:, None] + x)

    def _layers_around(
        self, scan: Prepared, points: Voxels, rng: np.random.Generator
    ) -> tuple[Voxels, Voxels]:
        """The part of the scan that the patch needs, or its whole slice, and where that starts."""
        corners, size = points[np.ix_(*[(0, -1)] * 3)].reshape(-1, 3), np.array(scan.shape[::-1])
        low = (corners.min(0) - 2).astype(int).clip(0, size - 1)
        high = (corners.max(0) + 4).astype(int).clip(low + 1, size)
        if self._recipe.slice_wise:
            low = np.array([0, 0, np.clip(round(corners[0, 2]), 0, size[2] - 1)])
            high = np.array([*size[:2], low[2] + 1])
        stored = np.load(scan.file, mmap_mode="r")[:, *map(slice, low[::-1], high[::-1])]
        layers = torch.from_numpy(np.array(stored)).float().numpy()
        own = len(layers) - len(scan.stand_ins)
        if scan.stand_ins and not self._plain and rng.random() < 0.5:
            layers[[*scan.stand_ins]] = layers[own:]
        return layers[:own], low.astype(np.float32)

    def _vary_intensities(self, patch: Voxels, rng: np.random.Generator) -> None:
        most = self._variety.log_gain
        gain, gamma = np.exp(rng.uniform(-most, most, 2)).tolist()
        noise = (rng.random(patch.shape[1:], np.float32) - 0.5) * rng.uniform(0, 0.07)
        for layer, name in zip(patch, self._channels, strict=False):
            if name in MRI_SLICES:
                layer[:] = gain * np.exp(gamma * np.log(layer.clip(min=1e-6))) + noise
            elif name in (CT, CT_WIDE):
                layer += (layer > 0) * (noise + rng.normal(0, 0.02))
            elif name == PET:
                layer[:] = np.log1p(gain**2 * np.expm1(2 * layer)) / 2


def _one_of[T](items: Sequence[T], rng: np.random.Generator) -> T:
    return items[int(rng.integers(len(items)))]


def _spoil(mri: Voxels, truth: Voxels, rng: np.random.Generator) -> None:
    if rng.random() < _WRAPPED_SHARE:
        axis = int(rng.choice((-1, -2)))
        mri[:] = wrap_around(mri, axis, narrow_field(mri, truth > 0, axis, rng))
    if rng.random() < 0.5:
        mri *= bias_field(mri.shape, rng)


def _necrotic(pet: Voxels, tumour: Voxels, rng: np.random.Generator) -> Voxels:
    """With a cold core, or a cold side. Few sets have enough such tumours to learn from."""
    inner = ndimage.uniform_filter(tumour, 5).clip(0, 1)
    shift = (rng.normal(0, 5, 3) * rng.random()).astype(int).tolist()
    core = inner * np.roll(inner, shift, (0, 1, 2))
    return pet * (1 - rng.uniform(0.5, 1) * core ** rng.uniform(0.5, 2))


def _sampled(layers: Voxels, points: np.ndarray) -> Voxels:
    """Linearly, with the edge's value beyond it."""
    if len(points) == 1:  # Several times faster for a slice.
        places, edge = points[0, ..., :2].astype(np.float32), cv2.BORDER_REPLICATE
        planes = (cv2.remap(one[0], places, None, cv2.INTER_LINEAR, None, edge) for one in layers)
        return np.array([*planes], np.float32)[:, None]
    size = np.array(layers.shape[:0:-1], np.float32)
    grid = torch.from_numpy(((2 * points + 1) / size - 1).astype(np.float32, copy=False))
    voxels = torch.from_numpy(layers)[None]
    return functional.grid_sample(voxels, grid[None], "bilinear", "border", False)[0].numpy()

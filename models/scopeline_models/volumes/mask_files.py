"""From what a mask's file holds to labels on a scan's grid."""

from itertools import count, product, takewhile
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.grids import like

_FEW_LABELS = 8
_SLACK_VOXELS = 0.25


def labels_in(image: sitk.Image, path: Path) -> sitk.Image:
    voxels = sitk.GetArrayViewFromImage(image)
    if voxels.ndim == 4:
        return like(_flattened(image, path), image)
    if voxels.dtype.kind == "f":
        voxels = _whole_numbers(np.nan_to_num(voxels), path)
    marked = voxels != 0
    labels = np.unique(voxels[marked])
    if len(labels) == 1 and labels[0] >= 255:
        return like(marked.astype(np.uint8), image)
    # An 8-bit scan has as few values as an atlas, but they change from one voxel to the next.
    if labels.min(initial=0) < 0 or (
        len(labels) > _FEW_LABELS and np.count_nonzero(np.diff(voxels)) > marked.sum() * 0.6
    ):
        raise _is_a_scan(path)
    if labels.max(initial=0) > 255:
        raise ScopelineError(f"{path} has values over 255; give a mask with labels from 1 to 255.")
    return like(voxels.astype(np.uint8), image)


def _whole_numbers(voxels: np.ndarray, path: Path) -> np.ndarray:
    """Probabilities are cut at a half."""
    rounded = voxels.round()
    off = np.abs(voxels - rounded)
    are_probabilities = voxels.min() > -0.01 and voxels.max() < 1.01 and (off > 0.1).mean() < 0.2
    if off.max() > 0.01 and not are_probabilities:
        raise _is_a_scan(path)
    return rounded


def _is_a_scan(path: Path) -> ScopelineError:
    return ScopelineError(f"{path} holds grey levels like a scan; give a mask of whole labels.")


def _flattened(image: sitk.Image, path: Path) -> np.ndarray:
    """3D Slicer puts overlapping segments in layers. Where they overlap, the earlier wins."""

    def stated(segment: int, key: str, default: int) -> int:
        name = f"Segment{segment}_{key}"
        value = image.GetMetaData(name) if image.HasMetaDataKey(name) else ""
        return int(value) if value.isdecimal() else default

    layers = sitk.GetArrayViewFromImage(image)
    segments = list(takewhile(lambda n: image.HasMetaDataKey(f"Segment{n}_ID"), count()))
    places = [(stated(n, "Layer", n), stated(n, "LabelValue", 1)) for n in segments]
    if not 0 < len(places) < 256 or max(places)[0] >= layers.shape[3]:
        raise ScopelineError(f"{path} has several values a voxel; save it as one label map.")
    labels = [value for _, value in places]
    if len(set(labels)) < len(labels) or max(labels) > 255:
        labels = [n + 1 for n in segments]
    flat = np.zeros(layers.shape[:3], np.uint8)
    for (layer, value), label in zip(places[::-1], labels[::-1], strict=True):
        flat[layers[..., layer] == value] = label
    return flat


def on_grid(mask: sitk.Image, grid: sitk.Image, path: Path) -> sitk.Image:
    """By nearest neighbour, which is exact for the same voxels reordered or cropped."""
    voxels = sitk.GetArrayViewFromImage(mask)
    if _is_same_grid(mask, grid):
        return like(voxels, grid)
    moved = sitk.Resample(mask, grid, interpolator=sitk.sitkNearestNeighbor)
    if not (marked := np.count_nonzero(voxels)):
        return moved
    if _has_lost_its_place(mask, grid):
        raise ScopelineError(
            f"{path} has the scan's size but lies elsewhere in the patient; give the mask drawn "
            "on this scan, saved with the scan's position and orientation."
        )
    whole = like(np.ones(grid.GetSize()[::-1], np.uint8), grid)
    covered = sitk.Resample(whole, mask, interpolator=sitk.sitkNearestNeighbor)
    if lost := np.count_nonzero(voxels[sitk.GetArrayViewFromImage(covered) == 0]):
        raise ScopelineError(
            f"{path} has {lost:,} of its {marked:,} marked voxels outside the scan; "
            "give the mask drawn on this scan."
        )
    if not sitk.GetArrayViewFromImage(moved).any():
        raise ScopelineError(f"{path} marks less than one voxel of the scan; draw it on the scan.")
    return moved


def shares_voxels(mask: sitk.Image, grid: sitk.Image) -> bool:
    """As a mask that was drawn on the scan does, even if it has been cropped or reordered."""
    corners = _corners(mask, grid)
    spans = np.sort(np.ptp(corners, axis=0))
    is_aligned = np.abs(corners - corners.round()).max() < _SLACK_VOXELS
    return bool(is_aligned and np.array_equal(spans.round() + 1, sorted(mask.GetSize())))


def _corners(image: sitk.Image, grid: sitk.Image) -> np.ndarray:
    """Where the corner voxels of `image` are, as indices of `grid`."""
    corners = product(*((0, length - 1) for length in image.GetSize()))
    points = map(image.TransformIndexToPhysicalPoint, corners)
    return np.array([grid.TransformPhysicalPointToContinuousIndex(point) for point in points])


def _is_same_grid(mask: sitk.Image, grid: sitk.Image) -> bool:
    offsets = _corners(mask, grid) - _corners(grid, grid)
    return mask.GetSize() == grid.GetSize() and np.abs(offsets).max() < _SLACK_VOXELS


def _has_lost_its_place(mask: sitk.Image, grid: sitk.Image) -> bool:
    """As when a script saves the scan's array with no geometry, or the mask is another scan's."""
    if sorted(mask.GetSize()) != sorted(grid.GetSize()):
        return False
    ours, theirs = _corners(mask, grid), _corners(grid, grid)
    apart = np.abs(ours[:, None] - theirs).max(axis=2).min(axis=1).max()
    same_voxels = np.allclose(sorted(mask.GetSpacing()), sorted(grid.GetSpacing()), rtol=1e-3)
    return apart > 0.5 and (same_voxels or mask.GetSpacing() == (1, 1, 1))

"""The one way from a scan to masks, for measuring and for evaluation alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from scopeline_models.errors import ScopelineError
from scopeline_models.progress import Progress, silent
from scopeline_models.runtime.bundle import read_bundle
from scopeline_models.runtime.engines.chain import Chain
from scopeline_models.runtime.scan_manifest import ScanManifest, ScanTask
from scopeline_models.volumes.grids import Grid, Voxels, like, voxel_ml
from scopeline_models.volumes.outlining.channels import (
    CT,
    CT_WIDE,
    TARGET,
    make_channels,
    structure,
)
from scopeline_models.volumes.outlining.sliding import Named, slide
from scopeline_models.volumes.subject import Subject

# A speck is under a tenth of the largest piece, and also too small to matter by itself.
_SPECK_SHARE = 0.1
_SPECK_ML = {ScanTask.KIDNEY: 20.0, ScanTask.ORGANS: 20.0, ScanTask.GTV: 1.0, ScanTask.CTV: 1.0}
_TOLD_SHARE = 0.03


@dataclass(frozen=True)
class Outlined:
    """`masks` are 0 and 1 on the scan's own grid, and `graph` is the one that made them.

    A class's doubt is 1 minus the Dice of its mask with the model's own probabilities.
    """

    masks: Mapping[str, sitk.Image]
    doubts: Mapping[str, float]
    remarks: Mapping[str, str]
    graph: str

    @property
    def doubt(self) -> float:
        return max(self.doubts.values())

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(self.remarks.values())


class ScanModel:
    def __init__(self, folder: Path, task: ScanTask) -> None:
        self.manifest = read_bundle(Path(folder), ScanManifest)
        if (found := self.manifest.task) is not task:
            raise ScopelineError(
                f"{folder} is a {found} model, for `scopeline {found.command}`; give a {task} one."
            )
        self._chain = Chain(Path(folder), self.manifest)

    def outline(self, subject: Subject, progress: Progress = silent) -> Outlined:
        grid, found = self._probabilities(subject, progress)
        graph = list(found)[-1]
        return self._outlined(subject, grid, graph, found[graph])

    def outline_by_each_graph(self, subject: Subject) -> list[Outlined]:
        grid, found = self._probabilities(subject, silent)
        return [self._outlined(subject, grid, *pair) for pair in found.items()]

    def _probabilities(self, subject: Subject, progress: Progress) -> tuple[Grid, Named]:
        manifest, chain = self.manifest, self._chain
        slices = manifest.planes[0] if manifest.window[0] == 1 else None
        grid = Grid.over(subject.image, manifest.spacing_mm, slices=slices)
        if slices and grid.plane not in manifest.planes:
            raise ScopelineError(
                f"The scan is {grid.plane}, and the model has learnt only "
                f"{' and '.join(manifest.planes)} slices; train it on some {grid.plane} scans too."
            )
        channels = make_channels(subject, chain.channels, grid)
        tissue = next((name for name in (CT_WIDE, CT) if name in channels), None)

        def run(window: Named) -> Named:
            is_air = tissue is not None and not window[tissue].any()
            return {} if is_air else chain.run(window)

        found = slide(run, channels, manifest.window, progress)
        nothing = np.zeros((len(manifest.classes), *grid.blank.GetSize()[::-1]), np.float32)
        return grid, {graph: found.get(graph, nothing) for graph in chain.runnable(channels)}

    def _outlined(self, subject: Subject, grid: Grid, graph: str, found: Voxels) -> Outlined:
        manifest, masks, remarks, doubts = self.manifest, {}, {}, {}
        for tissue, probabilities in zip(manifest.classes, found, strict=True):
            marked = probabilities > tissue.threshold
            specks = _specks(like(marked.astype(np.uint8), grid.blank), _SPECK_ML[manifest.task])
            kept = marked & ~specks
            if specks.sum() > _TOLD_SHARE * kept.sum():
                left_out = specks.sum() * voxel_ml(grid.blank)
                remarks[tissue.name] = (
                    f"Small stray pieces of {tissue.name}, {left_out:.1f} ml, are left out."
                )
            overlap = 2 * probabilities[kept].sum(dtype=float)
            doubts[tissue.name] = float(
                1 - overlap / (probabilities.sum(dtype=float) + kept.sum() or 1)
            )
            restored = grid.restore(np.where(specks, 0, probabilities), subject.image)
            mask = restored > tissue.threshold
            if manifest.task is ScanTask.CTV:
                mask |= structure(subject, TARGET)
            masks[tissue.name] = mask
        return Outlined(masks, doubts, remarks, graph)


def _specks(mask: sitk.Image, speck_ml: float) -> np.ndarray:
    pieces = sitk.GetArrayFromImage(sitk.ConnectedComponent(mask, True))
    sizes = np.bincount(pieces[pieces > 0], minlength=1) * voxel_ml(mask)
    small = sizes < min(_SPECK_SHARE * sizes.max(), speck_ml)
    small[0] = False
    return small[pieces]

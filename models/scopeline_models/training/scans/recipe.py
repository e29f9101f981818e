"""The choices that make one training on scans. It loads without torch or SimpleITK."""

from dataclasses import dataclass, replace
from enum import StrEnum

from scopeline_models.runtime.scan_task import ORGANS, ScanTask
from scopeline_models.training.recipe import IMAGENET, RANDOM


class Context(StrEnum):
    """How the clinical target's model is shown the tumour, nodes and organs."""

    DISTANCES = "distances"
    MASKS = "masks"


@dataclass(frozen=True, kw_only=True)
class ScanRecipe:
    """`spacing_mm` and `patch` run x, y, z. A patch one voxel deep makes a model slice-wise.

    `organs` are those that an organ model outlines, or that a clinical target's model is shown.
    `start` is "imagenet", "random" or a bundle, which brings its own spacing and width.
    """

    task: ScanTask
    spacing_mm: tuple[float, float, float]
    patch: tuple[int, int, int]
    steps: int
    batch: int
    start: str = RANDOM
    width: int = 8
    learning_rate: float = 3e-3
    organs: tuple[str, ...] = ()
    context: Context = Context.DISTANCES
    artefacts: bool = False
    seed: int = 0

    @property
    def slice_wise(self) -> bool:
        return self.patch[2] == 1

    @property
    def classes(self) -> tuple[str, ...]:
        return self.organs if self.task is ScanTask.ORGANS else (str(self.task),)

    @property
    def architecture(self) -> str:
        if self.task is ScanTask.KIDNEY:
            return "slice-unet"
        return f"psnn-{'2d' if self.slice_wise else '3d'}-{self.width}"


_PSNN = ScanRecipe(
    task=ScanTask.GTV, spacing_mm=(2.5, 2.5, 3), patch=(48, 48, 32), steps=700, batch=4
)
USUAL = {
    ScanTask.KIDNEY: ScanRecipe(
        task=ScanTask.KIDNEY,
        spacing_mm=(1.25, 1.25, 3),
        patch=(224, 224, 1),
        steps=2000,
        batch=10,
        start=IMAGENET,
        artefacts=True,
    ),
    ScanTask.ORGANS: replace(
        _PSNN, task=ScanTask.ORGANS, patch=(128, 128, 1), steps=1500, batch=12, organs=ORGANS
    ),
    ScanTask.GTV: _PSNN,
    ScanTask.CTV: replace(_PSNN, task=ScanTask.CTV, spacing_mm=(3, 3, 3), organs=ORGANS),
}

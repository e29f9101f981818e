"""The networks and weights that a training on scans starts from."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from lightning import seed_everything
from safetensors.torch import load_file
from torch import nn

from scopeline_models.errors import ScopelineError
from scopeline_models.networks.architecture import SIDE_STEP
from scopeline_models.networks.psnn import PSNN_STEP
from scopeline_models.runtime.bundle import read_bundle
from scopeline_models.runtime.scan_manifest import ScanManifest
from scopeline_models.runtime.scan_task import ScanTask
from scopeline_models.training.export import WEIGHTS_FILE
from scopeline_models.training.recipe import IMAGENET, RANDOM
from scopeline_models.training.scans.graphs import Wiring, build_networks, wiring_of
from scopeline_models.training.scans.recipe import ScanRecipe
from scopeline_models.volumes.scoring.split import Member, ScanSplit

_MOST_VOXELS = 256**3


@dataclass(frozen=True)
class ScanStart:
    """`recipe` has the spacing of the bundle, if it starts from one.

    Each fold copies the networks `first`, so that any download comes once, before the work.
    """

    recipe: ScanRecipe
    first: nn.ModuleDict
    manifest: ScanManifest | None = None
    learnt_from: Sequence[Member] = ()

    @classmethod
    def of(cls, recipe: ScanRecipe) -> Self:
        _check_patch(recipe)
        if recipe.start == IMAGENET and recipe.task is not ScanTask.KIDNEY:
            raise ScopelineError("A PSNN has no pretrained encoder; leave out --start.")
        seed_everything(recipe.seed, verbose=False)
        wiring = wiring_of(recipe, pet=True)
        first = build_networks(recipe, wiring, pretrained=recipe.start == IMAGENET)
        if recipe.start in (IMAGENET, RANDOM):
            return cls(recipe, first)
        folder = Path(recipe.start)
        manifest = read_bundle(folder, ScanManifest)
        if WEIGHTS_FILE not in manifest.checksums or not (folder / WEIGHTS_FILE).is_file():
            raise ScopelineError(f"{folder} has no weights to fine-tune; choose another --start.")
        inputs = {n: tuple(t.name for t in graph.inputs) for n, graph in manifest.graphs.items()}
        kind = manifest.architecture, tuple(tissue.name for tissue in manifest.classes)
        if kind != (recipe.architecture, recipe.classes) or not inputs.items() <= wiring.items():
            raise ScopelineError(
                f"{folder} is a {manifest.architecture} {manifest.task} model of other width, "
                "classes or inputs; give the options that made it, or another --start."
            )
        # The bundle may lack the PET's networks.
        first.load_state_dict(load_file(folder / WEIGHTS_FILE), strict=False)
        adapted = replace(recipe, spacing_mm=manifest.spacing_mm)
        return cls(adapted, first, manifest, ScanSplit.of_bundle(folder, manifest).learnt_from)

    @property
    def checksum(self) -> str:
        return self.manifest.checksum if self.manifest else self.recipe.start

    @property
    def in_words(self) -> str:
        if self.manifest:
            return f"the model '{self.manifest.name}'"
        pretrained = self.recipe.start == IMAGENET
        return "an ImageNet-pretrained encoder" if pretrained else "random weights"

    def networks(self, wiring: Wiring) -> nn.ModuleDict:
        return nn.ModuleDict({name: deepcopy(self.first[name]) for name in wiring})


def _check_patch(recipe: ScanRecipe) -> None:
    step = SIDE_STEP if recipe.task is ScanTask.KIDNEY else PSNN_STEP
    x, y, z = recipe.patch
    sides = (x, y) if recipe.slice_wise else (x, y, z)
    if (
        any(side % step or not 2 * step <= side <= 1024 for side in sides)
        or x * y * z > _MOST_VOXELS
    ):
        raise ScopelineError(
            f"The sides of --patch must be multiples of {step} from {2 * step} to 1024, with at "
            "most 256³ voxels."
        )

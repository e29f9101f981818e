"""The networks of a scan model, and how they feed one another."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from scopeline_models.networks.build import downloading
from scopeline_models.networks.psnn import PSNN
from scopeline_models.runtime.manifest import SEGMENT_GRAPH
from scopeline_models.runtime.scan_manifest import CT_ALONE, EARLY, LATE
from scopeline_models.runtime.scan_task import ScanTask
from scopeline_models.training.scans.recipe import Context, ScanRecipe
from scopeline_models.volumes.outlining.channels import (
    CT,
    CT_WIDE,
    DISTANCE,
    MASK,
    MRI_SLICES,
    PET,
    TARGET,
)

Wiring = Mapping[str, tuple[str, ...]]
"""The inputs of each graph, in the order in which they run."""


def output_of(graph: str) -> str:
    return f"from_{graph}"


def wiring_of(recipe: ScanRecipe, *, pet: bool) -> Wiring:
    match recipe.task:
        case ScanTask.KIDNEY:
            return {SEGMENT_GRAPH: MRI_SLICES}
        case ScanTask.ORGANS:
            return {SEGMENT_GRAPH: (CT, CT_WIDE)}
        case ScanTask.CTV:
            form = DISTANCE if recipe.context is Context.DISTANCES else MASK
            return {SEGMENT_GRAPH: (CT, *(name + form for name in (TARGET, *recipe.organs)))}
        case ScanTask.GTV:
            fused = {EARLY: (CT, PET), LATE: (CT, output_of(CT_ALONE), output_of(EARLY))}
            return {CT_ALONE: (CT,)} | (fused if pet else {})


def channels_of(wiring: Wiring) -> list[str]:
    """The inputs that are made from the scan."""
    taken = dict.fromkeys(name for inputs in wiring.values() for name in inputs)
    return [name for name in taken if name not in map(output_of, wiring)]


def build_networks(recipe: ScanRecipe, wiring: Wiring, *, pretrained: bool) -> nn.ModuleDict:
    """Each maps `(N, inputs, z, y, x)` to the logits of its levels, the finest first."""
    classes = len(recipe.classes)
    if recipe.task is ScanTask.KIDNEY:
        from scopeline_models.networks.slice_unet import SliceUNet  # Only it needs timm.

        with downloading(recipe.architecture):
            network = SliceUNet(classes=classes, pretrained=pretrained)
        return nn.ModuleDict({SEGMENT_GRAPH: network.to(memory_format=torch.channels_last)})
    layout = torch.channels_last if recipe.slice_wise else torch.channels_last_3d
    return nn.ModuleDict(
        {
            name: PSNN(len(inputs), classes=classes, width=recipe.width, flat=recipe.slice_wise)
            for name, inputs in wiring.items()
        }
    ).to(memory_format=layout)


class Exported(nn.Module):
    """One network as a bundle's graph: separate inputs, and the finest level's probabilities.

    A kidney's are averaged with those of the mirrored slice, which steadies the volume.
    """

    def __init__(self, network: nn.Module, task: ScanTask) -> None:
        super().__init__()
        self.network, self._mirrored = network, task is ScanTask.KIDNEY

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        voxels = torch.cat([*inputs], 1)
        if not self._mirrored:
            return self.network(voxels)[0].sigmoid()
        both = self.network(torch.cat([voxels, voxels.flip(4)]))[0].sigmoid()
        return (both[:1] + both[1:].flip(4)) / 2

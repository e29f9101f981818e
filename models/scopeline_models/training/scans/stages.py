"""What is trained when, and its loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from scopeline_models.runtime.scan_manifest import CT_ALONE, EARLY, LATE
from scopeline_models.training.learner import Batch
from scopeline_models.training.scans.graphs import Wiring, output_of


@dataclass(frozen=True)
class Stage:
    """`length` and `haste` scale the recipe's steps and learning rate."""

    name: str
    trained: tuple[str, ...]
    run: tuple[str, ...]
    length: float = 1.0
    haste: float = 1.0

    def prepare(self, networks: nn.ModuleDict) -> None:
        for name, network in networks.items():
            network.requires_grad_(name in self.trained).train(name in self.trained)

    def loss(
        self, networks: nn.ModuleDict, wiring: Wiring, channels: Sequence[str], batch: Batch
    ) -> tuple[Tensor, Tensor]:
        """With the last network's Dice over the batch."""
        voxels, truth, trust = batch
        known = dict(zip(channels, voxels.split(1, 1), strict=True))
        loss = torch.zeros((), device=voxels.device)
        for name in self.run:
            levels = networks[name](torch.cat([known[each] for each in wiring[name]], 1))
            if name in self.trained:
                loss = loss + _deeply_supervised(levels, truth)
            found = levels[0].float().sigmoid()
            known[output_of(name)] = found * trust if name == CT_ALONE else found
        return loss, _overlap((found > 0.5).float(), truth)


def stages_of(wiring: Wiring) -> list[Stage]:
    """For the chain, the paper's 50, 30 and 10 epochs as shares."""
    if LATE not in wiring:
        return [Stage(name, (name,), (name,)) for name in wiring]
    chain = CT_ALONE, EARLY, LATE
    return [
        Stage(CT_ALONE, (CT_ALONE,), (CT_ALONE,)),
        Stage(EARLY, (EARLY,), (EARLY,)),
        Stage(LATE, (LATE,), chain, length=0.6),
        Stage("together", chain, chain, length=0.2, haste=0.1),
    ]


def _deeply_supervised(levels: Sequence[Tensor], truth: Tensor) -> Tensor:
    """Dice, and cross-entropy for patches that hold nothing. A level counts half the last."""
    loss = torch.zeros((), device=truth.device)
    for depth, logits in enumerate(level.float() for level in levels):
        factors = [whole // own for whole, own in zip(truth.shape, logits.shape, strict=False)]
        shrunk = functional.avg_pool3d(truth, factors[2:]) if depth else truth
        entropy = functional.binary_cross_entropy_with_logits(logits, shrunk)
        loss = loss + (1 - _overlap(logits.sigmoid(), shrunk).mean() + entropy) / 2 ** (depth + 1)
    return loss


def _overlap(found: Tensor, truth: Tensor) -> Tensor:
    over = 0, 2, 3, 4
    return (2 * (found * truth).sum(over) + 1) / (found.sum(over) + truth.sum(over) + 1)

"""The network with its loss and optimiser."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import isfinite
from typing import Any

import torch
from lightning import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.lr_scheduler import CosineAnnealingLR, LRScheduler, OneCycleLR

from scopeline_models.datasets.example import HALF
from scopeline_models.errors import ScopelineError
from scopeline_models.networks.deployed import Deployed, is_head
from scopeline_models.networks.layers import resized
from scopeline_models.training.recipe import STUDY_LAST_RATE, Recipe

_PRESENCE_WEIGHT = 0.4
Batch = Sequence[Tensor]
Loss = Callable[[Batch], tuple[Tensor, Tensor]]


def loss_of(model: Deployed, batch: Batch, *, plain: bool) -> tuple[Tensor, Tensor]:
    """With the Dice of each lesion that is present. A class that is not labelled costs nothing."""
    frames, planes, labelled = batch
    pixels, presence, labels = model.logits(frames)
    loss, dice = torch.zeros((), device=frames.device), torch.zeros(0, device=frames.device)
    if labels is not None:
        shown = planes.amax((2, 3)) > HALF
        loss = _mean(_entropy(labels.float(), shown.float()), labelled.float())
    if pixels is not None:
        if pixels.shape[1] < planes.shape[1]:  # One outline for all the classes.
            planes, labelled = planes.amax(1, keepdim=True), labelled.all(1, keepdim=True)
        own, dice = _outline_loss(pixels, presence, planes / 255, labelled.float(), plain=plain)
        loss = loss + own
    return loss, dice


def _outline_loss(
    pixels: Tensor, presence: Tensor | None, truth: Tensor, known: Tensor, *, plain: bool
) -> tuple[Tensor, Tensor]:
    if pixels.shape[2:] != truth.shape[2:]:
        # Still finer than the logits, at a quarter the work.
        truth = functional.avg_pool2d(truth, 2)
    logits = resized(pixels.float(), truth.shape[2:])
    present = (truth.amax((2, 3)) > 0.5) * known

    def overlap(found: Tensor) -> Tensor:
        return 2 * (found * truth).sum((2, 3)) / (found.sum((2, 3)) + truth.sum((2, 3)) + 1)

    loss = _mean(_entropy(logits, truth).mean((2, 3)), known)
    if not plain:
        loss = loss + _mean(1 - overlap(logits.sigmoid()), present)
    if presence is not None:
        doubt = _entropy(presence.float().flatten(1), present)
        loss = loss + _PRESENCE_WEIGHT * _mean(doubt, known)
    return loss, overlap(logits.detach() > 0)[present > 0]


def _entropy(logits: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return (values * counted).sum() / counted.sum().clamp(min=1)


class Learner(LightningModule):
    """`loss` gives a batch's loss and its Dice scores. `curves` gains a row after each epoch."""

    def __init__(self, model: nn.Module, loss: Loss, recipe: Recipe, steps: int) -> None:
        super().__init__()
        self.model, self._loss, self.recipe, self.steps = model, loss, recipe, steps
        self.curves: list[dict[str, float]] = []
        self._seen: dict[str, list[Tensor]] = defaultdict(list)

    def training_step(self, batch: Batch) -> Tensor:
        return self._step(batch, "train")

    def validation_step(self, batch: Batch) -> None:
        self._step(batch, "val")

    def on_train_epoch_end(self) -> None:
        means = {name: torch.cat(values).mean().item() for name, values in self._seen.items()}
        if not isfinite(means["train_loss"]):
            raise ScopelineError("The training has diverged; lower --learning-rate.")
        rate = self.trainer.optimizers[0].param_groups[0]["lr"]
        self.curves.append({"epoch": self.current_epoch + 1, "learning_rate": rate, **means})
        self._seen.clear()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["curves"] = self.curves

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.curves = checkpoint["curves"]

    def configure_optimizers(self) -> OptimizerLRScheduler:
        recipe, steps = self.recipe, self.steps
        groups = defaultdict(list)
        for name, weight in self.model.named_parameters():
            hasty = is_head(name.removeprefix("network."))
            rate = recipe.learning_rate * (recipe.head_haste if hasty else 1)
            groups[rate, recipe.weight_decay * (recipe.plain or weight.ndim > 1)].append(weight)
        optimiser = torch.optim.AdamW(
            (
                {"params": weights, "lr": rate, "weight_decay": decay}
                for (rate, decay), weights in groups.items()
            ),
            foreach=True,
        )
        schedule: LRScheduler
        if recipe.plain:
            schedule = CosineAnnealingLR(optimiser, steps, STUDY_LAST_RATE)
        else:
            schedule = OneCycleLR(
                optimiser,
                [rate for rate, _ in groups],
                total_steps=steps,
                pct_start=max(0.05, min(2.5 / steps, 0.5)),
                final_div_factor=10,
                cycle_momentum=False,
            )
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def _step(self, batch: Batch, part: str) -> Tensor:
        loss, dice = self._loss(batch)
        self._seen[f"{part}_loss"].append(loss.detach().expand(len(batch[0])))
        self._seen[f"{part}_dice"].append(dice)
        return loss

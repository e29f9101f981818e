"""A training loop that replays each step as one CUDA graph.

The starter is so small that a GPU would otherwise spend most of a step waiting for Python.
"""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

import cv2
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from scopeline_models.training.crops import Crops
from scopeline_models.training.draws import Draws
from scopeline_models.training.recipe import Recipe

SIDE = 288
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
Batch = Sequence[Tensor]
Loss = Callable[[Batch], Tensor]


def batches(crops: Crops, *, size: int, steps: int, seed: int) -> Iterator[Batch]:
    loader = DataLoader(
        Draws(crops, Recipe(seed=seed), SIDE),
        size,
        sampler=range(size * steps),
        num_workers=(os.cpu_count() or 1) - 1,
        worker_init_fn=lambda _: cv2.setNumThreads(0),
        pin_memory=DEVICE == "cuda",
        multiprocessing_context="fork",
    )
    return iter(loader)


class Descent:
    """AdamW over `steps` steps, with a warm-up and a cosine decay from each weight's peak rate."""

    def __init__(self, peaks: Iterable[tuple[nn.Parameter, float]], steps: int) -> None:
        groups: dict[tuple[float, bool], list[nn.Parameter]] = {}
        for weight, peak in peaks:
            groups.setdefault((peak, weight.ndim > 1), []).append(weight)
        self._weights = [weight for weights in groups.values() for weight in weights]
        self._peaks, self._steps, self._done = [peak for peak, _ in groups], steps, 0
        self._optimiser = torch.optim.AdamW(
            (
                {"params": weights, "lr": torch.zeros((), device=DEVICE), "weight_decay": 0.05 * on}
                for (_, on), weights in groups.items()
            ),
            fused=True,
            capturable=DEVICE == "cuda",
        )

    def run(self, loss_of: Loss, stream: Iterable[Batch]) -> None:
        """Go on from the last call. Whatever `loss_of` does, it must do the same at every step."""
        held: Batch = ()
        graph, began = None, time.monotonic()
        for number, batch in enumerate(stream):
            held = held or [torch.empty_like(part, device=DEVICE) for part in batch]
            for place, part in zip(held, batch, strict=True):
                place.copy_(part, non_blocking=True)
            self._set_rates()
            if DEVICE == "cuda" and number == 3:  # By now cuDNN has chosen its kernels.
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph, capture_error_mode="thread_local"):
                    loss = self._step(loss_of, held)
            if graph:
                graph.replay()
            else:
                loss = self._step(loss_of, held)
            self._done += 1
            if self._done % max(self._steps // 10, 1) == 0:
                seconds = time.monotonic() - began
                print(f"step {self._done}: loss {loss.item():.3f}, {seconds:.0f} s", flush=True)

    def _set_rates(self) -> None:
        along = (self._done + 1) / self._steps
        share = min(along / 0.04, 0.005 + 0.4975 * (1 + math.cos(math.pi * along)))
        for group, peak in zip(self._optimiser.param_groups, self._peaks, strict=True):
            group["lr"].fill_(peak * share)

    def _step(self, loss_of: Loss, batch: Batch) -> Tensor:
        self._optimiser.zero_grad()
        with torch.autocast(DEVICE, torch.bfloat16, cache_enabled=False):
            loss = loss_of(batch)
        loss.backward()
        nn.utils.clip_grad_norm_(self._weights, 3.0)
        self._optimiser.step()
        return loss.detach()

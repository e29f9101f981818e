"""Where a training keeps its checkpoints, and what it says when the GPU is full."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from scopeline_models.errors import ScopelineError


def can_resume(work: Path) -> bool:
    return any(work.glob("*/*.ckpt"))


@contextmanager
def work_folder(work: Path, *, owned: bool = True) -> Iterator[Path]:
    """Its owner removes it at the end, and after a failure too unless it holds a checkpoint."""
    work.mkdir(parents=True, exist_ok=True)
    finished = False
    try:
        yield work
        finished = True
    finally:
        if owned and (finished or not can_resume(work)):
            shutil.rmtree(work, ignore_errors=True)


@contextmanager
def within_gpu_memory(size_option: str) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise ScopelineError(f"The GPU's memory is full; lower --batch or {size_option}.") from None

"""The training loop, which picks up from its checkpoint after an interruption."""

import csv
import logging
import os
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

import torch
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint, WeightAveraging
from torch.optim.swa_utils import get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset

from scopeline_models.datasets.splits import evenly
from scopeline_models.errors import ScopelineError
from scopeline_models.networks.deployed import Deployed
from scopeline_models.parallel import usable_cores
from scopeline_models.progress import Progress
from scopeline_models.training.crops import Crops
from scopeline_models.training.draws import AsTheyAre, DrawNumbers, Draws, Shuffled
from scopeline_models.training.learner import Learner, loss_of
from scopeline_models.training.recipe import Hardware, Recipe
from scopeline_models.training.syllabus import Syllabus

CURVES_FILE = "curves.csv"
# The curves need no more; the thresholds are fitted on all of them.
WATCHED_PICTURES = 128
_AVERAGED_SHARE = 0.12  # The weights that are kept are an average over about this much of a run.


def fit(
    model: Deployed,
    training: Crops,
    validation: Crops,
    recipe: Recipe,
    syllabus: Syllabus,
    hardware: Hardware,
    checkpoint: Path,
    progress: Progress,
) -> None:
    """Train `model` in place. Each epoch writes `checkpoint`, and the curves beside it."""
    steps = recipe.epochs * recipe.steps_an_epoch(len(training))
    watched = evenly(range(len(validation)), WATCHED_PICTURES)
    run_epochs(
        Learner(model, partial(loss_of, model, plain=recipe.plain), recipe, steps),
        Shuffled(training, recipe.seed)
        if recipe.plain
        else Draws(training, recipe, syllabus, validation.side),
        DataLoader(AsTheyAre(validation), recipe.batch // hardware.processes, sampler=watched),
        hardware,
        checkpoint,
        progress,
        sharing="ddp" if model.classes else "ddp_find_unused_parameters_true",  # The decoder's.
    )
    model.eval()


def run_epochs(
    learner: Learner,
    draws: Dataset[Any],
    watched: DataLoader[Any],
    hardware: Hardware,
    checkpoint: Path,
    progress: Progress,
    *,
    sharing: str = "ddp",
) -> None:
    """`draws` gives an example for any number."""
    recipe, steps = learner.recipe, learner.steps
    saver = ModelCheckpoint(
        checkpoint.parent,
        checkpoint.stem,
        enable_version_counter=False,
        save_on_train_epoch_end=True,
    )
    decay = max(1 - 1 / (_AVERAGED_SHARE * steps), 0.0)
    averaging = [] if recipe.plain else [WeightAveraging(multi_avg_fn=get_ema_multi_avg_fn(decay))]
    on_gpu, several = torch.cuda.is_available(), hardware.processes > 1
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    logging.getLogger("lightning.fabric").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        trainer = Trainer(
            accelerator="cuda" if on_gpu else "cpu",
            devices=hardware.devices,
            num_nodes=hardware.machines,
            strategy=sharing if several else "auto",
            precision=precision(),
            sync_batchnorm=on_gpu and several,
            use_distributed_sampler=False,
            benchmark=on_gpu,
            max_epochs=recipe.epochs,
            gradient_clip_val=None if recipe.plain else 3.0,
            num_sanity_val_steps=0,
            callbacks=[*averaging, saver, _Reporter(learner, progress, checkpoint.parent)],
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        an_epoch = steps // recipe.epochs * recipe.batch
        loader = DataLoader(
            draws,
            recipe.batch // hardware.processes,
            sampler=DrawNumbers(an_epoch, hardware.rank, hardware.processes),
            num_workers=min(max(usable_cores() // hardware.devices, 1), 12) if on_gpu else 0,
            persistent_workers=on_gpu,
            pin_memory=on_gpu,
        )
        trainer.fit(
            learner,
            loader,
            watched,
            ckpt_path=checkpoint if checkpoint.exists() else None,
            weights_only=True,
        )
    if trainer.is_global_zero:
        write_curves(learner.curves, checkpoint.parent)
        # A run that was stopped after its last epoch would otherwise lose its average.
        learner.load_state_dict(torch.load(checkpoint, "cpu")["state_dict"])


def write_curves(rows: Sequence[Mapping[str, float]], folder: Path) -> None:
    with (folder / CURVES_FILE).open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerows([rows[0], *([f"{value:.5g}" for value in row.values()] for row in rows)])


def precision() -> Literal["32-true", "bf16-mixed", "16-mixed"]:
    if not torch.cuda.is_available():
        return "32-true"
    return "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"


def check_hardware(hardware: Hardware, recipe: Recipe) -> None:
    if 0 < (gpus := torch.cuda.device_count()) < hardware.devices:
        raise ScopelineError(
            f"This machine has {gpus} GPUs, not {hardware.devices}; lower --devices."
        )
    if recipe.batch % hardware.processes or recipe.batch < 2 * hardware.processes:
        raise ScopelineError(
            f"A batch of {recipe.batch} cannot give each of {hardware.processes} processes the "
            "same share of at least 2; change --batch."
        )
    if hardware.machines > 1 and not {"MASTER_ADDR", "MASTER_PORT", "NODE_RANK"} <= {*os.environ}:
        raise ScopelineError("With --machines, set MASTER_ADDR, MASTER_PORT and NODE_RANK on each.")


class _Reporter(Callback):
    def __init__(self, learner: Learner, progress: Progress, folder: Path) -> None:
        self._learner, self._progress, self._folder = learner, progress, folder

    def on_train_batch_end(self, trainer: Trainer, *_: object, **__: object) -> None:
        self._progress("Training", trainer.global_step, self._learner.steps)

    def on_train_epoch_start(self, trainer: Trainer, *_: object, **__: object) -> None:
        if trainer.is_global_zero and self._learner.curves:
            write_curves(self._learner.curves, self._folder)

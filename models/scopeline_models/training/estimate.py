"""How long a run will take, from a few seconds of each kind of work."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from time import perf_counter

import torch

from scopeline_models.datasets.example import Example
from scopeline_models.datasets.splits import evenly
from scopeline_models.errors import ScopelineError
from scopeline_models.parallel import in_parallel
from scopeline_models.training.crops import crop_of
from scopeline_models.training.fit import WATCHED_PICTURES
from scopeline_models.training.learner import loss_of
from scopeline_models.training.recipe import Hardware, Recipe
from scopeline_models.training.start import Start
from scopeline_models.training.syllabus import Syllabus

_SAMPLES, _TRIAL_S = 16, 3.0
# Measured beside the network's own step: augmenting, the optimiser, and exporting one bundle.
_STEP_OVERHEAD, _EXPORT_S = 1.2, 15.0
_FORWARD_SHARE = 0.3


def estimate_seconds(
    examples: Sequence[Example],
    shares: tuple[float, float],
    start: Start,
    recipe: Recipe,
    syllabus: Syllabus,
    hardware: Hardware,
    runs: int,
) -> float:
    """`shares` are those of `examples` in training and in validation."""
    samples, began = evenly(examples, _SAMPLES), perf_counter()
    for _ in in_parallel(partial(crop_of, side=start.side), samples):
        pass
    preparing = (perf_counter() - began) / len(samples)
    learning = _seconds_a_picture(start, syllabus, recipe)
    if torch.cuda.is_available():
        learning /= hardware.processes
    training, validation = (round(share * len(examples)) for share in shares)
    draws = recipe.steps_an_epoch(training) * recipe.batch * _STEP_OVERHEAD
    epoch = learning * (draws + _FORWARD_SHARE * min(validation, WATCHED_PICTURES))
    finish = validation * (2 * preparing + learning) + _EXPORT_S
    return preparing * len(examples) + runs * (recipe.epochs * epoch + finish)


def check_space(folder: Path, pictures: int, side: int, classes: int) -> None:
    held = sum(file.stat().st_size for file in folder.glob("*.u8"))
    if (needed := pictures * (3 + classes) * side**2) > shutil.disk_usage(folder).free + held:
        raise ScopelineError(
            f"The prepared pictures need {needed / 1e9:.1f} GB in {folder.parent}; free some "
            "space, or choose an --out on another disk."
        )


def in_words(seconds: float) -> str:
    minutes = max(round(seconds / 60), 1)
    if minutes < 120:
        return f"{minutes} minute{'s' * (minutes > 1)}"
    return f"{minutes / 60:.0f} hours" if minutes < 72 * 60 else f"{minutes / 1440:.0f} days"


def _seconds_a_picture(start: Start, syllabus: Syllabus, recipe: Recipe) -> float:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model, classes = start.model(syllabus, weights=False).to(device).train(), len(syllabus.classes)

    def timed(pictures: int) -> float:
        side, began = start.side, perf_counter()
        shapes = (pictures, side, side, 3), (pictures, classes, side, side), (pictures, classes)
        batch = [torch.randint(256, shape, dtype=torch.uint8, device=device) for shape in shapes]
        with torch.autocast(device, enabled=device == "cuda"):
            loss, _ = loss_of(model, batch, plain=recipe.plain)
        loss.backward()
        next(model.parameters()).sum().item()  # Waits for a GPU.
        return (perf_counter() - began) / pictures

    # The first step at any size is slow. A large network on a CPU is timed on a smaller batch.
    timed(2)
    pictures = min(max(int(_TRIAL_S / 3 / timed(2)), 2), recipe.batch)
    return min(timed(pictures) for _ in range(3 if pictures > 2 else 1))

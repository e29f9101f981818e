"""Fits each class's presence gate, threshold and calibration on the validation pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import exp, log

import numpy as np
import torch

from scopeline_models.datasets.example import HALF
from scopeline_models.evaluation.metrics import dice
from scopeline_models.networks.deployed import Deployed, gated
from scopeline_models.networks.layers import resized
from scopeline_models.progress import Progress
from scopeline_models.runtime.modality import Modality
from scopeline_models.runtime.regions import without_specks
from scopeline_models.training.calibration import logit_counts, platt_scaling
from scopeline_models.training.crops import Crops

MIN_AREA = 0.001
# In order of preference, which settles ties.
_THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7)
_GATES = (1.0, 1.5, 0.5, 2.0, 0.0, 2.5, 3.0, -1.0, 4.0, -3.0)
# Outlining ten more lesion-free frames in a hundred costs as much as 0.05 of Dice.
_FALSE_ALARM_COST = 0.5
# Mistaking one class for another costs less, or lesions in doubt would be outlined as neither.
_MISTAKEN_CLASS_COST = 0.25


@dataclass(frozen=True)
class OperatingPoint:
    """One class's settings with their plain validation means; None where there were no frames."""

    threshold: float
    min_area: float
    lesion_frames: int
    dice: float | None
    lesion_free_frames: int
    false_alarms: float | None

    @property
    def summary(self) -> str:
        parts = []
        if self.dice is not None:
            parts.append(f"mean Dice {self.dice:.3f} on {self.lesion_frames} pictures with it")
        else:
            parts.append("no picture shows it, so nothing is fitted")
        if self.false_alarms is not None:
            parts.append(
                f"outlined on {self.false_alarms:.0%} of {self.lesion_free_frames} without"
            )
        return f"{'; '.join(parts)} (threshold {self.threshold})"


def tune(model: Deployed, crops: Crops, progress: Progress, *, plain: bool) -> list[OperatingPoint]:
    """Sets the model's gates and calibration. A `plain` run is only scored, at 0.5."""
    gates, thresholds = (_GATES[:1], _THRESHOLDS[:1]) if plain else (_GATES, _THRESHOLDS)
    if crops.examples[0].modality is Modality.ULTRASOUND:
        thresholds = _THRESHOLDS[:1]  # Its outlines are measured, and Dice hardly minds a bias.
    min_area = 0.0 if plain else MIN_AREA
    scores, counts = _trials(model, crops, gates, thresholds, min_area, progress)
    points, weights = [], crops.weights
    costs = np.where(crops.present.any(1), _MISTAKEN_CLASS_COST, _FALSE_ALARM_COST)
    for index, (present, labelled) in enumerate(
        zip(crops.present.T, crops.labelled.T, strict=True)
    ):
        absent, score = labelled & ~present, scores[index]
        merit = np.zeros(score.shape[:2])
        # With no lesion to find, the best setting would be the one that never outlines.
        if present.any():
            merit += np.average(score[..., present], 2, weights[present])
        if present.any() and absent.any():
            merit -= np.average(((1 - score) * costs)[..., absent], 2, weights[absent])
        gate, cut = np.unravel_index(merit.argmax(), merit.shape)
        slope, offset = (1.0, 0.0) if plain else platt_scaling(counts[index][gate])
        model.gates[index], model.slopes[index], model.offsets[index] = gates[gate], slope, offset
        # Calibration keeps the pixels' order, so this cuts the very same outline.
        threshold = 1 / (1 + exp(-slope * log(thresholds[cut] / (1 - thresholds[cut])) - offset))
        best = score[gate, cut]
        points.append(
            OperatingPoint(
                threshold=min(float(f"{threshold:.2g}"), 0.99),
                min_area=min_area,
                lesion_frames=int(present.sum()),
                dice=float(best[present].mean()) if present.any() else None,
                lesion_free_frames=int(absent.sum()),
                false_alarms=float(1 - best[absent].mean()) if absent.any() else None,
            )
        )
    return points


def _trials(
    model: Deployed,
    crops: Crops,
    gates: Sequence[float],
    thresholds: Sequence[float],
    min_area: float,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray]:
    """Dice by class, gate, threshold and frame, and counts of logits by class and gate.

    On a lesion-free frame Dice is 1 without an outline and 0 with one.
    """
    frames, classes = crops.present.shape
    scores = np.zeros((classes, len(gates), len(thresholds), frames))
    counts = np.zeros((classes, len(gates), *logit_counts(np.zeros(1), np.zeros(1, bool)).shape))
    labelled, weights = crops.labelled, crops.weights
    for frame in range(frames):
        picture, planes = crops.read(frame)
        with torch.inference_mode():
            pixels, presence, _ = model.logits(torch.tensor(picture[None], device=model.device))
            assert pixels is not None
            # Without a presence head every gate gives the same.
            tried = gates[:1] if presence is None else gates
            each = [gated(pixels, presence, pixels.new_tensor(gate)) for gate in tried]
            logits = resized(torch.cat(each), torch.Size(planes.shape[1:])).cpu()
        probabilities, inside = logits.sigmoid().numpy(), picture.any(2)
        for index, gate in product(np.flatnonzero(labelled[frame]), range(len(tried))):
            truth = planes[index] > HALF
            seen = logit_counts(logits[gate, index].numpy()[inside], truth[inside])
            counts[index, gate] += weights[frame] * seen
            for cut, threshold in enumerate(thresholds):
                kept = without_specks(probabilities[gate, index], threshold, min_area)
                found = np.zeros_like(truth) if kept is None else kept > threshold
                scores[index, gate, cut, frame] = dice(found, truth)
        progress("Choosing thresholds", frame + 1, frames)
    return scores, counts

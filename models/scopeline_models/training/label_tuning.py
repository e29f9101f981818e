"""Chooses each frame label's threshold on the validation pictures."""

from dataclasses import dataclass

import numpy as np
import torch

from scopeline_models.evaluation.metrics import Confusion
from scopeline_models.networks.deployed import Deployed
from scopeline_models.progress import Progress
from scopeline_models.training.crops import Crops

# In order of preference, which settles ties.
_THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)
# With fewer on either side, the best threshold is an accident.
_FEWEST_PICTURES = 5


@dataclass(frozen=True)
class LabelPoint:
    threshold: float
    counts: Confusion

    @property
    def summary(self) -> str:
        shown = self.counts.both + self.counts.only_truth
        score = f"F1 {self.counts.dice:.3f}, with {shown}" if shown else "no F1, with none"
        return f"{score} of {self.counts.total} pictures showing it (threshold {self.threshold})"


def tune_labels(
    model: Deployed, crops: Crops, progress: Progress, *, plain: bool
) -> list[LabelPoint]:
    """The threshold of best kappa, since F1 rewards always naming a common label.

    A `plain` run is only scored, at 0.5.
    """
    if not model.labels:
        return []
    rows = []
    for frame in range(len(crops)):
        with torch.inference_mode():
            picture = torch.tensor(crops.read(frame)[0][None], device=model.device)
            logits = model.logits(picture).labels
        assert logits is not None
        rows.append(logits[0].sigmoid().tolist())
        progress("Choosing the labels' thresholds", frame + 1, len(crops))
    points = []
    for chances, shown, known in zip(
        np.transpose(rows), crops.present.T, crops.labelled.T, strict=True
    ):
        enough = min(shown.sum(), (known & ~shown).sum()) >= _FEWEST_PICTURES
        tried = (
            LabelPoint(cut, Confusion.of(chances[known] > cut, shown[known]))
            for cut in (_THRESHOLDS if enough and not plain else _THRESHOLDS[:1])
        )
        points.append(max(tried, key=lambda point: point.counts.kappa or 0))
    return points

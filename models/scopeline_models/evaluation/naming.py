"""Adds up how well a model's frame labels say which classes each picture shows."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from scopeline_calibration.arrays import Plane
from scopeline_models.datasets.example import HALF, Example
from scopeline_models.datasets.names import label_key
from scopeline_models.evaluation.intervals import Figure, bootstrap
from scopeline_models.evaluation.metrics import Confusion, Ranked
from scopeline_models.evaluation.results import FrameLabelResult, FrameLabelScores
from scopeline_models.runtime.segmentation import Segmentation


class NamingTally:
    """`names` maps the place of each of the set's classes to the model's frame label for it."""

    def __init__(self, classes: Sequence[str], frame_labels: Sequence[str]) -> None:
        own = {label_key(label): label for label in frame_labels}
        self._classes = classes
        self.names = {n: own[key] for n, key in enumerate(map(label_key, classes)) if key in own}
        self._groups: list[str] = []
        self._rows: list[list[tuple[bool, bool, bool, float]]] = []

    def add(self, example: Example, planes: Plane, seen: Segmentation) -> None:
        self._groups.append(example.group)
        self._rows.append(
            [
                (
                    example.labelled[index],
                    bool(planes[index].max() > HALF),
                    name in seen.captions,
                    seen.frame_labels[name],
                )
                for index, name in self.names.items()
            ]
        )

    def result(self) -> FrameLabelResult | None:
        if not self.names:
            return None
        *flags, chances = np.transpose(self._rows)
        known, shown, named = (flag > 0 for flag in flags)
        if not known.any():
            return None
        classes = {
            self._classes[index]: self._scores(known[n], shown[n], named[n], chances[n])
            for n, index in enumerate(self.names)
            if known[n].any()
        }
        f1s = [scores.f1 for scores in classes.values() if scores.f1 is not None]
        aucs = [scores.auc for scores in classes.values() if scores.auc is not None]
        return FrameLabelResult(
            mean_accuracy=self._share(named == shown, known),
            mean_accuracy_if_absent=self._share(~shown, known),
            mean_f1=fmean(f1s) if f1s else None,
            mean_auc=fmean(aucs) if aucs else None,
            classes=classes,
        )

    def _share(self, right: Plane, known: Plane) -> Figure:
        counts = zip((right & known).sum(0).tolist(), known.sum(0).tolist(), strict=True)
        figure = Figure.of(
            [hits / asked if asked else None for hits, asked in counts], self._groups
        )
        assert figure
        return figure

    def _scores(self, known: Plane, shown: Plane, named: Plane, chances: Plane) -> FrameLabelScores:
        shown, named, chances = shown[known], named[known], chances[known]
        counts, groups = Confusion.of(named, shown), np.array(self._groups)[known].tolist()
        rows = np.column_stack([2.0 * (named & shown), 1.0 * named + shown])
        # Without a picture that shows it, F1 could only be 0, however good the model.
        scored = shown.any()
        return FrameLabelScores(
            shown=int(shown.sum()),
            absent=int((~shown).sum()),
            accuracy=float((named == shown).mean()),
            f1=counts.dice if scored else None,
            f1_interval=bootstrap(rows, groups, _ratio) if scored else None,
            f1_if_present=Confusion.of(np.ones_like(shown), shown).dice if scored else None,
            auc=Ranked(chances, shown).auc,
            sensitivity=counts.sensitivity,
            specificity=counts.specificity,
        )


def _ratio(sums: Plane) -> float | None:
    return sums[0] / sums[1] if sums[1] else None

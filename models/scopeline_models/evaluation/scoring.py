"""Adds up a model's scores for one class, picture by picture."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path

import numpy as np

from scopeline_calibration.arrays import Plane
from scopeline_models.datasets.case_table import CaseTable
from scopeline_models.datasets.example import HALF, Example
from scopeline_models.datasets.names import label_key
from scopeline_models.datasets.rules import DEFAULT_CLASS
from scopeline_models.evaluation.curves import Curves
from scopeline_models.evaluation.intervals import Figure
from scopeline_models.evaluation.metrics import Confusion, Ranked
from scopeline_models.evaluation.over_time import Glance, video_figures
from scopeline_models.evaluation.results import (
    METRICS,
    AsStills,
    ClassResult,
    FrameResult,
    Scores,
    VideoFigures,
)
from scopeline_models.evaluation.stretches import Moment
from scopeline_models.runtime.segmentation import Segmentation

ANY_CLASS = "any class"
NOT_GIVEN = "not given"
# By the share of the scope's field that the class covers: under 2%, under 10%, and the rest.
SIZES = {"small": 0.02, "medium": 0.1, "large": inf}


@dataclass(frozen=True)
class Target:
    """The union of some of the labels' classes, against the union of some of a model's.

    A picture counts if it is labelled for all of those classes or, if not `strict`, for any.
    """

    name: str
    labels: tuple[int, ...]
    outputs: tuple[int, ...]
    strict: bool = True

    def is_labelled_in(self, example: Example) -> bool:
        return (all if self.strict else any)(example.labelled[index] for index in self.labels)

    def truth(self, planes: Plane) -> Plane:
        return planes[list(self.labels)].max(0) > HALF


def targets(
    labels: Sequence[str], outputs: Sequence[str], *, merged: bool, union: str = DEFAULT_CLASS
) -> list[Target]:
    """Classes are matched by name, but a model of just their `union` stands against any."""
    keys, everything = list(map(label_key, outputs)), tuple(range(len(labels)))
    found = [
        Target(name, (index,), (keys.index(label_key(name)),))
        for index, name in enumerate(labels)
        if label_key(name) in keys
    ]
    if (merged and keys) or (keys == [union] and not found):
        name = ANY_CLASS if len(labels) > 1 else labels[0]
        return [Target(name, everything, tuple(range(len(keys))), strict=False)]
    if len(found) == len(labels) > 1:
        found.append(Target(ANY_CLASS, everything, tuple(t.outputs[0] for t in found)))
    return found


class Tally:
    """With `moments` the pictures are frames of videos, and `stills` tallies each taken alone."""

    def __init__(
        self, target: Target, moments: Mapping[Path, Moment], stills: "Tally | None" = None
    ) -> None:
        self.target, self._moments, self.stills = target, moments, stills
        self._sizes: dict[str, list[tuple[Example, FrameResult]]] = {size: [] for size in SIZES}
        self.scored: list[tuple[Example, FrameResult]] = []
        self._curves = Curves()

    def add(self, example: Example, planes: Plane, segmentation: Segmentation) -> None:
        if not self.target.is_labelled_in(example):
            return
        truth, outputs = self.target.truth(planes), self.target.outputs
        counts = Confusion.of(np.any([segmentation.mask(n) for n in outputs], 0), truth)
        ranked = Ranked(np.max([segmentation.probability(n) for n in outputs], 0), truth)
        self._curves.add(ranked)
        lesion = counts.both + counts.only_truth
        measured = {name: ranked if name in ("bce", "auc") else counts for name in METRICS}
        result = FrameResult(
            case=example.case,
            picture=example.image.name,
            looked=segmentation.looked,
            lesion_share=lesion / truth.size,
            outlined_share=(counts.both + counts.only_found) / truth.size,
            scores={name: getattr(of, name) for name, of in measured.items() if lesion},
        )
        self.scored.append((example, result))
        if lesion:
            share = lesion / (segmentation.field.area if segmentation.field else truth.size)
            size = next(size for size, limit in SIZES.items() if share < limit)
            self._sizes[size].append((example, result))

    def result(self, table: CaseTable, baseline: "Tally | None") -> ClassResult:
        return ClassResult(
            **vars(_scores(self.scored)),
            not_looked_at=sum(not frame.looked for _, frame in self.scored),
            dice_gain=self._gain_over(baseline) if baseline else None,
            calibration_error=self._curves.calibration_error,
            roc=self._curves.roc,
            reliability=self._curves.reliability,
            subgroups={column: self._subgroups(table, column) for column in table.subgroups},
            frames=[frame for _, frame in self.scored],
            dice_by_size={size: d for size, of in self._sizes.items() if (d := _dice(of))},
            video=self._video(),
            as_stills=self.stills._as_stills() if self.stills else None,
        )

    def _as_stills(self) -> AsStills:
        return AsStills(**vars(_scores(self.scored)), video=self._video())

    def _video(self) -> VideoFigures | None:
        stretches = defaultdict(list)
        for example, frame in self.scored if self._moments else ():
            stretch, time = self._moments[example.image]
            states = frame.scores, frame.outlined_share, frame.scores.get("dice")
            stretches[stretch].append(Glance(time, *map(bool, states)))
        return video_figures(list(stretches.values()))

    def _gain_over(self, baseline: "Tally") -> Figure | None:
        before = {example.image: frame.scores.get("dice") for example, frame in baseline.scored}
        pairs = [(before.get(e.image), frame.scores.get("dice")) for e, frame in self.scored]
        gains = [None if old is None or new is None else new - old for old, new in pairs]
        return Figure.of(gains, [example.group for example, _ in self.scored])

    def _subgroups(self, table: CaseTable, column: str) -> dict[str, Scores]:
        spellings: dict[str, str] = {}
        members = defaultdict(list)
        for example, frame in self.scored:
            value = table.cell(example.case, column) or NOT_GIVEN
            members[spellings.setdefault(label_key(value), value)].append((example, frame))
        return {value: _scores(members[value]) for value in sorted(members, key=label_key)}


def _scores(scored: Sequence[tuple[Example, FrameResult]]) -> Scores:
    groups, frames = [example.group for example, _ in scored], [frame for _, frame in scored]
    alarms = [None if frame.scores else float(frame.outlined_share > 0) for frame in frames]
    figures = {name: Figure.of([f.scores.get(name) for f in frames], groups) for name in METRICS}
    return Scores(**figures, false_alarms=Figure.of(alarms, groups))


def _dice(scored: Sequence[tuple[Example, FrameResult]]) -> Figure | None:
    return Figure.of([f.scores["dice"] for _, f in scored], [e.group for e, _ in scored])

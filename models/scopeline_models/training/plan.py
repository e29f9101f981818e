"""From a labelled set to the pictures that each run learns from, is tuned on and leaves alone."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from scopeline_models.datasets import summary
from scopeline_models.datasets.choices import Part
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.labelled import LabelledSet
from scopeline_models.datasets.names import counted, some_of
from scopeline_models.datasets.saved_split import mark_of, signature_in
from scopeline_models.datasets.signatures import signature
from scopeline_models.datasets.splits import Split, Splitting, deal, without_leaks
from scopeline_models.errors import ScopelineError
from scopeline_models.parallel import in_parallel
from scopeline_models.progress import Progress
from scopeline_models.training.crops import Crops, prepare_crops

Say = Callable[[str], None]


@dataclass(frozen=True)
class Plan:
    """`splits` index `examples`: those of `crops`, then those of a `test/` folder."""

    crops: Crops
    examples: list[Example]
    marks: list[str]
    splits: list[Split]


def make_plan(
    labels: LabelledSet,
    how: Splitting,
    side: int,
    file: Path,
    progress: Progress,
    say: Say,
    *,
    reuse: bool = False,
    each_class: bool = True,
) -> Plan:
    """Unless `each_class` must be shown in training, those that are not are only named."""
    crops = prepare_crops(labels.examples, side, file, progress, reuse=reuse)
    kept = {example.image for example in crops.examples}
    if blank := [e.image.name for e in labels.examples if e.image not in kept]:
        say(f"Left out {counted(len(blank), 'picture')} with no scope picture: {some_of(blank)}.")
    for line in summary.class_lines(labels.classes, crops.examples, crops.present):
        say(line)

    # A test folder's pictures are read only to catch copies of them.
    reserved = [e for e in labels.unlabelled if e.part is Part.TEST and not how.folds]
    marked = [(e, m) for e, m in zip(reserved, in_parallel(_mark, reserved), strict=True) if m]
    examples = crops.examples + [example for example, _ in marked]
    marks = crops.marks + [mark for _, mark in marked]
    signatures = list(map(signature_in, marks))
    splits = []
    for fold, dealt in enumerate(
        deal(crops.examples, crops.present, how, has_test=bool(marked)), 1
    ):
        dealt[Part.TEST] += range(len(crops), len(examples))
        split, remarks = without_leaks(dealt, examples, signatures, how.unit)
        title = f"Fold {fold}" if how.folds else "Split"
        for line in (*remarks, f"{title} by {how.unit}: {summary.split_line(split, examples)}"):
            say(line)
        shown = crops.present[split[Part.TRAIN]].any(0)
        if not (each_class or shown.all()):
            unseen = some_of(list(compress(labels.classes, ~shown)))
            say(f"In no training picture, so not learnt: {unseen}.")
        for number, name in enumerate(labels.classes, start=1):
            if not (shown[number - 1] if each_class else shown.any()):
                raise ScopelineError(
                    f"No training mask shows '{name}' (value {number}); check --class, or add "
                    "cases that show it."
                )
        splits.append(split)
    return Plan(crops, examples, marks, splits)


def expected_shares(labels: LabelledSet, how: Splitting) -> tuple[float, float]:
    """Of training and validation, before the pictures have been read."""
    nothing = [[False]] * len(labels.examples)
    has_test = any(example.part is Part.TEST for example in labels.unlabelled)
    splits = deal(labels.examples, np.array(nothing), how, has_test=has_test)
    training, validation = (
        sum(len(split[part]) for split in splits) / len(splits) / len(nothing)
        for part in (Part.TRAIN, Part.VAL)
    )
    return training, validation


def _mark(example: Example) -> str | None:
    try:
        picture = example.picture()
    except ScopelineError:
        return None  # It plays no part in training; `evaluate` will name it.
    field = example.field_in(picture)
    return mark_of(example.image, signature(picture, field)) if field else None

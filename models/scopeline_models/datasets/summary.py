"""A set of labels in a few lines, to be read before an hour is spent on it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from scopeline_models.datasets.choices import Part
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.labelled import LabelledSet
from scopeline_models.datasets.names import counted, some_of
from scopeline_models.datasets.splits import Split


def size_of(examples: Sequence[Example]) -> str:
    videos = {example.video for example in examples if example.video}
    patients = {example.patient for example in examples if example.patient}
    stills = sum(example.video is None for example in examples)
    counts = (len(videos), "video"), (stills, "independent still"), (len(patients), "patient")
    kinds = ", ".join(counted(count, noun) for count, noun in counts if count)
    return f"{counted(len(examples), 'picture')} ({kinds})" if examples else "none"


def set_lines(labels: LabelledSet) -> list[str]:
    """Unlike the set's own remarks, these hold no paths."""
    lines = [f"Labelled: {size_of(labels.examples)}."]
    if left := [example for example in labels.unlabelled if example.part is not Part.TEST]:
        cases = sorted({example.case for example in left})
        lines.append(
            f"Not labelled, so left out: {counted(len(left), 'picture')} of {some_of(cases)}."
        )
    return lines


def class_lines(
    classes: Sequence[str], examples: Sequence[Example], present: NDArray[np.bool_]
) -> list[str]:
    labelled, lines = np.array([example.labelled for example in examples]), []
    for name, shown, known in zip(classes, present.T, labelled.T, strict=True):
        line = f"{name}: shown in {shown.sum()}, absent from {(known & ~shown).sum()}"
        if not known.all():
            cases = sorted({examples[index].case for index in np.flatnonzero(~known).tolist()})
            line += f", not labelled in {(~known).sum()} ({some_of(cases)})"
        lines.append(f"{line}.")
    lesions = {e.video for e, shown in zip(examples, present, strict=True) if shown.any()}
    if clear := sorted({e.video for e in examples if e.video and e.video not in lesions}):
        lines.append(f"Lesion-free throughout: {some_of(clear)}.")
    return lines


def split_line(split: Split, examples: Sequence[Example]) -> str:
    sizes = (f"{part} {size_of([examples[i] for i in split[part]])}" for part in Part)
    return f"{'; '.join(sizes)}."

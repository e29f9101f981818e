"""What a model is to learn from a set's classes: outlines, frame labels or both."""

import re
from dataclasses import dataclass
from typing import Self

from scopeline_models.datasets.labelled import LabelledSet
from scopeline_models.runtime.modality import Modality
from scopeline_models.training.recipe import Recipe, Task

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@dataclass(frozen=True)
class Syllabus:
    """`outlined` are the set's `classes`, the name of their union, or none.

    `named` are the frame labels, all of the classes or none. A picture has those that it shows.
    """

    classes: tuple[str, ...]
    outlined: tuple[str, ...]
    named: tuple[str, ...]
    modality: Modality

    @classmethod
    def of(cls, labels: LabelledSet, recipe: Recipe) -> Self:
        merged = labels.outlined_as_one if recipe.merged is None else recipe.merged
        outlined = (labels.union,) if merged else labels.classes
        return cls(
            labels.classes,
            () if recipe.task is Task.CLASSIFICATION else outlined,
            () if recipe.task is Task.SEGMENTATION else labels.classes,
            labels.examples[0].modality,
        )

    @property
    def merged(self) -> bool:
        return 0 < len(self.outlined) < len(self.classes)

    @property
    def sided(self) -> bool:
        """Whether a mirror would make some class's name untrue."""
        words = _WORD.findall(" ".join(self.classes))
        return any(word.lower().startswith(("left", "right")) for word in words)

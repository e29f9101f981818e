"""All that is asked of one training."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from scopeline_models.datasets.labelled import LabelledSet
from scopeline_models.datasets.splits import Splitting
from scopeline_models.runtime.bundle import Bundle
from scopeline_models.training.publishing import Destination
from scopeline_models.training.recipe import Hardware, Recipe
from scopeline_models.training.syllabus import Syllabus


@dataclass(frozen=True, kw_only=True)
class Job:
    """`source` says in words where the labels come from. `teachers` made them, if any did."""

    labels: LabelledSet
    source: str
    out: Destination
    recipe: Recipe = field(default_factory=Recipe)
    splitting: Splitting = field(default_factory=Splitting)
    hardware: Hardware = field(default_factory=Hardware)
    teachers: Sequence[Bundle] = ()

    @property
    def syllabus(self) -> Syllabus:
        return Syllabus.of(self.labels, self.recipe)

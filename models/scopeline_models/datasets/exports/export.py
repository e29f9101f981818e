"""What every labelling tool's export comes to."""

from dataclasses import dataclass, field
from pathlib import Path

from scopeline_calibration.arrays import Size
from scopeline_models.datasets.shapes import Region

MODEL_LABELLED = "model-labelled"


@dataclass(frozen=True, slots=True)
class Shape:
    """`label` is empty if the tool recorded none. A line or a point has no `region`."""

    label: str
    region: Region | None
    is_box: bool = False


@dataclass(frozen=True, slots=True)
class Listing:
    """One picture. `names` are the paths that it may have, the likeliest first.

    `shapes` run from back to front. They are None where the tool says that nobody has looked.
    """

    names: tuple[str, ...]
    size: Size | None
    shapes: list[Shape] | None

    @property
    def name(self) -> str:
        """The plainest of `names`."""
        return min(self.names, key=lambda name: (name.lower().endswith(".json"), len(name)))


@dataclass(frozen=True, eq=False)
class Export:
    """`labels` are those that the tool offered, where it records them."""

    path: Path
    tool: str
    listings: list[Listing]
    labels: list[str] = field(default_factory=list)
    model_labelled: bool = False
    remarks: list[str] = field(default_factory=list)


def stated_size(width: object, height: object) -> Size | None:
    size = round(float(str(width or 0))), round(float(str(height or 0)))
    return size if all(size) else None

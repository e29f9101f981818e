"""A picture with what is known about it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Size
from scopeline_models.datasets.choices import Part
from scopeline_models.datasets.names import case_in, folded


class Truth(Protocol):
    def planes(self, size: Size) -> NDArray[np.uint8]:
        """`(classes, height, width)`: 255 on the class and 0 off it. A teacher's lie between."""


@dataclass(frozen=True, slots=True)
class Example:
    """`video` is None for an independent still, and `part` until the set is split.

    Where `labelled` is False for a class, its empty plane means "unknown" and not "absent".
    """

    image: Path
    video: str | None
    truth: Truth | None = None
    labelled: tuple[bool, ...] = ()
    part: Part | None = None
    patient: str | None = None

    @property
    def case(self) -> str:
        return self.video or self.image.stem

    @property
    def group(self) -> str:
        """Pictures of one group are not independent, and stay on one side of a split."""
        if self.patient:
            return f"patient {folded(self.patient)}"
        return f"video {folded(self.video)}" if self.video else f"still {self.image}"

    def planes(self, size: Size) -> NDArray[np.uint8]:
        if self.truth is None:
            return np.zeros((len(self.labelled), *size[::-1]), np.uint8)
        return self.truth.planes(size)


def video_of(image: Path, root: Path) -> str | None:
    """The case in a frame's own name, else the subfolder of `root` that it is in."""
    first, *below = image.relative_to(root).parts
    return case_in(image.stem) or (first if below else None)

"""A picture with what is known about it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Picture, Size
from scopeline_calibration.field import Field, find_field
from scopeline_calibration.view.sector import find_sector
from scopeline_models.datasets.choices import Part
from scopeline_models.datasets.images import read_image
from scopeline_models.datasets.names import case_in, folded, series_in
from scopeline_models.runtime.modality import Modality
from scopeline_models.runtime.profile import Profile

HALF = 127  # Above this, a plane of the truth shows its class.
_SHORTEST_SERIES = 3


class Truth(Protocol):
    def planes(self, size: Size) -> NDArray[np.uint8]:
        """`(classes, height, width)`: 255 on the class and 0 off it. A teacher's lie between."""


@dataclass(frozen=True, slots=True)
class Example:
    """`video` is None for an independent still, and `part` until the set is split.

    Where `labelled` is False for a class, its empty plane means "unknown" and not "absent".
    A `swapped` picture is stored with red and blue exchanged.
    """

    image: Path
    video: str | None
    truth: Truth | None = None
    labelled: tuple[bool, ...] = ()
    part: Part | None = None
    patient: str | None = None
    profile: Profile | None = None
    modality: Modality = Modality.SCOPE
    swapped: bool = False

    @property
    def case(self) -> str:
        return self.video or self.image.stem

    @property
    def group(self) -> str:
        """Pictures of one group are not independent, and stay on one side of a split."""
        if self.patient:
            return f"patient {folded(self.patient)}"
        return f"video {folded(self.video)}" if self.video else f"still {self.image}"

    def picture(self) -> Picture:
        stored = read_image(self.image)
        return cv2.cvtColor(stored, cv2.COLOR_RGB2BGR) if self.swapped else stored

    def field_in(self, picture: Picture) -> Field | None:
        return (find_sector if self.modality is Modality.ULTRASOUND else find_field)(picture)

    def planes(self, size: Size) -> NDArray[np.uint8]:
        if self.truth is None:
            return np.zeros((len(self.labelled), *size[::-1]), np.uint8)
        return self.truth.planes(size)


def videos_of(images: Sequence[Path], root: Path) -> list[str | None]:
    """The case in a frame's own name, else the subfolder of `root` that it is in.

    Loose pictures such as case01_0001 and case02_0001 are frames too, if there are two such series.
    """
    named = [case_in(i.stem) or (i.relative_to(root).parts[:-1] or [None])[0] for i in images]
    series = [None if name else series_in(i.stem) for name, i in zip(named, images, strict=True)]
    counts = Counter(filter(None, series))
    if sum(count >= _SHORTEST_SERIES for count in counts.values()) < 2:
        return named
    return [name or own for name, own in zip(named, series, strict=True)]

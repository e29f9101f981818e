"""One examination as a scan model takes it, and the names of its structures."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import SimpleITK as sitk

KIDNEY, GTV, NODES, CTV = "kidney", "gtv", "nodes", "ctv"
ORGANS = ("lung", "heart", "spinal_canal")


@dataclass(frozen=True)
class Subject:
    """`image` is the MRI, or the planning CT in HU.

    `pet` is in SUV and aligned to `image` in patient coordinates, on any grid. `structures` are
    uint8 masks of 0 and 1 on the grid of `image`.
    """

    image: sitk.Image
    pet: sitk.Image | None = None
    structures: Mapping[str, sitk.Image] = field(default_factory=dict)


@dataclass(frozen=True)
class Entry:
    """A labelled scan of a set. Scans of one `patient` never fall on two sides of a split."""

    name: str
    patient: str
    read: Callable[[], Subject]

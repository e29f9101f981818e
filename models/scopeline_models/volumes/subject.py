"""One examination as a scan model takes it, and the names of its structures."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import SimpleITK as sitk

from scopeline_models.datasets.names import folded

KIDNEY, GTV, NODES, CTV = "kidney", "gtv", "nodes", "ctv"
# What anonymisers leave in every file alike.
_NO_ONE = re.compile(r"|0+|anon(ymous|ymi[sz]ed)?|none|unknown|removed|n/?a|(patient ?)?id")


@dataclass(frozen=True)
class Subject:
    """`image` is the MRI, or the planning CT in HU.

    `pet` is in SUV and aligned to `image` in patient coordinates, on any grid. `structures` are
    uint8 masks of 0 and 1 on the grid of `image`. `warnings` come from reading them.
    """

    image: sitk.Image
    pet: sitk.Image | None = None
    structures: Mapping[str, sitk.Image] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    """A labelled scan of a set. Scans of one `patient` never fall on two sides of a split.

    `shareable` takes out of a message about it whatever could name the patient.
    """

    name: str
    patient: str
    read: Callable[[], Subject]
    shareable: Callable[[str], str] = str


def dicom_patient(ids: Iterable[str | None]) -> str | None:
    """Stands for a PatientID in files that are shared. None if there is no real one."""
    named = sorted(text for text in ids if text and not _NO_ONE.fullmatch(folded(text).strip()))
    return f"dicom-{hashlib.sha256(named[0].encode()).hexdigest()[:10]}" if named else None

"""A scan as it was read, and where in a DICOM series its slices came from."""

from dataclasses import dataclass, field

import numpy as np
import SimpleITK as sitk
from pydicom import FileDataset


@dataclass(frozen=True)
class Source:
    """The image behind one slice. `frame` counts from 1, and is None in a single-frame file."""

    header: FileDataset = field(repr=False)
    position: tuple[float, ...]
    frame: int | None = None


@dataclass(frozen=True)
class Series:
    """`sources` has one item for each slice, in the order of the image's third axis."""

    modality: str
    patient_id: str = field(repr=False)
    frame_of_reference: str
    series_uid: str
    sources: tuple[Source, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Scan:
    """`image` is 3D and scalar, on the input's own grid: HU for CT, SUV for a DICOM PET."""

    image: sitk.Image = field(repr=False)
    name: str
    series: Series | None = None
    warnings: tuple[str, ...] = ()


def index_to_patient(image: sitk.Image) -> np.ndarray:
    """Its columns are one step along each axis, in mm."""
    return np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()


def without_fourth_axis(image: sitk.Image) -> sitk.Image:
    return image[:, :, :, 0] if image.GetDimension() == 4 else image

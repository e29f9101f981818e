"""Opens one DICOM file: its header, or its stored pixel values."""

import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom import Dataset, FileDataset, uid
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.filereader import read_partial
from pydicom.multival import MultiValue
from pydicom.tag import Tag

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.itk_messages import itk_silenced
from scopeline_models.volumes.volume_checks import DamagedError

# pydicom has no error of its own for most kinds of damage.
_DAMAGE = (
    AttributeError,
    BytesLengthException,
    EOFError,
    InvalidDicomError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    struct.error,
    zlib.error,
)
_BULK = {Tag("ROIContourSequence"), Tag("FloatPixelData"), Tag("PixelData")}
# pydicom's decoders for these are further packages, and SimpleITK has them built in.
_LEFT_TO_ITK = (uid.JPEGLossless, uid.JPEGLosslessSV1, uid.JPEGExtended12Bit)
# What a script may leave out.
_USUAL = {"SamplesPerPixel": 1, "PhotometricInterpretation": "MONOCHROME2"}
_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    """Names `path` in any failure. pydicom parses a value when it is first used."""
    try:
        # Its complaints about values quote them, and they may be a patient's.
        with warnings.catch_warnings(action="ignore"):
            yield
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.filename:
            raise
        raise DamagedError(path) from None


def is_dicom(path: Path) -> bool:
    """Going by content. Planning systems often leave out the preamble."""
    with path.open("rb") as file:
        start = file.read(132)
    return start[128:] == b"DICM" or (start[:2] in _FIRST_GROUPS and start[3:4] == b"\x00")


def read_header(path: Path) -> FileDataset:
    """Everything before the pixels or the contours."""
    with parsing(path), path.open("rb") as file:
        return read_partial(file, lambda tag, *_: tag in _BULK, force=True)


def text(data: Dataset, keyword: str) -> str:
    return str(data.get(keyword) or "").strip()


def values(data: Dataset, keyword: str) -> list[Any]:
    """Of an attribute that may be absent, empty, single or multiple."""
    value = data.get(keyword)
    if value is None or value == "":
        return []
    return list(value) if isinstance(value, MultiValue | list) else [value]


def number(data: Dataset, keyword: str, default: float) -> float:
    found = values(data, keyword)
    return float(found[0]) if found else default


def first_item(data: Dataset, keyword: str) -> Dataset:
    """Of a sequence; an empty one if there is none."""
    return (data.get(keyword) or [Dataset()])[0]


def stored_values(path: Path) -> np.ndarray:
    """`(frames, rows, columns)`, before any rescaling."""
    with parsing(path):
        data = pydicom.dcmread(path, force=True)
        if "TransferSyntaxUID" not in data.file_meta:
            implicit, _ = data.original_encoding
            data.file_meta.TransferSyntaxUID = (
                uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
            )
        for keyword, usual in (_USUAL | {"BitsStored": data.BitsAllocated}).items():
            data.setdefault(keyword, usual)
        syntax = data.file_meta.TransferSyntaxUID
        if syntax in _LEFT_TO_ITK:
            pixels = _decoded_by_itk(data)
        elif _has_decoder(syntax):
            pixels = data.pixel_array
        else:
            raise ScopelineError(
                f"{path} is compressed as {syntax.name}, which cannot be read; "
                "export the series uncompressed."
            )
        return pixels.reshape(-1, data.Rows, data.Columns)


def _has_decoder(syntax: uid.UID) -> bool:
    try:
        return pydicom.pixels.get_decoder(syntax).is_available
    except NotImplementedError:
        return False


def _decoded_by_itk(data: Dataset) -> np.ndarray:
    """From a copy of the pixels alone, since ITK would rescale all frames as the first."""
    bare = Dataset()
    for element in data.group_dataset(0x0028):
        if element.tag.element <= Tag("PixelRepresentation").element:
            bare.add(element)
    bare.add(data["PixelData"])
    bare.PhotometricInterpretation = "MONOCHROME2"
    bare.SOPClassUID = uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage
    bare.SOPInstanceUID = uid.generate_uid()
    bare.file_meta = pydicom.dataset.FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = data.file_meta.TransferSyntaxUID
    with TemporaryDirectory() as folder, itk_silenced():
        copy = Path(folder, "pixels.dcm")
        bare.save_as(copy, enforce_file_format=True)
        return sitk.GetArrayFromImage(sitk.ReadImage(copy, imageIO="GDCMImageIO"))

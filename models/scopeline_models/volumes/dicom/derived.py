"""What a structure set and a segmentation have in common: their source, and their caution."""

import unicodedata
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import SimpleITK as sitk
from pydicom import Dataset
from pydicom.valuerep import format_number_as_ds

from scopeline_models.datasets.names import label_key
from scopeline_models.errors import ScopelineError, one_line
from scopeline_models.volumes.dicom.files import parsing, text
from scopeline_models.volumes.scan import Scan, Series
from scopeline_models.volumes.subject import CTV, GTV, NODES

MAKER = "Scopeline"
CAUTION = "Machine-made, unapproved, research use only"
UTF_8 = "ISO_IR 192"
_LONGEST_NAME = 64
# The standard wants these present even where they are unknown.
_ALWAYS = (
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex"),
    *("StudyInstanceUID", "StudyDate", "StudyTime", "StudyID"),
    *("AccessionNumber", "ReferringPhysicianName"),
    *("FrameOfReferenceUID", "PositionReferenceIndicator"),
)
_REFERENCES = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "FrameOfReferenceUID")
_IF_STATED = ("IssuerOfPatientID", "StudyDescription")


@dataclass(frozen=True)
class Kind:
    """`role` is an RT ROI Interpreted Type, and `code` a SNOMED CT concept."""

    role: str
    code: str
    meaning: str
    colour: tuple[int, int, int]


_KINDS = {
    GTV: Kind("GTV", "228791009", "Gross tumor volume", (213, 94, 0)),
    NODES: Kind("GTV", "59441001", "Lymph node", (230, 159, 0)),
    CTV: Kind("CTV", "228792002", "Clinical target volume", (86, 180, 233)),
    "lung": Kind("ORGAN", "39607008", "Lung", (0, 158, 115)),
    "heart": Kind("ORGAN", "80891009", "Heart", (204, 121, 167)),
    "spinal canal": Kind("ORGAN", "61853006", "Spinal canal", (240, 228, 66)),
    "kidney": Kind("ORGAN", "64033007", "Kidney", (0, 114, 178)),
}
_UNKNOWN = Kind("", "85756007", "Tissue", (200, 200, 200))


def kind_of(name: str) -> Kind:
    words = f" {label_key(name)} "
    return next((kind for key, kind in _KINDS.items() if f" {key} " in words), _UNKNOWN)


def software_version() -> str:
    return version("scopeline")


def long_string(name: str) -> str:
    """As DICOM's LO allows: one line, no backslash, and 64 bytes for readers that count those."""
    plain = unicodedata.normalize("NFC", one_line(name)).replace("\\", "/")
    return plain.encode()[:_LONGEST_NAME].decode(errors="ignore").strip() or "unnamed"


def decimals(numbers: Iterable[float]) -> list[str]:
    return [format_number_as_ds(float(number)) for number in numbers]


def item(**fields: object) -> Dataset:
    data = Dataset()
    for keyword, value in fields.items():
        setattr(data, keyword, value)
    return data


def source_series(scan: Scan, masks: Mapping[str, sitk.Image], what: str) -> Series:
    """The series that `what` would refer to, once it is clear that it can."""
    if not (series := scan.series):
        raise ScopelineError(
            f"{what} must refer to DICOM images, and {scan.name} has none; give the DICOM series."
        )
    for source in series.sources:
        with parsing(Path(str(source.header.filename))):
            # Parsed now, so that damage is laid to its file.
            stated = {key: source.header.get(key) for key in (*_ALWAYS, *_IF_STATED, *_REFERENCES)}
        for keyword in _REFERENCES:
            if not (stated[keyword] and isinstance(stated[keyword], str)):
                raise ScopelineError(
                    f"{what} cannot refer to {scan.name}, which has no {keyword}; "
                    "anonymise it with a tool that replaces identifiers instead of removing them."
                )
    if not masks or not all(scan.image.IsSameImageGeometryAs(mask) for mask in masks.values()):
        raise ValueError("Expected at least one mask, and all on the scan's grid.")
    if len(set(map(long_string, masks))) < len(masks):
        raise ScopelineError(
            f"{what} needs names that differ in their first {_LONGEST_NAME} bytes; shorten them."
        )
    return series


def patient_and_study(source: Dataset) -> Dataset:
    data = item(SpecificCharacterSet=UTF_8, **dict.fromkeys(_ALWAYS, ""))
    for keyword in (*_ALWAYS, *_IF_STATED):
        if keyword in source:
            data.add(deepcopy(source[keyword]))
    # A name keeps the bytes of its old character set unless it is made anew.
    for keyword in ("PatientName", "ReferringPhysicianName"):
        setattr(data, keyword, text(source, keyword))
    return data

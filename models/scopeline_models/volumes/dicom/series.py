"""Sorts DICOM files into series by their headers, and reads a series as a scan."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from os.path import commonpath
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from pydicom import Dataset, FileDataset, uid

from scopeline_models.datasets.names import counted, some_of
from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.dicom.files import (
    first_item,
    is_dicom,
    number,
    parsing,
    read_header,
    stored_values,
    text,
    values,
)
from scopeline_models.volumes.dicom.slices import Slice, Stack, slices_in, stacked
from scopeline_models.volumes.dicom.suv import suv_factors
from scopeline_models.volumes.scan import Scan, Series
from scopeline_models.volumes.scan_paths import scan_name, visible_files
from scopeline_models.volumes.volume_checks import DamagedError, check_size

RTSTRUCT = "RTSTRUCT"
_MODALITIES: dict[str, str] = {
    uid.CTImageStorage: "CT",
    uid.EnhancedCTImageStorage: "CT",
    uid.LegacyConvertedEnhancedCTImageStorage: "CT",
    uid.MRImageStorage: "MR",
    uid.EnhancedMRImageStorage: "MR",
    uid.LegacyConvertedEnhancedMRImageStorage: "MR",
    uid.PositronEmissionTomographyImageStorage: "PT",
    uid.EnhancedPETImageStorage: "PT",
    uid.LegacyConvertedEnhancedPETImageStorage: "PT",
    uid.RTStructureSetStorage: RTSTRUCT,
}
_SUFFIXES = (".dcm", ".ima")
_NOT_SLICES = {"LOCALIZER", "PROJECTION IMAGE"}
_LONGEST_LOCALISER = 45
_Groups = defaultdict[tuple[str, str, str], list[Slice]]


@dataclass(frozen=True)
class SeriesFiles:
    """A CT, MR or PT series, or one RTSTRUCT file. `header` is that of its first file."""

    modality: str
    patient_id: str = field(repr=False)
    frame_of_reference: str
    series_uid: str
    files: tuple[Path, ...] = field(repr=False)
    header: Dataset = field(repr=False, compare=False)
    referenced_series_uid: str = ""
    slices: tuple[Slice, ...] = field(default=(), repr=False, compare=False)
    warnings: tuple[str, ...] = ()

    @property
    def place(self) -> Path:
        """Its only file, or the folder that holds all its files."""
        return Path(commonpath(self.files))

    @property
    def summary(self) -> str:
        return f"{self.modality} of {counted(len(self.slices), 'slice')} with {self.files[0].name}"


def survey(folder: Path) -> list[SeriesFiles]:
    """What lies at or below `folder`, leaving out localisers and all other kinds of file."""
    return series_among(visible_files(folder))


def series_among(files: Iterable[Path], *, headers: bool = True) -> list[SeriesFiles]:
    """Without `headers`, which for a large batch take gigabytes, images cannot be read."""
    structure_sets, damaged = [], []
    proper, makeshift = _Groups(list), _Groups(list)
    for path in files:
        if path.suffix.lower() not in _SUFFIXES and not is_dicom(path):
            continue
        try:
            header = read_header(path)
            with parsing(path):
                standard = _MODALITIES.get(text(header, "SOPClassUID"))
                modality = standard or _stated_modality(header)
                if modality == RTSTRUCT:
                    structure_sets.append(_structure_set(path, header))
                elif modality and _NOT_SLICES.isdisjoint(values(header, "ImageType")):
                    key = modality, text(header, "PatientID"), text(header, "SeriesInstanceUID")
                    (proper if standard else makeshift)[key] += slices_in(path, header)
                    if not headers:
                        header.clear()
                elif not modality and _is_cut_early(path, header):
                    damaged.append(path)
        except DamagedError:
            damaged.append(path)
    images = (
        _series(key, stack, damaged)
        for key, slices in (proper or makeshift).items()
        for stack in _parted(_without_copies(slices), series_uid=key[2])
    )
    return [*filter(None, images), *structure_sets]


def _stated_modality(header: Dataset) -> str:
    """Of a slice that a script wrote, with its place in the patient but not a scanner's class."""
    kind = uid.UID(text(header, "SOPClassUID"))
    is_unclassed = not kind.keyword or kind == uid.SecondaryCaptureImageStorage
    modality = text(header, "Modality")
    is_slice = is_unclassed and "ImagePositionPatient" in header and modality in ("CT", "MR", "PT")
    return modality if is_slice else ""


def _parted(slices: list[Slice], series_uid: str) -> Iterable[list[Slice]]:
    """By folder if a place repeats, since scripts and anonymisers give many series one UID."""
    places = {(each.source.position, each.orientation) for each in slices}
    if series_uid and len(places) == len(slices):
        return [slices]
    by_folder = defaultdict[Path, list[Slice]](list)
    for each in slices:
        by_folder[each.path.parent].append(each)
    return by_folder.values()


def _is_cut_early(path: Path, header: FileDataset) -> bool:
    """Every object has a series, except a DICOMDIR."""
    is_meant_as_dicom = header.preamble or path.suffix.lower() in _SUFFIXES
    return bool(is_meant_as_dicom) and not ("SeriesInstanceUID" in header or "FileSetID" in header)


def referenced_series_uid(structure_set: Dataset) -> str:
    frame = first_item(structure_set, "ReferencedFrameOfReferenceSequence")
    study = first_item(frame, "RTReferencedStudySequence")
    return text(first_item(study, "RTReferencedSeriesSequence"), "SeriesInstanceUID")


def _structure_set(path: Path, header: Dataset) -> SeriesFiles:
    frame = first_item(header, "ReferencedFrameOfReferenceSequence")
    first_roi = first_item(header, "StructureSetROISequence")
    return SeriesFiles(
        RTSTRUCT,
        text(header, "PatientID"),
        text(first_roi, "ReferencedFrameOfReferenceUID") or text(frame, "FrameOfReferenceUID"),
        text(header, "SeriesInstanceUID"),
        (path,),
        header,
        referenced_series_uid(header),
    )


def _series(key: tuple[str, ...], slices: list[Slice], damaged: list[Path]) -> SeriesFiles | None:
    """None for what is no stack: a single picture, or an MR localiser's few in three planes."""
    modality, patient_id, series_uid = key
    parallel = [each for each in slices if each.is_parallel_to(slices[len(slices) // 2])]
    notes = []
    if len(parallel) == len(slices) - 1 > 2:
        notes.append("One picture in another orientation, probably a localiser, was left out.")
        slices = parallel
    elif len(slices) <= _LONGEST_LOCALISER and _has_three_planes(slices):
        return None
    if len(slices) < 2:
        return None
    files = tuple(dict.fromkeys(each.path for each in slices))
    folders = {file.parent for file in files}
    if beside := [path.name for path in damaged if path.parent in folders]:
        notes.append(f"Damaged files were left out, and may be end slices: {some_of(beside)}.")
    return SeriesFiles(
        modality,
        patient_id,
        slices[0].frame_of_reference,
        series_uid,
        files,
        slices[0].source.header,
        slices=tuple(slices),
        warnings=tuple(notes),
    )


def _without_copies(slices: Sequence[Slice]) -> list[Slice]:
    unique: dict[object, Slice] = {}
    for each in slices:
        unique.setdefault(
            (each.instance or each.path, each.source.frame, each.source.position), each
        )
    return list(unique.values())


def _has_three_planes(slices: Sequence[Slice]) -> bool:
    return len({tuple(np.round(each.orientation, 1)) for each in slices}) >= 3


def read_series(series: SeriesFiles) -> Scan:
    what = f"The {series.modality} series in {series.place}"
    check_size((*series.slices[0].size, len(series.slices)), what)
    with parsing(series.files[0]):
        _check_is_grey_slices(series.header, what)
    with parsing(series.place):
        stack = stacked(series.slices, what)
    sources = tuple(each.source for each in stack.slices)
    factors = [1.0] * len(sources)
    if series.modality == "PT":
        with parsing(series.files[0]):
            factors = suv_factors([source.header for source in sources], what)
    image = sitk.GetImageFromArray(_voxels(stack, factors))
    image.SetOrigin(stack.slices[0].source.position)
    image.SetSpacing(stack.spacing)
    image.SetDirection(stack.direction.ravel().tolist())
    identity = Series(
        series.modality, series.patient_id, series.frame_of_reference, series.series_uid, sources
    )
    return Scan(image, scan_name(series.place), identity, series.warnings)


def _check_is_grey_slices(header: Dataset, what: str) -> None:
    if number(header, "SamplesPerPixel", 1) > 1 or "COLOR" in text(
        header, "PhotometricInterpretation"
    ):
        raise ScopelineError(f"{what} is in colour; give the scanner's own grey series.")
    if "MOSAIC" in values(header, "ImageType"):
        raise ScopelineError(f"{what} is a mosaic; convert it to NIfTI, as dcm2niix does.")


def _voxels(stack: Stack, factors: Sequence[float]) -> np.ndarray:
    by_file = defaultdict(list)
    for index, each in enumerate(stack.slices):
        by_file[each.path].append((index, each))
    voxels = np.empty((len(stack.slices), *stack.slices[0].size[::-1]), np.float32)
    for path, members in by_file.items():
        frames = stored_values(path)
        with parsing(path):
            for index, each in members:
                stored = frames[(each.source.frame or 1) - 1]
                voxels[index] = (stored * each.slope + each.intercept) * factors[index]
                if not np.isfinite(voxels[index]).all():
                    raise DamagedError(path)
    return voxels

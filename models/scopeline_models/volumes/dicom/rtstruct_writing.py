"""Writes masks as a DICOM RT Structure Set."""

import warnings
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path

import SimpleITK as sitk
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

from scopeline_models.volumes.dicom.contours import outlines
from scopeline_models.volumes.dicom.derived import (
    CAUTION,
    MAKER,
    item,
    kind_of,
    long_string,
    patient_and_study,
    software_version,
    source_series,
)
from scopeline_models.volumes.scan import Scan, Series, Source, index_to_patient
from scopeline_models.volumes.whole_file import written_whole

# Retired, but what planning systems expect as the class of a study.
_DETACHED_STUDY = "1.2.840.10008.3.1.2.3.1"


def write_rtstruct(path: Path, scan: Scan, masks: Mapping[str, sitk.Image], model: str) -> None:
    """Marked as automatic and unapproved. An empty mask becomes a ROI without contours."""
    with warnings.catch_warnings(action="ignore"):  # about the source's values, which are kept
        series = source_series(scan, masks, "An RTSTRUCT")
        data = _without_rois(series)
        for number, (name, mask) in enumerate(masks.items(), 1):
            _add_roi(data, number, name, list(_contours(mask, series)), model)
        with written_whole(path) as partial:
            data.save_as(partial, enforce_file_format=True)


def _without_rois(series: Series) -> Dataset:
    data, now = patient_and_study(series.sources[0].header), datetime.now()
    data.file_meta = FileMetaDataset()
    # With explicit VRs, a contour's length would have to fit 16 bits.
    data.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    data.SOPClassUID, data.Modality = uid.RTStructureSetStorage, "RTSTRUCT"
    data.SOPInstanceUID = uid.generate_uid(prefix=None)
    data.SeriesInstanceUID = uid.generate_uid(prefix=None)
    data.SeriesNumber, data.InstanceNumber, data.OperatorsName = 901, 1, ""
    data.Manufacturer = data.ManufacturerModelName = MAKER
    data.SoftwareVersions = software_version()
    data.InstanceCreationDate = data.StructureSetDate = f"{now:%Y%m%d}"
    data.InstanceCreationTime = data.StructureSetTime = f"{now:%H%M%S}"
    data.StructureSetLabel, data.ApprovalStatus = "RESEARCH ONLY", "UNAPPROVED"
    data.StructureSetName = data.StructureSetDescription = data.SeriesDescription = CAUTION
    images = item(
        SeriesInstanceUID=series.series_uid,
        ContourImageSequence=list(map(_reference, series.sources)),
    )
    study = item(
        ReferencedSOPClassUID=_DETACHED_STUDY,
        ReferencedSOPInstanceUID=data.StudyInstanceUID,
        RTReferencedSeriesSequence=[images],
    )
    data.ReferencedFrameOfReferenceSequence = [
        item(FrameOfReferenceUID=series.frame_of_reference, RTReferencedStudySequence=[study])
    ]
    data.StructureSetROISequence = []
    data.ROIContourSequence = []
    data.RTROIObservationsSequence = []
    return data


def _add_roi(data: Dataset, number: int, name: str, contours: list[Dataset], model: str) -> None:
    kind = kind_of(name)
    data.StructureSetROISequence.append(
        item(
            ROINumber=number,
            ReferencedFrameOfReferenceUID=data.FrameOfReferenceUID,
            ROIName=long_string(name),
            ROIDescription=CAUTION,
            ROIGenerationAlgorithm="AUTOMATIC",
            ROIGenerationDescription=long_string(model),
        )
    )
    drawn = item(ReferencedROINumber=number, ROIDisplayColor=list(kind.colour))
    if contours:
        drawn.ContourSequence = contours
    data.ROIContourSequence.append(drawn)
    data.RTROIObservationsSequence.append(
        item(
            ObservationNumber=number,
            ReferencedROINumber=number,
            RTROIInterpretedType=kind.role,
            ROIInterpreter="",
        )
    )


def _reference(source: Source) -> Dataset:
    reference = item(
        ReferencedSOPClassUID=source.header.SOPClassUID,
        ReferencedSOPInstanceUID=source.header.SOPInstanceUID,
    )
    if source.frame:
        reference.ReferencedFrameNumber = source.frame
    return reference


def _contours(mask: sitk.Image, series: Series) -> Iterator[Dataset]:
    in_plane = index_to_patient(mask)[:, :2]
    for plane, source in zip(sitk.GetArrayViewFromImage(mask), series.sources, strict=True):
        image = _reference(source)
        for outline in outlines(plane) if plane.any() else ():
            # From the image's own position: planning systems drop a contour that is off its slice.
            points = outline @ in_plane.T + source.position
            contour = item(
                ContourImageSequence=[image],
                ContourGeometricType="CLOSED_PLANAR",
                NumberOfContourPoints=len(points),
            )
            # As bytes, since pydicom is slow at decimals. The file's VRs are implicit.
            stored = "\\".join(map(str, points.round(4).ravel().tolist())).encode()
            contour.add_new("ContourData", "OB", stored + b" " * (len(stored) % 2))
            yield contour

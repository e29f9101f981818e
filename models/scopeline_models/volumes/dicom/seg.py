"""Writes masks as a DICOM Segmentation."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import highdicom as hd
import numpy as np
import SimpleITK as sitk
from pydicom import Dataset, uid
from pydicom.sr.coding import Code

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.dicom.derived import (
    CAUTION,
    MAKER,
    UTF_8,
    decimals,
    item,
    kind_of,
    long_string,
    patient_and_study,
    software_version,
    source_series,
)
from scopeline_models.volumes.scan import Scan, Source
from scopeline_models.volumes.whole_file import written_whole

_FAMILY = Code("123110", "DCM", "Artificial Intelligence")
_TARGET = Code("130041", "DCM", "RT Target")
_CATEGORIES = {
    "GTV": _TARGET,
    "CTV": _TARGET,
    "ORGAN": Code("91723000", "SCT", "Anatomical Structure"),
    "": Code("85756007", "SCT", "Tissue"),
}
_OF_THE_SERIES = (
    *("SOPClassUID", "Modality", "Rows", "Columns"),
    *("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID"),
    *("LossyImageCompression", "LossyImageCompressionRatio", "LossyImageCompressionMethod"),
)


def write_seg(path: Path, scan: Scan, masks: Mapping[str, sitk.Image], model: str) -> None:
    """Binary segments, which may overlap, marked as automatic and for research."""
    with warnings.catch_warnings(action="ignore"):  # about the source's values, which are kept
        sources = source_series(scan, masks, "A DICOM SEG").sources
        if sources[0].frame and any(each.header is not sources[0].header for each in sources):
            raise ScopelineError(
                f"A DICOM SEG cannot refer to {scan.name}, which is several multi-frame files; "
                "export it as one, or with a file for each slice."
            )
        voxels = np.stack([sitk.GetArrayViewFromImage(m) != 0 for m in masks.values()], axis=-1)
        seg = hd.seg.Segmentation(
            _source_images(sources, scan.image),
            voxels,
            hd.seg.SegmentationTypeValues.BINARY,
            [_description(number, name, model) for number, name in enumerate(masks, 1)],
            series_instance_uid=uid.generate_uid(prefix=None),
            series_number=902,
            sop_instance_uid=uid.generate_uid(prefix=None),
            instance_number=1,
            manufacturer=MAKER,
            manufacturer_model_name=MAKER,
            software_versions=software_version(),
            device_serial_number="0",
            omit_empty_frames=bool(voxels.any()),
            content_label="UNAPPROVED",
            content_description=CAUTION,
            series_description=CAUTION,
            content_qualification="RESEARCH",
            specific_character_set=UTF_8,
        )
        if sources[0].frame:
            _renumber_frames(seg, sources, scan.image)
        # highdicom refuses some of what anonymisers leave, such as a date of "00000000".
        seg.update(patient_and_study(sources[0].header))
        with written_whole(path) as partial:
            seg.save_as(partial, enforce_file_format=True)


def _description(number: int, name: str, model: str) -> hd.seg.SegmentDescription:
    kind = kind_of(name)
    return hd.seg.SegmentDescription(
        number,
        long_string(name),
        _CATEGORIES[kind.role],
        Code(kind.code, "SCT", kind.meaning),
        hd.seg.SegmentAlgorithmTypeValues.AUTOMATIC,
        hd.AlgorithmIdentificationSequence(long_string(model), _FAMILY, software_version()),
        display_color=hd.color.CIELabColor.from_rgb(*kind.colour),
    )


def _source_images(sources: Sequence[Source], image: sitk.Image) -> list[Dataset]:
    """Headers cut down to what a reference needs, with the geometry that was measured."""
    step = decimals(image.GetSpacing())
    measures = item(PixelSpacing=step[1::-1], SliceThickness=step[2], SpacingBetweenSlices=step[2])
    cosines = np.reshape(image.GetDirection(), (3, 3)).T[:2].ravel()
    orientation = item(ImageOrientationPatient=decimals(cosines))
    positions = [item(ImagePositionPatient=decimals(source.position)) for source in sources]
    if not sources[0].frame:
        return [
            _cut_down(sources[0].header, source, measures, orientation, position)
            for source, position in zip(sources, positions, strict=True)
        ]
    shared = item(PixelMeasuresSequence=[measures], PlaneOrientationSequence=[orientation])
    frames = item(
        NumberOfFrames=len(sources),
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[item(PlanePositionSequence=[at]) for at in positions],
    )
    return [_cut_down(sources[0].header, sources[0], frames)]


def _cut_down(first: Dataset, source: Source, *additions: Dataset) -> Dataset:
    data = item(SOPInstanceUID=source.header.SOPInstanceUID)
    for keyword in filter(first.__contains__, _OF_THE_SERIES):
        data.add(first[keyword])
    for addition in additions:
        data.update(addition)
    return data


def _renumber_frames(seg: Dataset, sources: Sequence[Source], image: sitk.Image) -> None:
    """From the order of the slices to that of the frames in their file."""
    for groups in seg.PerFrameFunctionalGroupsSequence:
        position = groups.PlanePositionSequence[0].ImagePositionPatient
        index = image.TransformPhysicalPointToIndex(position)[2]
        reference = groups.DerivationImageSequence[0].SourceImageSequence[0]
        reference.ReferencedFrameNumber = sources[index].frame

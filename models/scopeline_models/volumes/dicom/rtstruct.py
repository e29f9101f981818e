"""Reads the ROIs of a DICOM RT Structure Set as masks on a scan's grid."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.dicom.contours import filled
from scopeline_models.volumes.dicom.files import is_dicom, parsing, text
from scopeline_models.volumes.dicom.rtstruct_writing import write_rtstruct
from scopeline_models.volumes.dicom.series import referenced_series_uid
from scopeline_models.volumes.grids import like
from scopeline_models.volumes.scan import Scan, index_to_patient
from scopeline_models.volumes.volume_checks import DamagedError

__all__ = ["read_rtstruct", "roi_names", "write_rtstruct"]

_CLOSED = ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR")
_SAME_PLANE_MM, _THICKEST_SLICE_MM = 0.1, 10
_MOST_TILT = 0.5
"""In slices, across one contour."""


@dataclass(frozen=True)
class _Roi:
    name: str
    frame_of_reference: str
    contours: Sequence[Dataset]


def roi_names(path: Path) -> list[str]:
    """Of those with a volume: points, lines and ROIs that were never drawn are left out."""
    with parsing(path):
        return list(dict.fromkeys(roi.name for roi in _rois(_opened(path))))


def read_rtstruct(
    path: Path, scan: Scan, wanted: Callable[[str], bool] = lambda name: True
) -> dict[str, sitk.Image]:
    """Masks of 0 and 1 for the `wanted` of `roi_names`. ROIs of one name are united.

    A voxel is in a ROI if its centre is inside an odd number of the contours of its slice.
    """
    with parsing(path):
        data = _opened(path)
        rois = [roi for roi in _rois(data) if wanted(roi.name)]
        _check_belongs(data, rois, scan, path)
        is_its_own = scan.series and scan.series.series_uid == referenced_series_uid(data)
        drawn = [_as_indices(roi, scan.image) for roi in rois]
    if not rois:
        return {}
    axis = _axis_across([contour for contours in drawn for contour in contours], scan, path)
    planes = [_by_plane(contours, axis, scan.image.GetSpacing()[axis]) for contours in drawn]
    if is_its_own:
        _check_within(rois, planes, scan.image.GetSize()[axis], scan, path)
    thickness = 1 if is_its_own else _thickness(planes, scan.image.GetSpacing()[axis])
    masks: dict[str, sitk.Image] = {}
    for roi, its_planes in zip(rois, planes, strict=True):
        mask = _mask(its_planes, axis, thickness, scan.image)
        masks[roi.name] = masks[roi.name] | mask if roi.name in masks else mask
    if not is_its_own and not any(sitk.GetArrayViewFromImage(m).any() for m in masks.values()):
        raise ScopelineError(f"{path} lies outside {scan.name}; give the scan it was drawn on.")
    return masks


def _opened(path: Path) -> Dataset:
    data = pydicom.dcmread(path, force=True) if is_dicom(path) else Dataset()
    if text(data, "SOPClassUID") != uid.RTStructureSetStorage:
        raise ScopelineError(f"{path} is not an RTSTRUCT; give a DICOM RT Structure Set.")
    last = data.get_item(max(data.keys()))
    # pydicom hands over whatever part of a value is there.
    is_cut = isinstance(last, RawDataElement) and len(last.value or b"") < last.length
    if is_cut or "ROIContourSequence" not in data:
        raise DamagedError(path)
    return data


def _rois(data: Dataset) -> list[_Roi]:
    closed: dict[int, list[Dataset]] = defaultdict(list)
    for drawn in data.ROIContourSequence:
        contours = drawn.get("ContourSequence") or ()
        closed[drawn.ReferencedROINumber] += [
            each for each in contours if text(each, "ContourGeometricType") in _CLOSED
        ]
    return [
        _Roi(
            text(roi, "ROIName") or f"ROI {roi.ROINumber}",
            text(roi, "ReferencedFrameOfReferenceUID"),
            closed[roi.ROINumber],
        )
        for roi in data.StructureSetROISequence
        if closed[roi.ROINumber]
    ]


def _check_belongs(data: Dataset, rois: Sequence[_Roi], scan: Scan, path: Path) -> None:
    def differ(ours: str, theirs: str) -> bool:
        return bool(ours and theirs) and ours != theirs

    if not (series := scan.series):
        return
    remedy = "give the structure set that was drawn on this scan"
    if differ(text(data, "PatientID"), series.patient_id):
        raise ScopelineError(f"{path} is of another patient than {scan.name}; {remedy}.")
    if any(differ(roi.frame_of_reference, series.frame_of_reference) for roi in rois):
        raise ScopelineError(f"{path} is in another frame of reference than {scan.name}; {remedy}.")


def _as_indices(roi: _Roi, image: sitk.Image) -> list[np.ndarray]:
    # Split here, as pydicom is slow at it and gives up on a contour over 64 kB.
    stored = (contour.get_item("ContourData").value for contour in roi.contours)
    to_index = np.linalg.inv(index_to_patient(image)).T
    # A contour that is there twice would cancel itself.
    points = [
        np.array(each.rstrip(b"\0").split(b"\\"), float) for each in dict.fromkeys(stored) if each
    ]
    if not all(np.isfinite(each).all() for each in points):
        raise ValueError("A contour has a point that is not a number.")
    return [(each.reshape(-1, 3) - image.GetOrigin()) @ to_index for each in points]


def _axis_across(contours: Sequence[np.ndarray], scan: Scan, path: Path) -> int:
    """The third axis, unless the scan was saved in another axis order."""
    extents = np.max([np.zeros(3), *(np.ptp(contour, axis=0) for contour in contours)], axis=0)
    axis = 2 - int(extents[::-1].argmin())
    if extents[axis] > _MOST_TILT:
        raise ScopelineError(
            f"{path} has contours at an angle to the slices of {scan.name}; "
            "give the scan it was drawn on."
        )
    return axis


type _Planes = dict[float, list[np.ndarray]]


def _by_plane(contours: Sequence[np.ndarray], axis: int, step_mm: float) -> _Planes:
    planes: _Planes = defaultdict(list)
    plane = -np.inf
    for contour in sorted(contours, key=lambda contour: contour[:, axis].mean()):
        if (height := contour[:, axis].mean()) - plane > _SAME_PLANE_MM / step_mm:
            plane = height
        planes[plane].append(np.delete(contour, axis, axis=1))
    return planes


def _check_within(
    rois: Sequence[_Roi], planes: Sequence[_Planes], slices: int, scan: Scan, path: Path
) -> None:
    for roi, heights in zip(rois, planes, strict=True):
        if not all(-0.51 < height < slices - 0.49 for height in heights):
            raise ScopelineError(
                f"{roi.name} in {path} runs past the last slice of {scan.name}, "
                "which is missing slices at one end; copy the whole series again."
            )


def _thickness(planes: Sequence[_Planes], step_mm: float) -> float:
    """Of the slices that were drawn on, in slices of this scan, which may be resampled."""
    gaps = np.concatenate([np.diff(list(heights)) for heights in planes])
    gaps = gaps[gaps * step_mm <= _THICKEST_SLICE_MM]
    return float(np.quantile(gaps, 0.5, method="lower")) if len(gaps) else 1


def _mask(planes: _Planes, axis: int, thickness: float, image: sitk.Image) -> sitk.Image:
    """Each slice takes the nearest plane of contours, if that plane's thickness reaches it."""
    voxels = np.zeros(image.GetSize()[::-1], np.uint8)
    slices = np.moveaxis(voxels, 2 - axis, 0)
    heights = np.array(list(planes))
    reach = thickness / 2
    for index in range(len(slices) if planes else 0):
        nearest = heights[np.abs(heights - index).argmin()]
        below, above = heights[heights <= index][-1:], heights[heights > index][:1]
        # Slightly uneven planes must leave no empty slice between them.
        is_between = (above - below < 1.2 * thickness).any()
        if is_between or -reach <= index - nearest < reach:
            slices[index] = filled(planes[nearest], slices.shape[1:])
    return like(voxels, image)

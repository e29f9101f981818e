"""The slices in a DICOM file, and the one grid on which a series of them lies."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydicom import Dataset, FileDataset

from scopeline_models.datasets.names import counted
from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.dicom.files import first_item, number, text, values
from scopeline_models.volumes.scan import Source

_SAME_COSINE = 1e-3
_SAME_PLACE_MM = 0.01
# How far a slice may lie from its place on an even grid: in steps, and in pixels sideways.
_STEP_SLACK, _SIDEWAYS_SLACK = 0.1, 0.5
_REPEATS = {
    "EchoTime": "echoes",
    "TemporalPositionIdentifier": "phases",
    "TriggerTime": "phases",
    "ImageType": "kinds of image",
    "AcquisitionNumber": "acquisitions",
}
_AGAIN = "export the series again from the scanner or the archive"


@dataclass(frozen=True)
class Slice:
    """`orientation` is along a row, then down a column. `spacing` is in the same order."""

    path: Path
    source: Source
    instance: str
    frame_of_reference: str
    orientation: tuple[float, ...]
    spacing: tuple[float, ...]
    size: tuple[int, int]
    slope: float
    intercept: float

    def is_parallel_to(self, other: "Slice") -> bool:
        pairs = zip(self.orientation, other.orientation, strict=False)
        return all(abs(ours - theirs) < _SAME_COSINE for ours, theirs in pairs)


@dataclass(frozen=True)
class Stack:
    """`slices` run along the third column of `direction`."""

    slices: list[Slice]
    spacing: tuple[float, ...]
    direction: np.ndarray


def slices_in(path: Path, header: FileDataset) -> list[Slice]:
    shared = first_item(header, "SharedFunctionalGroupsSequence")

    def slice_of(own: Dataset, frame: int | None) -> Slice:
        def group(keyword: str) -> Dataset:
            return (own.get(keyword) or shared.get(keyword) or [header])[0]

        def numbers(sequence: str, keyword: str) -> tuple[float, ...]:
            return tuple(map(float, values(group(sequence), keyword)))

        rescale = group("PixelValueTransformationSequence")
        return Slice(
            path,
            Source(header, numbers("PlanePositionSequence", "ImagePositionPatient"), frame),
            instance=text(header, "SOPInstanceUID"),
            frame_of_reference=text(header, "FrameOfReferenceUID"),
            orientation=numbers("PlaneOrientationSequence", "ImageOrientationPatient"),
            spacing=numbers("PixelMeasuresSequence", "PixelSpacing")[::-1],
            size=(int(header.Columns), int(header.Rows)),
            slope=number(rescale, "RescaleSlope", 1),
            intercept=number(rescale, "RescaleIntercept", 0),
        )

    if frames := header.get("PerFrameFunctionalGroupsSequence"):
        return [slice_of(own, frame) for frame, own in enumerate(frames, 1)]
    return [slice_of(Dataset(), None)]


def stacked(slices: Sequence[Slice], what: str) -> Stack:
    """The step comes from the positions, since slices may have gaps or overlap."""
    for each in slices:
        _check_geometry(each)
    first = slices[0]
    if not all(each.is_parallel_to(first) for each in slices):
        raise ScopelineError(f"{what} has slices in several orientations; keep one stack of them.")
    spacings = np.array([each.spacing for each in slices])
    if any(each.size != first.size for each in slices) or np.ptp(spacings, axis=0).max() > 1e-3:
        raise ScopelineError(
            f"{what} has slices of different sizes or pixel spacings; keep one stack of them."
        )
    direction = _axes(first)
    places = np.array([each.source.position for each in slices]) @ direction
    order = np.argsort(places[:, 2], kind="stable")
    slices, places = [slices[n] for n in order], places[order] - places[order[0]]
    step = _even_step(slices, places[:, 2], what)
    if (np.abs(places[:, :2]) > _SIDEWAYS_SLACK * np.array(first.spacing)).any():
        raise ScopelineError(
            f"{what} has slices up to {np.hypot(*places[:, :2].T).max():.1f} mm to the side of "
            "the first, as with a gantry tilt; resample it to a square grid, as dcm2niix does."
        )
    return Stack(slices, (*first.spacing, step), direction)


def _check_geometry(one: Slice) -> None:
    if len(one.spacing) != 2 or not all(0 < mm < np.inf for mm in one.spacing):
        raise ScopelineError(f"{one.path} has no pixel spacing, so sizes are unknown; {_AGAIN}.")
    if len(one.source.position) != 3 or not np.isfinite(one.source.position).all():
        raise ScopelineError(f"{one.path} has no position in the patient; {_AGAIN}.")
    cosines = np.reshape(one.orientation if len(one.orientation) == 6 else [0] * 6, (2, 3))
    if not np.abs(cosines @ cosines.T - np.eye(2)).max() < 0.01:
        raise ScopelineError(
            f"{one.path} has no valid orientation, so left and right are unknown; {_AGAIN}."
        )


def _axes(one: Slice) -> np.ndarray:
    """Made exactly square, since the cosines are rounded and NIfTI holds no shear."""
    along, down = np.reshape(one.orientation, (2, 3))
    left, _, right = np.linalg.svd(np.column_stack([along, down, np.cross(along, down)]))
    return left @ right


def _even_step(slices: Sequence[Slice], heights: np.ndarray, what: str) -> float:
    steps = np.diff(heights)
    if (steps < _SAME_PLACE_MM).any():
        at = int(steps.argmin())
        one, other = slices[at].source.header, slices[at + 1].source.header
        kinds = (kind for key, kind in _REPEATS.items() if text(one, key) != text(other, key))
        raise ScopelineError(
            f"{what} has several {next(kinds, 'echoes or phases')} at one position; "
            "export one of them alone."
        )
    step = float(steps.mean())
    if np.abs(heights - step * np.arange(len(heights))).max() <= _STEP_SLACK * step:
        return step
    spans = steps / steps.min()
    whole = spans.round()
    wide = whole > 1
    # Thicker slices beyond some level give whole multiples too, but many in a row.
    thicker = (wide[:-2] & (whole[:-2] == whole[1:-1]) & (whole[1:-1] == whole[2:])).any()
    if wide.any() and not thicker and (np.abs(spans - whole) < _STEP_SLACK * whole).all():
        at = int(wide.argmax())
        raise ScopelineError(
            f"{what} is missing {counted(int((whole - 1).sum()), 'slice')}, first between "
            f"{slices[at].path.name} and {slices[at + 1].path.name}; copy the whole series again."
        )
    raise ScopelineError(
        f"{what} has uneven slice steps, from {steps.min():.3g} to {steps.max():.3g} mm; "
        "restore any missing slices, or resample it to an even step."
    )

"""The pictures in an ultrasound DICOM file, and their scale. Nothing else is read from it."""

import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pydicom
from pydicom.pixels import apply_color_lut, get_decoder, iter_pixels

from scopeline.video.opening import LONGEST_SIDE
from scopeline_calibration.arrays import Picture, Plane
from scopeline_calibration.field import Box
from scopeline_calibration.scale import Pane, Scale
from scopeline_models.errors import ScopelineError

_TWO_DIMENSIONAL, _CENTIMETRES = 1, 3
_GREY_AND_COLOUR_BARS = (13, 14)
_MOST_REGIONS = 32
# Scanners count a region's far edge in or out. Beyond this, the picture has been resized.
_OVERHANG = 1.02
_EDGES = ("MinX0", "MinY0", "MaxX1", "MaxY1")


class DicomPictures:
    """`panes` are the 2D regions with a scale, in reading order.

    If it `wraps_video`, a video reader has the pictures. `resized` says that regions were dropped.
    `by_spacing` says that there are none, and that the one pane has the file's pixel spacing.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._reading():
            self._header = header = _read(path, pixels=False)
            if "Rows" not in header:
                raise ScopelineError(f"{path} is DICOM with no picture in it; give the scan.")
            self.size = int(header.Columns), int(header.Rows)
            self.count = int(header.get("NumberOfFrames") or 1)
            self.wraps_video = (
                header.file_meta.TransferSyntaxUID in pydicom.uid.MPEGTransferSyntaxes
            )
            down, across = header.get("PixelAspectRatio") or (1, 1)
            if spacing := _spacing(header):
                across, down = spacing
            self.pixel_aspect = float(across / down) if across and down else 1.0
            regions = list(header.get("SequenceOfUltrasoundRegions") or ())[:_MOST_REGIONS]
            stated = [*filter(None, map(_pane, regions))]
        if max(self.size) > LONGEST_SIDE:
            raise ScopelineError(f"{path} is over {LONGEST_SIDE} pixels a side; scale it down.")
        limits = np.multiply(self.size, _OVERHANG) + 1
        self.resized = any((pane.box[2:] > limits).any() for pane in stated)
        self.panes = [] if self.resized else _distinct(stated, Box(0, 0, *self.size))
        self.by_spacing = bool(spacing and spacing.plausible and not stated)
        if self.by_spacing:
            self.panes = [Pane(Box(0, 0, *self.size), spacing)]

    def pictures(self) -> Generator[Picture]:
        """BGR, one at a time."""
        syntax = self._header.file_meta.TransferSyntaxUID
        if not _can_decode(syntax):
            raise ScopelineError(
                f"{self._path} is compressed as {syntax.name}, which cannot be read; export it "
                "uncompressed, or as RLE, baseline JPEG or JPEG 2000."
            )
        with self._reading():
            in_place = self._header.preamble and not syntax.is_deflated
            frames = iter_pixels(self._path if in_place else _read(self._path, pixels=True))
        while True:
            with self._reading():
                if (frame := next(frames, None)) is None:
                    return
                picture = self._as_shown(frame)
            yield picture

    def _as_shown(self, frame: Plane) -> Picture:
        colours = self._header.PhotometricInterpretation
        if colours == "PALETTE COLOR":
            frame = apply_color_lut(frame, self._header)[..., :3]
            frame = (frame >> 8 if frame.max() > 255 else frame).astype(np.uint8)
        elif frame.dtype != np.uint8:
            frame = frame.astype(np.float32) - frame.min()
            frame = cv2.convertScaleAbs(frame, alpha=255 / max(float(frame.max()), 1))
        if frame.ndim == 3:
            return cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)
        return cv2.cvtColor(~frame if colours == "MONOCHROME1" else frame, cv2.COLOR_GRAY2BGR)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):  # They quote the header.
                yield
        except ScopelineError:
            raise
        except Exception:  # pydicom fails in many ways on a damaged file.
            raise ScopelineError(
                f"{self._path} is damaged or was cut short; export it again."
            ) from None


def _read(path: Path, *, pixels: bool) -> pydicom.FileDataset:
    """A bare data set, as older archives store, has no preamble and names no transfer syntax."""
    dataset = pydicom.dcmread(path, stop_before_pixels=not pixels, force=True)
    if not dataset.preamble and "TransferSyntaxUID" not in dataset.file_meta:
        dataset.file_meta.TransferSyntaxUID = (
            pydicom.uid.ImplicitVRLittleEndian
            if dataset.original_encoding[0]
            else pydicom.uid.ExplicitVRLittleEndian
        )
    return dataset


def _spacing(header: pydicom.Dataset) -> Scale | None:
    """Converters that know no scale write exactly 1 by 1."""
    try:
        down, across = map(float, header.get("PixelSpacing") or ())
    except (TypeError, ValueError):
        return None
    sound = all(0 < side < np.inf for side in (across, down))
    return Scale(across, down) if sound and (across, down) != (1, 1) else None


def _can_decode(syntax: pydicom.uid.UID) -> bool:
    try:
        return get_decoder(syntax).is_available
    except NotImplementedError:
        return False


def _pane(region: pydicom.Dataset) -> Pane | None:
    edges = [region.get(f"RegionLocation{edge}") for edge in _EDGES]
    units = {region.get(f"PhysicalUnits{axis}Direction") for axis in "XY"}
    scale = Scale(*(10 * abs(region.get(f"PhysicalDelta{axis}") or 0) for axis in "XY"))
    if (
        region.get("RegionSpatialFormat", _TWO_DIMENSIONAL) != _TWO_DIMENSIONAL
        or region.get("RegionDataType") in _GREY_AND_COLOUR_BARS
        or units != {_CENTIMETRES}
        or None in edges
        or not scale.plausible
    ):
        return None
    left, top, right, bottom = map(int, edges)
    return Pane(Box(left, top, right + 1, bottom + 1), scale)


def _distinct(panes: list[Pane], frame: Box) -> list[Pane]:
    """A colour-flow box repeats the scale of the tissue that it lies on."""
    kept: list[Pane] = []
    for pane in sorted(panes, key=lambda pane: -pane.box.area):
        box = pane.box.within(frame)
        repeats = (
            box.within(other.box).area > box.area / 2
            and np.allclose(pane.scale or 0, other.scale or 0, rtol=0.005)
            for other in kept
        )
        if box.area and not any(repeats):
            kept.append(Pane(box, pane.scale))
    return sorted(kept, key=lambda pane: pane.box.left + pane.box.top)

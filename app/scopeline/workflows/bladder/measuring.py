"""Gives two sections their scales, and so a volume."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scopeline.studies.bladder.diameters import ScanPlane
from scopeline.studies.bladder.repeats import is_same_view
from scopeline.studies.bladder.section import Section
from scopeline.studies.bladder.volume import ELLIPSOID, BladderVolume, MeasuredView, ScaleSource
from scopeline.video.scan_file import ScanFile
from scopeline.workflows.bladder.search import Found
from scopeline_calibration.arrays import Size
from scopeline_calibration.scale import GivenScale, RulerMarks, Scale
from scopeline_calibration.view.ruler import Ruler
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.manifest import ModelIdentity

type Scaling = GivenScale | RulerMarks


@dataclass(frozen=True)
class Measured:
    volume: BladderVolume
    sections: Mapping[ScanPlane, Section]


def measure_pair(
    pair: Mapping[ScanPlane, Found],
    scalings: Sequence[Scaling | None] = (),
    coefficient: float = ELLIPSOID,
    model: ModelIdentity | None = None,
) -> Measured:
    """`scalings` has one for both views or one for each. Without, the DICOM files give them."""
    chosen = (scalings[0], scalings[-1]) if scalings else (None, None)
    transverse, sagittal = (
        MeasuredView.of(found.section, plane, *_scale(found, scaling))
        for (plane, found), scaling in zip(pair.items(), chosen, strict=True)
    )
    sections = {plane: found.section for plane, found in pair.items()}
    doubts = _doubts(*pair.values(), one_scale=len(scalings) == 1 and bool(scalings[0]))
    sagittal = sagittal.changed(warnings=(*sagittal.warnings, *doubts))
    return Measured(BladderVolume.of(transverse, sagittal, coefficient, model), sections)


def pixel_aspect(found: Found) -> float:
    stated = found.section.pane.scale
    return stated.across / stated.down if stated else found.file.pixel_aspect


def no_scale(file: ScanFile) -> ScopelineError:
    cause = "states no scale"
    if file.dicom and file.dicom.resized:
        cause = "was resized or cropped after its scale was written"
    elif file.dicom:
        cause = "has no ultrasound region with a scale round the bladder"
    return ScopelineError(
        f"{file.path} {cause}, so there are no millilitres; give --mm-per-pixel, or --ruler 10cm "
        "to click that distance on the depth ruler."
    )


def _scale(found: Found, scaling: Scaling | None) -> tuple[Scale, ScaleSource]:
    if scaling is None:
        if stated := found.section.pane.scale:
            spaced = found.file.dicom and found.file.dicom.by_spacing
            return stated, ScaleSource.PIXEL_SPACING if spaced else ScaleSource.DICOM
        raise no_scale(found.file)
    if isinstance(scaling, RulerMarks):
        height, width = found.section.picture.shape[:2]
        for x, y in scaling.points:
            if not (0 <= x <= width and 0 <= y <= height):
                raise ScopelineError(
                    f"The mark {x:g},{y:g} is outside {found.file.path}, which is "
                    f"{width}×{height}; give x and y in its pixels."
                )
        return scaling.on(pixel_aspect(found)), ScaleSource.RULER
    if found.depth_changed_at:
        raise ScopelineError(
            f"The depth ruler in {found.file.path} changes at frame {found.depth_changed_at}, so "
            "no one scale fits; trim the clip, or use --ruler."
        )
    if scaling.across:  # It is of the file's own pixels.
        scaling = GivenScale(scaling.down, scaling.across / found.file.stretch)
    return scaling.on(pixel_aspect(found)), ScaleSource.GIVEN


def _doubts(first: Found, second: Found, *, one_scale: bool) -> Iterator[str]:
    if is_same_view(first.section, second.section):
        yield "Both views are the same picture; give a transverse and a sagittal one."
    sizes = _stored_size(first), _stored_size(second)
    if one_scale and not np.allclose(*sizes, rtol=0.02):
        shown = " and ".join(f"{width}×{height}" for width, height in sizes)
        yield f"The pictures are {shown}, but one scale is used; give one for each view."
    elif one_scale and _rulers_differ(first.section, second.section):
        yield "The two depth rulers differ, but one scale is used; give one for each view."


def _stored_size(found: Found) -> Size:
    height, width = found.section.picture.shape[:2]
    return round(width / found.file.stretch), height


def _rulers_differ(first: Section, second: Section) -> bool:
    ruler = first.sector and Ruler.beside(first.picture, first.sector)
    return bool(ruler and not ruler.is_in(second.picture))

"""Gives two sections their scales, and so a volume."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scopeline.studies.bladder.diameters import ScanPlane
from scopeline.studies.bladder.section import Section
from scopeline.studies.bladder.volume import ELLIPSOID, BladderVolume, MeasuredView, ScaleSource
from scopeline.video.scan_file import ScanFile
from scopeline.workflows.bladder.search import Found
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
    """`scalings` has one for both views or one for each. Without, the DICOM regions give them."""
    chosen = (scalings[0], scalings[-1]) if scalings else (None, None)
    transverse, sagittal = (
        MeasuredView.of(found.section, plane, *_scale(found, scaling))
        for (plane, found), scaling in zip(pair.items(), chosen, strict=True)
    )
    sections = {plane: found.section for plane, found in pair.items()}
    if len(scalings) == 1 and scalings[0] and _rulers_differ(*sections.values()):
        doubt = "The two depth rulers differ, but one scale is used; give one for each view."
        sagittal = sagittal.changed(warnings=(*sagittal.warnings, doubt))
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
            return stated, ScaleSource.DICOM
        raise no_scale(found.file)
    if isinstance(scaling, RulerMarks):
        return scaling.on(pixel_aspect(found)), ScaleSource.RULER
    if found.depth_changed_at:
        raise ScopelineError(
            f"The depth ruler in {found.file.path} changes at frame {found.depth_changed_at}, so "
            "no one scale fits; trim the clip, or use --ruler."
        )
    if scaling.across:  # It is of the file's own pixels.
        scaling = GivenScale(scaling.down, scaling.across / found.file.stretch)
    return scaling.on(pixel_aspect(found)), ScaleSource.GIVEN


def _rulers_differ(first: Section, second: Section) -> bool:
    ruler = first.sector and Ruler.beside(first.picture, first.sector)
    return bool(ruler and not ruler.is_in(second.picture))

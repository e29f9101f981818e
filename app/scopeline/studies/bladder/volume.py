"""The ellipsoid volume, V = k × a × b × c, as it is shown and stored."""

from collections.abc import Iterator
from enum import StrEnum
from math import pi, prod
from typing import Self

import numpy as np

from scopeline.studies.bladder.diameters import ScanPlane, diameters
from scopeline.studies.bladder.section import Section
from scopeline_calibration.scale import Scale
from scopeline_models.runtime.manifest import ModelIdentity
from scopeline_models.runtime.profile import Point
from scopeline_models.stored import Record, Stored

ELLIPSOID = pi / 6
THRESHOLDS_ML = (50, 100)
_LARGEST_LIKELY_ML = 3000


class ScaleSource(StrEnum):
    DICOM = "dicom"
    PIXEL_SPACING = "pixel_spacing"
    GIVEN = "given"
    RULER = "ruler"

    @property
    def words(self) -> str:
        return {
            ScaleSource.DICOM: "from the DICOM region",
            ScaleSource.PIXEL_SPACING: "from the DICOM pixel spacing",
            ScaleSource.GIVEN: "as given",
            ScaleSource.RULER: "from the ruler",
        }[self]


class Diameter(Record):
    mm: float
    ends: tuple[Point, Point]


class MeasuredView(Record):
    """The diameters' ends are in the picture's pixels. Counts start at 1."""

    diameters: dict[str, Diameter]
    mm_per_pixel: Scale
    scale_source: ScaleSource
    frame: int
    pane: int
    panes: int
    cut_off: bool
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, section: Section, plane: ScanPlane, scale: Scale, source: ScaleSource) -> Self:
        return cls(
            diameters={
                name: Diameter(mm=round(scale.length(ends), 3), ends=ends.round(2).tolist())
                for name, ends in diameters(section.outline, scale, plane).items()
            },
            mm_per_pixel=scale,
            scale_source=source,
            frame=section.frame,
            pane=section.place + 1,
            panes=section.panes,
            cut_off=section.cut_off,
            warnings=tuple(_doubts(section, plane, scale)),
        )

    @property
    def lengths(self) -> str:
        return ", ".join(f"{name} {d.mm / 10:.2f} cm" for name, d in self.diameters.items())

    def __str__(self) -> str:
        where = f"; frame {self.frame}" * (self.frame > 1)
        where += f"; pane {self.pane} of {self.panes}" * (self.panes > 1)
        return f"{self.lengths} ({self.mm_per_pixel}, {self.scale_source.words}{where})"


class BladderVolume(Stored):
    """A side of a threshold is None if it cannot be told, as for an underestimate below it."""

    volume_ml: float
    coefficient: float
    a_mm: float
    b_mm: float
    c_mm: float
    at_least_50_ml: bool | None
    at_least_100_ml: bool | None
    underestimate: bool
    warnings: tuple[str, ...]
    transverse: MeasuredView
    sagittal: MeasuredView
    model: ModelIdentity | None

    @classmethod
    def of(
        cls,
        transverse: MeasuredView,
        sagittal: MeasuredView,
        coefficient: float = ELLIPSOID,
        model: ModelIdentity | None = None,
    ) -> Self:
        a, b, c = ((transverse.diameters | sagittal.diameters)[name].mm for name in "abc")
        volume = round(coefficient * prod((a, b, c)) / 1000, 3)
        short = transverse.cut_off or sagittal.cut_off
        low, high = (volume >= limit or (None if short else False) for limit in THRESHOLDS_ML)
        warnings = transverse.warnings + sagittal.warnings
        if volume > _LARGEST_LIKELY_ML:
            warnings += (f"Few bladders hold over {_LARGEST_LIKELY_ML} ml; check the scale.",)
        return cls(
            volume_ml=volume,
            coefficient=coefficient,
            a_mm=a,
            b_mm=b,
            c_mm=c,
            at_least_50_ml=low,
            at_least_100_ml=high,
            underestimate=short,
            warnings=warnings,
            transverse=transverse,
            sagittal=sagittal,
            model=model,
        )

    @property
    def views(self) -> dict[ScanPlane, MeasuredView]:
        return {ScanPlane.TRANSVERSE: self.transverse, ScanPlane.SAGITTAL: self.sagittal}

    @property
    def amount(self) -> str:
        shown = round(self.volume_ml, 1)
        if shown in THRESHOLDS_ML and self.volume_ml < shown:
            shown -= 0.1  # "50.0 ml, under 50 ml" would look like a fault.
        return f"{'at least ' * self.underestimate}{shown:.1f} ml"

    @property
    def sides(self) -> str:
        words = {True: "{} ml or more", False: "under {} ml", None: "may be {} ml or more"}
        sides = zip((self.at_least_50_ml, self.at_least_100_ml), THRESHOLDS_ML, strict=True)
        return "; ".join(words[side].format(limit) for side, limit in sides)

    @property
    def formula(self) -> str:
        lengths = " × ".join(f"{mm / 10:.2f}" for mm in (self.a_mm, self.b_mm, self.c_mm))
        return f"k × a × b × c = {coefficient_words(self.coefficient)} × {lengths} cm"


def coefficient_words(coefficient: float) -> str:
    return f"{coefficient:.4g}" + " (π/6)" * (coefficient == ELLIPSOID)


def _doubts(section: Section, plane: ScanPlane, scale: Scale) -> Iterator[str]:
    if section.cut_off:
        yield f"Underestimate: the sector's edge cuts off the bladder in the {plane} view."
    if section.in_pieces:
        yield f"The {plane} outline is in pieces, and only the largest is measured."
    if (stated := section.pane.scale) and not np.allclose(scale, stated, rtol=0.02):
        yield f"The {plane} file states {stated}, but {scale} is used."

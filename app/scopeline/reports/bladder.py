"""The pictures and pages of bladder volumes, blank outside the ultrasound sector."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from scopeline.overlay.blanking import Blanking
from scopeline.overlay.calipers import Caliper
from scopeline.overlay.canvas import Canvas
from scopeline.overlay.export import ExportRenderer
from scopeline.overlay.mode import Mode
from scopeline.reports.agreement import bland_altman_plot, origin_fit_plot
from scopeline.reports.pages import inline_jpeg, templates
from scopeline.studies.bladder.cohort import Cohort
from scopeline.studies.bladder.diameters import ScanPlane
from scopeline.studies.bladder.section import Section
from scopeline.studies.bladder.volume import BladderVolume, MeasuredView, coefficient_words
from scopeline_calibration.arrays import Picture
from scopeline_calibration.field import Box, Field
from scopeline_models.runtime.manifest import (
    RESEARCH_ONLY,
    TissueClass,
    default_colour,
)
from scopeline_models.runtime.segmentation import Segmentation

_SIDE = 900
_OUTLINE = TissueClass(name="bladder", colour=default_colour(0), threshold=0.5)
# Without a sector, this much is shown round the bladder, as a share of its size.
_MARGIN_SHARE = 0.12


def calipered(
    section: Section,
    view: MeasuredView,
    *,
    keep_surround: bool = False,
    side: int = _SIDE,
) -> Picture:
    """BGRA with square pixels, with the outline that was measured and its diameters."""
    shown = section.sector or section.around(section.outline, _MARGIN_SHARE)
    near = np.vstack([shown.outline, section.outline])
    box = Field.around(near, shown.frame_size, sure=False).box
    box = Box(0, 0, *shown.frame_size) if keep_surround else box
    in_mm = np.multiply(box.size, view.mm_per_pixel)
    width, height = np.maximum(np.rint(in_mm * side / in_mm.max()), 16).astype(int).tolist()
    blanked = Blanking(keep_surround).applied(section.picture, shown)
    scale = np.divide((width, height), box.size)

    canvas = Canvas((width, height), Mode.OUTLINE)
    canvas.show_frame(cv2.resize(blanked[box.slices], canvas.size, interpolation=cv2.INTER_AREA))
    inside = np.zeros((height, width), np.uint8)
    points = np.rint(((section.outline - box[:2]) * scale - 0.5) * 16).astype(np.int32)
    cv2.fillPoly(inside, [points], 255, cv2.LINE_AA, 4)
    planes = inside[None] * np.float32(1 / 255)
    outline = Segmentation(canvas.size, Field.whole(canvas.size), planes, (_OUTLINE,))
    calipers = [
        Caliper((np.array(diameter.ends) - box[:2]) * scale, caliper_words(name, diameter.mm))
        for name, diameter in view.diameters.items()
    ]
    canvas.show_overlay(outline, calipers)
    return canvas.pixels


def caliper_words(name: str, mm: float) -> str:
    return f"{name} {mm / 10:.2f} cm"


def captioned(picture: Picture, plane: ScanPlane, volume: BladderVolume) -> Picture:
    """For a picture that is shared without its page."""
    short = ", cut off by the sector" * volume.views[plane].cut_off
    finding = f"{plane.title()}{short}. Volume {volume.amount} with k = {volume.coefficient:.4g}"
    model = volume.model and volume.model.model_copy(update={"classes": ()})
    renderer = ExportRenderer(Mode.OUTLINE, model, Blanking(keep_surround=True))
    return renderer.compose(picture, None, None, finding)


def volume_page(volume: BladderVolume, pictures: Mapping[ScanPlane, Picture]) -> str:
    sources = {plane: inline_jpeg(picture) for plane, picture in pictures.items()}
    return _page("bladder", volume=volume, sources=sources, model=volume.model)


def cohort_page(cohort: Cohort, sources: Mapping[int, Sequence[str]]) -> str:
    """`sources` has inline pictures by row."""
    fit, spread = cohort.fit, cohort.bland_altman
    plots = [
        fit and origin_fit_plot(cohort.pairs, fit, "voided", "estimated", "ml"),
        spread and bland_altman_plot(cohort.pairs, spread, "voided", "estimated", "ml"),
    ]
    return _page(
        "bladder_cohort",
        cohort=cohort,
        plots=[*filter(None, plots)],
        sources=sources,
        model=cohort.model,
        coefficient=cohort.coefficient and coefficient_words(cohort.coefficient),
    )


def _page(name: str, **contents: object) -> str:
    template = templates().get_template(f"{name}.html.jinja")
    return template.render(research_only=RESEARCH_ONLY, **contents)

"""The contact sheet of a batch of kidney scans."""

from collections.abc import Sequence

import SimpleITK as sitk

from scopeline.overlay.slices import Outline, outlined_slices
from scopeline.reports.contact_sheet import Card, contact_sheet
from scopeline.studies.kidney.sides import Kidney
from scopeline.studies.kidney.volume import ManyScans, Volumes
from scopeline_models.runtime.manifest import default_colour

_COLOURS = {kidney: default_colour(index) for index, kidney in enumerate(Kidney)}
_HOW_TO_CORRECT = (
    "Scans with warnings come first, and then those that the model doubts most. Open a scan with "
    "its mask from “masks” in ITK-SNAP or 3D Slicer. Save each mask that you correct, or accept, "
    "under the same name in “corrected”; only checked masks are trained on."
)


def kidney_card(name: str, volumes: Volumes, image: sitk.Image, labels: sitk.Image) -> Card:
    outlines = [Outline(labels == kidney.value, colour) for kidney, colour in _COLOURS.items()]
    return Card.of(name, volumes.figures, volumes.warnings, outlined_slices(image, outlines))


def batch_page(figures: ManyScans, cards: Sequence[Card]) -> str:
    return contact_sheet(
        "Kidney volumes",
        cards,
        legend={str(kidney): colour for kidney, colour in _COLOURS.items()},
        failures=figures.failures,
        models=[figures.model] if figures.model else [],
        note=_HOW_TO_CORRECT if figures.model else "Measured from given masks.",
    )

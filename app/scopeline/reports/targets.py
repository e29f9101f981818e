"""The contact sheet of radiotherapy targets: outlines on the CT, and the PET laid over it."""

from collections.abc import Mapping, Sequence
from functools import partial

import cv2
import numpy as np
import SimpleITK as sitk

from scopeline.overlay.slices import SOFT_TISSUE_HU, Outline, outlined_slices
from scopeline.reports.contact_sheet import Card, contact_sheet
from scopeline.studies.targets import PatientTargets, Targets, title_of
from scopeline_calibration.arrays import Picture
from scopeline_models.runtime.scan_manifest import Plane
from scopeline_models.volumes.dicom.derived import kind_of
from scopeline_models.volumes.subject import CTV, GTV

# Low enough to show the liver and the body's edge, by which alignment is judged.
_SUV_WINDOW = (0, 5)
_FUSED_VIEWS = {Plane.AXIAL: 2, Plane.CORONAL: 1, Plane.SAGITTAL: 1}
_FUSED_CT_HU = (-600, 500)
_MARGIN_MM = 70
_NOTE = (
    "Never use these outlines for treatment. Where there is a PET, a second row lays it in colour "
    f"over the CT, up to SUV {_SUV_WINDOW[1]}: check that it follows the skin and the diaphragm."
)


def patient_card(
    patient: PatientTargets,
    ct: sitk.Image | None,
    pet: sitk.Image | None,
    masks: Mapping[str, sitk.Image],
) -> Card:
    """There is a `ct` or a `pet`, and all are on one grid."""
    figures = {title_of(name): found.amount for name, found in patient.structures.items()}
    if patient.gtv_suv_max is not None:
        figures["SUVmax"] = f"{patient.gtv_suv_max:.2f}"
    if by_model := [title_of(name) for name, found in patient.structures.items() if found.by_model]:
        figures["machine-made"] = ", ".join(by_model)
    if moved := patient.registration:
        figures["mean warp"] = f"{moved.mean_warp_mm:.1f} mm"
        figures["CT match"] = f"{moved.match_after:.2f}"
    outlines = {
        name: Outline(masks[name], _colour(name), context=name not in (GTV, CTV))
        for name, found in patient.structures.items()
        if found.volume_ml
    }
    grey, window = (pet, _SUV_WINDOW) if ct is None else (ct, SOFT_TISSUE_HU)
    assert grey is not None
    slices = outlined_slices(
        grey, [*outlines.values()], window=window, plane=Plane.AXIAL, margin_mm=_MARGIN_MM
    )
    if ct is not None and pet is not None:
        tumour = [outlines[GTV]] if GTV in outlines else []
        for plane, count in _FUSED_VIEWS.items():
            view = partial(outlined_slices, outlines=tumour, count=count, plane=plane)
            slices += map(_fused, view(ct, window=_FUSED_CT_HU), view(pet, window=_SUV_WINDOW))
    return Card.of(patient.name, figures, patient.warnings, slices)


def targets_page(targets: Targets, cards: Sequence[Card], structures: Sequence[str]) -> str:
    shown = {name for patient in targets.patients for name in patient.structures}
    return contact_sheet(
        "Radiotherapy targets",
        cards,
        legend={title_of(name): _colour(name) for name in structures if name in shown},
        failures=targets.failures,
        models=targets.models,
        note=_NOTE,
    )


def _colour(structure: str) -> str:
    return f"#{bytes(kind_of(structure).colour).hex()}"


def _fused(ct: Picture, pet: Picture) -> Picture:
    """Outlines and letters are alike in both pictures, and stay as they are."""
    uptake = pet[..., :1] / 255
    heat = cv2.applyColorMap((70 + 185 * uptake).astype(np.uint8), cv2.COLORMAP_PLASMA)
    share = np.minimum(3 * uptake, 0.5) * (ct != pet).any(axis=2, keepdims=True)
    fused = ct.copy()
    fused[..., :3] = ct[..., :3] * (1 - share) + heat * share
    return fused

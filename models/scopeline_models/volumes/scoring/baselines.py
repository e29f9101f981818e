"""What a target is without a model, to set a model's scores against."""

import numpy as np
import SimpleITK as sitk

from scopeline_models.volumes.grids import like
from scopeline_models.volumes.outlining.channels import TARGET, signed_distance_mm, structure
from scopeline_models.volumes.subject import GTV, Subject

SUV_SHARE = 0.4
MARGINS_MM = (0, 3, 6, 9, 12, 15, 20, 25, 30)


def suv_threshold(subject: Subject, pet: sitk.Image) -> sitk.Image:
    """What is over 40% of the tumour's SUVmax and joined to its hottest voxel.

    The true outline points that voxel out, as a reader would, which favours the threshold.
    """
    suv = sitk.Resample(pet, subject.image, outputPixelType=sitk.sitkFloat32)
    within = sitk.GetArrayFromImage(sitk.Mask(suv, structure(subject, GTV)))
    hottest = np.unravel_index(within.argmax(), within.shape)
    pieces = sitk.GetArrayFromImage(sitk.ConnectedComponent(suv > SUV_SHARE * float(within.max())))
    found = (pieces == pieces[hottest]) & (pieces > 0) & within.any()
    return like(found.astype(np.uint8), subject.image)


def fixed_margins(subject: Subject) -> dict[int, sitk.Image]:
    """The tumour and nodes, grown evenly by each margin."""
    distance = signed_distance_mm(structure(subject, TARGET))
    return {margin: distance <= margin + 1e-3 for margin in MARGINS_MM}

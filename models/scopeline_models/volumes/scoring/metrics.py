"""How well two masks on one grid agree."""

from typing import Self

import numpy as np
import SimpleITK as sitk

from scopeline_models.stored import Record
from scopeline_models.volumes.grids import volume_ml
from scopeline_models.volumes.outlining.channels import signed_distance_mm


class Agreement(Record):
    """Distances run between the centres of surface voxels, both ways, and need two surfaces.

    Two empty masks agree fully. The volume difference is found minus true.
    """

    dice: float
    jaccard: float
    hausdorff_mm: float | None
    mean_surface_mm: float | None
    true_ml: float
    volume_difference_ml: float

    @classmethod
    def of(cls, found: sitk.Image, truth: sitk.Image) -> Self:
        found, truth = found != 0, truth != 0
        found_ml, true_ml, overlap = volume_ml(found), volume_ml(truth), dice(found, truth)
        gaps = _surface_gaps(found, truth) if found_ml and true_ml else None
        return cls(
            dice=overlap,
            jaccard=overlap / (2 - overlap),
            hausdorff_mm=None if gaps is None else gaps.max(),
            mean_surface_mm=None if gaps is None else gaps.mean(dtype=float),
            true_ml=true_ml,
            volume_difference_ml=found_ml - true_ml,
        )


def dice(found: sitk.Image, truth: sitk.Image) -> float:
    one, other = (sitk.GetArrayViewFromImage(mask) != 0 for mask in (found, truth))
    total = np.count_nonzero(one) + np.count_nonzero(other)
    return 2 * np.count_nonzero(one & other) / total if total else 1.0


def _surface_gaps(found: sitk.Image, truth: sitk.Image) -> np.ndarray:
    shapes = sitk.LabelShapeStatisticsImageFilter()
    shapes.ComputePerimeterOff()
    shapes.Execute(found | truth)
    box = shapes.GetBoundingBox(1)
    # The margin gives a mask a surface where it meets the edge of the scan.
    boxed = (sitk.RegionOfInterest(mask, box[3:], box[:3]) for mask in (found, truth))
    surfaces = [sitk.BinaryContour(sitk.ConstantPad(mask, [1] * 3, [1] * 3)) for mask in boxed]
    gaps = (
        sitk.GetArrayFromImage(signed_distance_mm(other))[sitk.GetArrayViewFromImage(one) != 0]
        for one, other in (surfaces, surfaces[::-1])
    )
    return np.concatenate([*gaps]).clip(min=0)

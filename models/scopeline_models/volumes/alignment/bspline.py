"""Coarse-to-fine cubic B-spline registration, by the elastix that SimpleITK carries."""

import SimpleITK as sitk

from scopeline_models.errors import ScopelineError

_FINEST_GRID_MM = 30
# With less, its coarsest level is one slice, and elastix crashes the process.
_LEAST_SIDE = 8
_SETTINGS: dict[str, list[object]] = {
    "FixedImagePyramid": ["FixedRecursiveImagePyramid"],
    "MovingImagePyramid": ["MovingRecursiveImagePyramid"],
    "GridSpacingSchedule": [4, 2, 1],
    "MaximumNumberOfIterations": [150, 150, 300],
    "ImageSampler": ["RandomSparseMask"],
    "NumberOfSpatialSamples": [1200],
    "RandomSeed": [1],
    "NumberOfHistogramBins": [48],
    "Metric1Weight": [500],
    "ASGDParameterEstimationMethod": ["DisplacementDistribution"],
    "ErodeMask": ["false"],
    # The warped CT is made whether it is wanted or not, so it is made the quickest way.
    "FinalBSplineInterpolationOrder": [0],
}


def fit_bspline(fixed: sitk.Image, moving: sitk.Image, within: sitk.Image) -> sitk.Transform:
    """Takes each point of `fixed` to its match in `moving`, judged only `within` a mask.

    Mutual information allows for contrast agent, and bending energy keeps the warp smooth.
    Raises RuntimeError if elastix gives up.
    """
    if min(*fixed.GetSize(), *moving.GetSize()) < _LEAST_SIDE:
        raise ScopelineError("The two CTs share too few slices to be registered; give whole ones.")
    settings = sitk.GetDefaultParameterMap("bspline", 3, _FINEST_GRID_MM)
    for name, values in _SETTINGS.items():
        settings[name] = [*map(str, values)]
    elastix = sitk.ElastixImageFilter()
    elastix.SetParameterMap(settings)
    elastix.SetFixedImage(fixed)
    elastix.SetMovingImage(moving)
    elastix.SetFixedMask(within)
    elastix.LogToConsoleOff()
    # With a folder, even the default one, it writes the transform and the warped CT there.
    elastix.RemoveOutputDirectory()
    elastix.Execute()
    fitted = elastix.GetTransformParameterMaps()[0]

    def numbers(*names: str) -> list[float]:
        return [float(value) for name in names for value in fitted[name]]

    spline = sitk.BSplineTransform(3, 3)
    spline.SetFixedParameters(numbers("GridSize", "GridOrigin", "GridSpacing", "GridDirection"))
    spline.SetParameters(numbers("TransformParameters"))
    return spline

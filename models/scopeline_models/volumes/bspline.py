"""Coarse-to-fine cubic B-spline registration, by the elastix that SimpleITK carries."""

from tempfile import TemporaryDirectory

import SimpleITK as sitk

_FINEST_GRID_MM = 30
_SETTINGS = {
    "ImageSampler": ["RandomSparseMask"],
    "NumberOfSpatialSamples": [2500],
    "MaximumNumberOfIterations": [150, 150, 300],
    "GridSpacingSchedule": [4, 2, 1],
    "Metric1Weight": [50],
    "NumberOfHistogramBins": [48],
    "RequiredRatioOfValidSamples": [0.05],
    "ErodeMask": ["false"],
    "RandomSeed": [1],
    "WriteResultImage": ["false"],
}


def fit_bspline(fixed: sitk.Image, moving: sitk.Image, within: sitk.Image) -> sitk.Transform:
    """Takes each point of `fixed` to its match in `moving`, judged only `within` a mask.

    Mutual information allows for contrast agent, and bending energy keeps the warp smooth.
    Raises RuntimeError if elastix gives up.
    """
    settings = sitk.GetDefaultParameterMap("bspline", 3, _FINEST_GRID_MM)
    for name, values in _SETTINGS.items():
        settings[name] = [*map(str, values)]
    elastix = sitk.ElastixImageFilter()
    elastix.SetParameterMap(settings)
    elastix.SetFixedImage(fixed)
    elastix.SetMovingImage(moving)
    elastix.SetFixedMask(within)
    elastix.LogToConsoleOff()
    # Threads would add their sums in an order that depends on the machine.
    elastix.SetNumberOfThreads(1)
    # Left to itself, it writes the transform into the working directory.
    with TemporaryDirectory() as folder:
        elastix.SetOutputDirectory(folder)
        elastix.Execute()
    fitted = elastix.GetTransformParameterMaps()[0]

    def numbers(*names: str) -> list[float]:
        return [float(value) for name in names for value in fitted[name]]

    spline = sitk.BSplineTransform(3, 3)
    spline.SetFixedParameters(numbers("GridSize", "GridOrigin", "GridSpacing", "GridDirection"))
    spline.SetParameters(numbers("TransformParameters"))
    return spline

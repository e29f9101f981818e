"""An image's array seen in one fixed order, whatever order its file has. Nothing is copied."""

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

_ARRAY_AXIS = {"S": 0, "I": 0, "P": 1, "A": 1, "L": 2, "R": 2}


class Upright:
    """The axes run, as nearly as the grid allows, to the head, the back and the left.

    `spacing` is along them. Each row of `steps` is one voxel along one, in patient millimetres.
    """

    def __init__(self, image: sitk.Image) -> None:
        cosines = image.GetDirection()
        towards = sitk.DICOMOrientImageFilter.GetOrientationFromDirectionCosines(cosines)[::-1]
        self._backwards = [axis for axis, letter in enumerate(towards) if letter in "IAR"]
        self._order = np.argsort([_ARRAY_AXIS[letter] for letter in towards])
        directions = np.reshape(cosines, (3, 3)).T[::-1]
        directions[self._backwards] *= -1
        self.spacing = np.array(image.GetSpacing()[::-1])[self._order]
        self.steps = directions[self._order] * self.spacing[:, None]
        last = [
            size - 1 if 2 - at in self._backwards else 0 for at, size in enumerate(image.GetSize())
        ]
        self.origin = np.array(image.TransformIndexToPhysicalPoint(last))

    def view(self, array: NDArray) -> NDArray:
        """Of an array on the image's grid. Writing to the view writes to the array."""
        return np.flip(array, tuple(self._backwards)).transpose(*self._order)

    def voxels(self, image: sitk.Image) -> NDArray:
        """Valid for as long as `image` is."""
        return self.view(sitk.GetArrayViewFromImage(image))

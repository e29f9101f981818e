"""Array types shared by all three packages."""

from typing import Any

from numpy.typing import NDArray

# OpenCV's stubs return arrays of unknown dtype, so these names document rather than enforce.
type Picture = NDArray[Any]
"""`(height, width, 3 or 4)` uint8, in BGR or BGRA order."""

type Plane = NDArray[Any]
"""`(height, width)`: a mask, a label map or one class's probabilities."""

type Points = NDArray[Any]
"""`(n, 2)` floats, x then y. Pixel `(0, 0)` covers the square from 0 to 1."""

type Size = tuple[int, int]
"""Width, then height."""

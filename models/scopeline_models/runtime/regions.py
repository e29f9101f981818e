"""From one class's probabilities to the regions that are shown."""

import cv2
import numpy as np

from scopeline_calibration.arrays import Plane
from scopeline_calibration.field import Box


def without_specks(probability: Plane, threshold: float, min_area: float) -> Plane | None:
    """`probability` with regions under `min_area` (a share of the plane) zeroed.

    None when no region is left. Masks and outlines are both cut from the result at `threshold`.
    """
    above = (probability > threshold).view(np.uint8)
    if not cv2.hasNonZero(above):
        return None
    window, labels, statistics = components(above)
    speck = statistics[:, cv2.CC_STAT_AREA] < min_area * above.size
    speck[0] = False
    if speck[1:].all():
        return None
    if speck.any():
        probability = probability.copy()
        probability[window.slices][speck[labels]] = 0
    return probability


def components(above: Plane) -> tuple[Box, Plane, Plane]:
    """OpenCV's labels and statistics, within the box that holds them all, which is quicker."""
    left, top, width, height = cv2.boundingRect(above)
    window = Box(left, top, left + max(width, 1), top + max(height, 1))
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(above[window.slices])
    return window, np.asarray(labels, np.int32), statistics

"""Tells one view that is given twice from two views."""

import cv2
import numpy as np

from scopeline.studies.bladder.section import Section
from scopeline_calibration.arrays import Picture, Plane

# Averaging takes out noise and compression, and leaves the anatomy.
_SIDE = 64
_MARGIN_SHARE = 0.2
# In grey levels, and for a dim picture as a share of its contrast.
_CHANGE, _CHANGE_SHARE = 10, 0.2
_CHANGED_SHARE = 0.02


def is_same_view(first: Section, second: Section) -> bool:
    """Only the bladder and what is round it count, since a clock or another pane may move."""
    if first.picture.shape != second.picture.shape:
        return False
    box = first.around(first.pieces[0], _MARGIN_SHARE).box
    middle = second.pieces[0].mean(0)
    if first.place != second.place or not np.all((middle > box[:2]) & (middle < box[2:])):
        return False
    before, after = (_coarse(section.picture[box.slices]) for section in (first, second))
    if (contrast := np.ptp(before)) < 1:  # A blank is no view, so it is never the same one.
        return False
    changed = abs(after - before) >= min(_CHANGE, _CHANGE_SHARE * contrast)
    return bool(changed.mean() < _CHANGED_SHARE)


def _coarse(crop: Picture) -> Plane:
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY).astype(np.float32)
    return cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)

"""Tells ultrasound from a scope's pictures."""

from dataclasses import replace

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture
from scopeline_models.datasets.labelled import LabelledSet
from scopeline_models.datasets.splits import evenly
from scopeline_models.runtime.modality import Modality

_TRIED = 9
_LIT, _TINTED = 30, 0.15


def with_modality(labels: LabelledSet, modality: Modality | None) -> LabelledSet:
    """Unless it is given, a set of grey pictures is ultrasound."""
    remarks = []
    if modality is None and all(_is_grey(e.picture()) for e in evenly(labels.examples, _TRIED)):
        modality = Modality.ULTRASOUND
        remarks = ["The pictures are grey, so count as ultrasound; else pass --modality scope."]
    if modality is not Modality.ULTRASOUND:
        return labels
    return replace(
        labels,
        examples=[replace(example, modality=modality) for example in labels.examples],
        unlabelled=[replace(example, modality=modality) for example in labels.unlabelled],
        remarks=[*labels.remarks, *remarks],
    )


def _is_grey(picture: Picture) -> bool:
    """But for coloured marks and Doppler."""
    _, saturation, value = cv2.split(cv2.cvtColor(picture[::4, ::4], cv2.COLOR_BGR2HSV))
    lit = saturation[value > _LIT]
    return bool(len(lit)) and bool(np.quantile(lit, 0.8) < 255 * _TINTED / 2)

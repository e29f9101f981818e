"""Slow models' probabilities on unlabelled pictures, as the truth for a small one."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Size
from scopeline_calibration.field import Box
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.images import read_image
from scopeline_models.datasets.saved_split import file_digest
from scopeline_models.runtime.segmentation import Segmentation
from scopeline_models.runtime.segmenter import Segmenter

# Below this the teacher's doubt is noise, which would add up to an area over a whole picture.
_FAINTEST = 0.1


@dataclass(frozen=True, slots=True)
class Taught:
    """A teacher's answer on disk, rescaled so that its threshold lies at half."""

    file: Path

    def planes(self, size: Size) -> NDArray[np.uint8]:
        with np.load(self.file) as stored:
            box, answers = Box(*stored["box"].tolist()), stored["planes"]
        planes = np.zeros((len(answers), *size[::-1]), np.uint8)
        for plane, answer in zip(planes, answers, strict=True):
            plane[box.slices] = cv2.resize(answer, box.size)
        return planes


def taught(
    teacher: Segmenter, pictures: Sequence[Example], folder: Path
) -> Iterator[Example | None]:
    """None where the teacher does not look. Answers already in `folder` are not asked for again."""
    identity = teacher.identity
    key = hashlib.sha256(repr((identity.checksum, identity.classes)).encode()).hexdigest()[:8]
    folder.mkdir(parents=True, exist_ok=True)
    for picture in pictures:
        file = folder / f"{key}-{file_digest(picture.image)}.npz"
        if not file.exists():
            _save(teacher.still(read_image(picture.image)), file)
        labelled = (True,) * len(teacher.classes)
        yield replace(picture, truth=Taught(file), labelled=labelled) if file.exists() else None


def _save(segmentation: Segmentation, file: Path) -> None:
    if segmentation.field is None or not segmentation.looked:
        return
    planes = []
    for tissue, region in zip(segmentation.classes, segmentation.regions, strict=True):
        if region is None:
            planes.append(np.zeros(segmentation.probabilities.shape[1:]))
        else:
            centred = np.interp(region, (0, tissue.threshold, 1), (0, 0.5, 1))
            planes.append(np.rint(255 * centred * (centred > _FAINTEST)))
    partial = file.with_suffix(".partial.npz")
    np.savez_compressed(partial, box=segmentation.field.box, planes=np.array(planes, np.uint8))
    partial.replace(file)

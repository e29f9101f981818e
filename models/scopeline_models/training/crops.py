"""Labelled pictures prepared as at inference, and read from disk so that memory stays flat."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Picture
from scopeline_calibration.fibres import fibre_pitch
from scopeline_models.datasets.example import HALF, Example
from scopeline_models.datasets.saved_split import mark_of
from scopeline_models.datasets.signatures import signature
from scopeline_models.errors import ScopelineError
from scopeline_models.parallel import in_parallel
from scopeline_models.progress import Progress
from scopeline_models.runtime.modality import Modality
from scopeline_models.runtime.prepare import prepare

Planes = NDArray[np.uint8]


@dataclass(frozen=True)
class Crops:
    """`places` are where the `examples` lie in `file`. `present` is `(examples, classes)`.

    `areas` are the pixels that each example's lesions cover. A record has `stored_planes`.
    """

    file: Path
    side: int
    examples: list[Example]
    places: NDArray[np.intp]
    present: NDArray[np.bool_]
    areas: NDArray[np.intp]
    marks: list[str]
    digest: str
    stored_planes: int

    def __len__(self) -> int:
        return len(self.examples)

    def read(self, index: int) -> tuple[Picture, Planes]:
        """An RGB picture, and its truth as `(classes, side, side)`."""
        area = self.side**2
        size = (3 + self.stored_planes) * area
        record = np.fromfile(self.file, np.uint8, size, offset=int(self.places[index]) * size)
        picture, planes = np.split(record, [3 * area])
        truth: Planes = planes.reshape(-1, self.side, self.side)
        if self.present.shape[1] < len(truth):
            truth = truth.max(0, keepdims=True)
        return picture.reshape(self.side, self.side, 3), truth

    def merged(self) -> "Crops":
        """With one class, the union of all. Where one of them is not labelled, nor is that."""
        examples = [replace(e, labelled=(all(e.labelled),)) for e in self.examples]
        present = self.present.any(1, keepdims=True) & self.labelled.all(1, keepdims=True)
        return replace(self, examples=examples, present=present)

    def subset(self, indices: Sequence[int]) -> "Crops":
        examples, marks = [self.examples[i] for i in indices], [self.marks[i] for i in indices]
        rows = list(indices)
        places, present, areas = self.places[rows], self.present[rows], self.areas[rows]
        digest = hashlib.sha256(self.digest.encode() + places.tobytes()).hexdigest()
        return replace(
            self,
            examples=examples,
            places=places,
            present=present,
            areas=areas,
            marks=marks,
            digest=digest,
        )

    @property
    def labelled(self) -> NDArray[np.bool_]:
        return np.array([example.labelled for example in self.examples])

    @property
    def weights(self) -> NDArray[np.float64]:
        """Frames of one video resemble each other, so n of them count as n^(2/3) stills."""
        videos = [example.video or example.image for example in self.examples]
        frames = Counter(videos)
        return np.array([frames[video] ** (-1 / 3) for video in videos])


@dataclass(frozen=True)
class Crop:
    picture: Picture
    planes: Planes
    mark: str


def crop_of(example: Example, side: int) -> Crop | None:
    """None if no scope field is found, as the model never sees such a picture."""
    picture = example.picture()
    planes = example.planes((picture.shape[1], picture.shape[0]))
    if (field := example.field_in(picture)) is None:
        return None
    size = side, side
    small = [
        cv2.resize(plane[field.box.slices], size, interpolation=cv2.INTER_NEAREST_EXACT) * known
        for plane, known in zip(planes, example.labelled, strict=True)
    ]
    mark = mark_of(example.image, signature(picture, field))
    pitch = fibre_pitch(picture, field) if example.modality is Modality.SCOPE else None
    profile = example.profile
    pitch, light = profile.applied(field, pitch) if profile else (pitch, None)
    prepared = prepare(picture, field, size, pitch, light)
    return Crop(prepared, np.stack(small) & field.mask(size), mark)


def prepare_crops(
    examples: Sequence[Example], side: int, file: Path, progress: Progress, *, reuse: bool
) -> Crops:
    """With `reuse`, it takes what another process of the same run has left in `file`."""
    index = file.with_suffix(".npz")
    if not reuse:
        _write(examples, side, file, index, progress)
    with np.load(index) as stored:
        kept, present, marks = stored["kept"], stored["present"], stored["marks"].tolist()
        areas, digest = stored["areas"], str(stored["digest"])
    chosen = [examples[number] for number in kept]
    places = np.arange(len(kept))
    return Crops(file, side, chosen, places, present, areas, marks, digest, present.shape[1])


def _write(
    examples: Sequence[Example], side: int, file: Path, index: Path, progress: Progress
) -> None:
    kept, present, areas, marks, digest = [], [], [], [], hashlib.sha256()
    with file.open("wb") as records:
        for number, crop in enumerate(in_parallel(partial(crop_of, side=side), examples)):
            if crop:
                record = crop.picture.tobytes() + crop.planes.tobytes()
                records.write(record)
                digest.update(record + bytes(examples[number].labelled))
                kept.append(number)
                present.append((crop.planes.max((1, 2)) > HALF).tolist())
                areas.append(np.count_nonzero(crop.planes.max(0) > HALF))
                marks.append(crop.mark)
            progress("Preparing pictures", number + 1, len(examples))
    if not kept:
        raise ScopelineError(
            f"No scope picture was found in {examples[0].image} or any other picture; check that "
            "images/ and masks/ are not swapped."
        )
    np.savez(index, kept=kept, present=present, areas=areas, marks=marks, digest=digest.hexdigest())

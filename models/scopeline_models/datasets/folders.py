"""Examples from folders of images and masks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Size
from scopeline_models.datasets.choices import Part, Unlisted
from scopeline_models.datasets.example import Example, videos_of
from scopeline_models.datasets.findings import Findings
from scopeline_models.datasets.images import IMAGE_SUFFIXES, files_below
from scopeline_models.datasets.masks import read_labels
from scopeline_models.datasets.names import folded
from scopeline_models.datasets.rules import Rules
from scopeline_models.errors import ScopelineError

IMAGES, MASKS = ("images", "image"), ("masks", "mask")
_MASK_ENDING = re.compile(r"[ _.-](mask|label|seg|gt)$")


@dataclass(frozen=True, slots=True)
class MaskFile:
    """With `classes` None, every value but 0 is the one class."""

    path: Path
    classes: int | None

    def planes(self, size: Size) -> NDArray[np.uint8]:
        labels = read_labels(self.path, self.classes)
        if labels.shape[::-1] != size:
            raise ScopelineError(
                f"The mask {self.path} is {labels.shape[1]}×{labels.shape[0]}, but its picture "
                f"is {size[0]}×{size[1]}; export both at one size."
            )
        numbers = np.arange(1, (self.classes or 1) + 1, dtype=np.uint8)
        return (labels == numbers[:, None, None]) * np.uint8(255)


def child(folder: Path, names: Sequence[str]) -> Path | None:
    children = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    return next(filter(Path.is_dir, children), None)


def masked_examples(
    images: Path,
    masks: Path,
    part: Part | None,
    classes: Sequence[str],
    rules: Rules,
    findings: Findings,
) -> list[Example]:
    """A mask speaks for every class, unless the case table says otherwise."""
    pictures, files = _by_name(images), _by_name(masks)
    if not pictures:
        raise ScopelineError(f"{images} holds no pictures; add PNG, JPEG, BMP, TIFF or WebP files.")
    labels = {_MASK_ENDING.sub("", name): path for name, path in files.items()} | files
    used = {labels[name] for name in pictures if name in labels}
    findings.remarks += (f"The mask {p} has no picture." for p in files.values() if p not in used)
    videos = dict(zip(pictures, videos_of([*pictures.values()], images), strict=True))
    begun = {video for name, video in videos.items() if name in labels}
    examples = []
    for name, image in pictures.items():
        video = videos[name]
        case = video or image.stem
        stated = rules.labelled_in(case, classes)
        labelled = tuple(stated is None or index in stated for index in range(len(classes)))
        truth = None
        if name in labels:
            truth = MaskFile(labels[name], None if rules.merged else len(classes))
        elif video and video not in begun and not rules.table.cell(case, "unlisted"):
            labelled = (False,) * len(classes)
        elif (unlisted := rules.unlisted_in(case)) is not Unlisted.CLEAR:
            findings.undecided += [image] * (unlisted is None and any(labelled))
            labelled = (False,) * len(classes)
        examples.append(Example(image, video, truth, labelled, part))
    return examples


def _by_name(folder: Path) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for path in files_below(folder, IMAGE_SUFFIXES):
        name = folded(path.relative_to(folder).with_suffix("").as_posix())
        if (first := named.setdefault(name, path)) != path:
            raise ScopelineError(f"{first} and {path} have the same name; rename or remove one.")
    return named

"""A model under evaluation: one bundle, or the folds of a cross-validation."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from scopeline_calibration.arrays import Picture
from scopeline_models.datasets.choices import Part
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.labelled import LabelledSet
from scopeline_models.datasets.saved_split import SavedSplit
from scopeline_models.datasets.signatures import signature
from scopeline_models.evaluation.results import Overlap
from scopeline_models.evaluation.stretches import Moment
from scopeline_models.runtime.bundle import STARTER, folds_in
from scopeline_models.runtime.segmentation import Segmentation
from scopeline_models.runtime.segmenter import Segmenter


def bundles_of(model: str) -> Sequence[str | Path]:
    return (model != STARTER and folds_in(Path(model))) or [model]


class Entrant:
    """Of folds, each picture goes to the one that held it out.

    `digests` are those of the labelled files, by which a bundle knows its own pictures.
    """

    def __init__(
        self, model: str, labels: LabelledSet, digests: Sequence[str], engine: str
    ) -> None:
        examples = labels.examples
        profile = examples[0].profile
        self.segmenters = [Segmenter(b, engine=engine, profile=profile) for b in bundles_of(model)]
        folds = len(self.segmenters) > 1
        self.name = Path(model).resolve().name if folds else self.segmenters[0].identity.name
        self._splits = [SavedSplit.of_bundle(s.engine.bundles[0].folder) for s in self.segmenters]
        self._parts: list[dict[Path, Part]] = [
            {
                examples[index].image: part
                for part in reversed(Part)
                for index in (split.members(part, examples, digests, labels.table) if split else ())
            }
            for split in self._splits
        ]
        self._met: dict[Part | None, set[str]] = {Part.TRAIN: set(), Part.VAL: set(), None: set()}
        self._playing: tuple[int, int] | None = None
        self._followed: dict[Path, tuple[Segmentation, bytes]] = {}

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(tissue.name for tissue in self.segmenters[0].classes)

    @property
    def frame_labels(self) -> tuple[str, ...]:
        return tuple(label.name for label in self.segmenters[0].engine.frame_labels)

    def part_of(self, example: Example) -> Part | None:
        """None for a picture that the model's own split does not know."""
        return self._parts[self._fold(example)].get(example.image)

    def segment(self, example: Example, picture: Picture) -> Segmentation:
        """It also notes whether the model has met this picture, or its case."""
        segmentation = self.segmenters[fold := self._fold(example)].still(picture)
        if split := self._splits[fold]:
            part, field = self.part_of(example), segmentation.field
            if part in (None, Part.TEST):
                part = split.part_showing(signature(picture, field)) if field else None
            if part is None and example.video and split.part_naming(example.video):
                # A case that was split by frame is the same case; another may only share a name.
                known = self.part_of(example) is not None
                self._met[split.part_naming(example.video) if known else None].add(example.case)
            elif part:
                self._met[part].add(example.case)
        return segmentation

    def follow(self, example: Example, picture: Picture, moment: Moment) -> Segmentation:
        """As the next frame of a video."""
        segmenter = self.segmenters[fold := self._fold(example)]
        if self._playing != (fold, moment.stretch):
            self._playing = fold, moment.stretch
            segmenter.restart()
        seen = segmenter.frame(picture, moment.time)
        # Kept for the gallery, which could otherwise get it only by playing the video again.
        packed = zlib.compress(np.rint(255 * seen.probabilities).astype(np.uint8).tobytes(), 1)
        bare = replace(
            seen, probabilities=np.empty((0, 0, 0), np.float32), scene=None, unsteadied=None
        )
        self._followed[example.image] = bare, packed
        return seen

    def as_scored(self, example: Example, picture: Picture) -> Segmentation:
        if example.image not in self._followed:
            return self.segment(example, picture)
        bare, packed = self._followed[example.image]
        width, height = self.segmenters[0].engine.size
        levels = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(-1, height, width)
        return replace(bare, probabilities=(levels / 255).astype(np.float32))

    @property
    def overlap(self) -> Overlap:
        trained, tuned, named = self._met.values()
        return Overlap(
            recorded=all(self._splits),
            in_training=sorted(trained),
            in_validation=sorted(tuned - trained),
            same_name=sorted(named - trained - tuned),
        )

    def _fold(self, example: Example) -> int:
        tested = (parts.get(example.image) is Part.TEST for parts in self._parts)
        return next((fold for fold, found in enumerate(tested) if found), 0)

"""Segments every frame of images, folders and videos."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import cv2

from scopeline.overlay.blanking import Blanking
from scopeline.overlay.export import ExportRenderer
from scopeline.overlay.mode import Mode
from scopeline.workflows.ahead import one_ahead
from scopeline.workflows.inputs import Input, InputFrame, gather
from scopeline_calibration.arrays import Picture
from scopeline_models.runtime.bundle import STARTER
from scopeline_models.runtime.ensemble import Models
from scopeline_models.runtime.manifest import ModelIdentity
from scopeline_models.runtime.segmentation import Segmentation
from scopeline_models.runtime.segmenter import Segmenter

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class SegmentedFrame(InputFrame):
    """`picture` is BGR for an image and BGRA for a video's frame."""

    segmentation: Segmentation
    model: ModelIdentity

    def overlay(self, mode: Mode | str = Mode.OUTLINE, *, keep_surround: bool = False) -> Picture:
        """A BGR picture as `segment` writes it, caption included."""
        renderer = ExportRenderer(Mode(mode), self.model, Blanking(keep_surround))
        return cv2.cvtColor(renderer.render(self.picture, self.segmentation), cv2.COLOR_BGRA2BGR)


def segment(
    inputs: AnyPath | Iterable[AnyPath],
    *,
    model: Models = STARTER,
    threshold: float | None = None,
    sequence_fps: float | None = None,
    memory: bool = True,
) -> Iterator[SegmentedFrame]:
    """Each frame with its segmentation, one at a time.

    Images are independent stills, unless `sequence_fps` makes each folder consecutive frames.
    """
    found = gather(as_paths(inputs), sequence_fps=sequence_fps)
    segmenter = Segmenter(model, threshold=threshold, memory=memory)
    return (frame for item in found for frame in segmented_frames(item, segmenter))


def segmented_frames(item: Input, segmenter: Segmenter) -> Generator[SegmentedFrame]:
    segmenter.restart()
    model = segmenter.identity
    with closing(one_ahead(item.frames())) as frames:
        for frame in frames:
            if frame.time is None:
                segmentation = segmenter.still(frame.picture)
            else:
                segmentation = segmenter.frame(frame.picture, frame.time)
            yield SegmentedFrame(**vars(frame), segmentation=segmentation, model=model)


def as_paths(inputs: AnyPath | Iterable[AnyPath]) -> list[Path]:
    return [Path(inputs)] if isinstance(inputs, str | os.PathLike) else [*map(Path, inputs)]

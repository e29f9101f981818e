"""Times every frame of a file, as fast as it can be read, segmented and drawn."""

from collections import Counter
from collections.abc import Callable, Generator
from contextlib import closing
from itertools import count
from time import perf_counter

from scopeline.bench.measurement import Measurement
from scopeline.overlay import marks
from scopeline.overlay.mode import Mode
from scopeline.pipeline.messages import Frame, Result, Stamp, View
from scopeline.pipeline.state import State
from scopeline.pipeline.trace import Stage, Trace
from scopeline.video.source import Source
from scopeline.workflows.segment import in_stages
from scopeline_calibration.arrays import Picture
from scopeline_models.runtime.segmenter import Segmenter


def run_unpaced(
    source: Source,
    segmenter: Segmenter,
    present: Callable[[View], None],
    trace: Trace,
    measurement: Measurement,
) -> None:
    """The stages overlap as they do in `segment`. A frame arrives when its reading begins."""

    def timed(stage: Stage, frame: Frame, began: float) -> None:
        trace.add(stage, frame.stamp, began, perf_counter())

    with closing(in_stages(_frames(source, trace), segmenter, timed)) as segmented:
        for frame, mask in segmented:
            began = perf_counter()
            present(view := View(frame, State.of(mask), Result(frame.stamp, mask)))
            measurement.painted(view, began, perf_counter())
            measurement.tick(Counter())
            if measurement.times:
                return


def _frames(source: Source, trace: Trace) -> Generator[tuple[Frame, Picture, float]]:
    numbers, origin, began = count(), 0.0, perf_counter()
    while True:
        with closing(source.frames(origin=origin)) as frames:
            for decoded in frames:
                frame = Frame(Stamp(0, next(numbers), decoded.time, began), decoded.picture())
                trace.add(Stage.DECODE, frame.stamp, began, perf_counter())
                yield frame, frame.pixels, decoded.time
                origin, began = decoded.time + decoded.duration, perf_counter()


def draw_on_frame(mode: Mode, view: View) -> None:
    """In place, since no other stage needs the frame any more."""
    if view.frame and view.segmentation:
        marks.draw_on(view.frame.pixels, view.segmentation, mode)

"""Times every frame of a file, as fast as it can be read, segmented and drawn."""

from collections import Counter
from collections.abc import Callable, Generator
from contextlib import closing
from itertools import count
from time import perf_counter

from scopeline.bench.measurement import Measurement
from scopeline.pipeline.messages import Frame, Result, Stamp, View
from scopeline.pipeline.state import State
from scopeline.pipeline.trace import Stage, Trace
from scopeline.video.source import Source
from scopeline.workflows.ahead import one_ahead
from scopeline_models.runtime.segmenter import Segmenter


def run_unpaced(
    source: Source,
    segmenter: Segmenter,
    present: Callable[[View], None],
    trace: Trace,
    measurement: Measurement,
) -> None:
    """The stages overlap as they do in `segment`. A frame arrives when its reading begins."""
    with closing(one_ahead(_views(one_ahead(_frames(source, trace)), segmenter, trace))) as views:
        for view in views:
            began = perf_counter()
            present(view)
            measurement.painted(view, began, perf_counter())
            measurement.tick(Counter())
            if measurement.times:
                return


def _frames(source: Source, trace: Trace) -> Generator[Frame]:
    numbers, origin, began = count(), 0.0, perf_counter()
    while True:
        with closing(source.frames(origin=origin)) as frames:
            for decoded in frames:
                frame = Frame(Stamp(0, next(numbers), decoded.time, began), decoded.picture())
                trace.add(Stage.DECODE, frame.stamp, began, perf_counter())
                yield frame
                origin, began = decoded.time + decoded.duration, perf_counter()


def _views(frames: Generator[Frame], segmenter: Segmenter, trace: Trace) -> Generator[View]:
    with closing(frames):
        for frame in frames:
            began = perf_counter()
            mask = segmenter.frame(frame.pixels, frame.stamp.time)
            _ = mask.outlines
            trace.add_segmenting(frame.stamp, began, segmenter.engine.last_run, perf_counter())
            yield View(frame, State.of(mask), Result(frame.stamp, mask))

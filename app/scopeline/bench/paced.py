"""Times the live pipeline, in its window or with no display."""

from collections import Counter
from threading import Event
from time import perf_counter

from scopeline.bench.measurement import Measurement
from scopeline.overlay.canvas import Canvas
from scopeline.overlay.mode import Mode
from scopeline.pipeline.messages import View
from scopeline.pipeline.priority import without_long_pauses
from scopeline.pipeline.state import State
from scopeline.workflows.watch import LiveCase

_WATCH_EVERY_S = 0.01


class InMemory:
    """Draws what a window would, at the frame's own size, and shows it nowhere."""

    def __init__(self, mode: Mode) -> None:
        self._mode, self._last = mode, View(None, State.STARTING)
        self._canvas: Canvas | None = None

    def present(self, view: View) -> None:
        last, self._last, mask = self._last, view, view.segmentation
        if view.frame is None:
            return
        height, width = view.frame.pixels.shape[:2]
        self._canvas = self._canvas or Canvas((width, height), self._mode)
        if view.frame is not last.frame:
            self._canvas.show_frame(view.frame.pixels, mask.field if mask else None)
        if view.frame is not last.frame or mask is not last.segmentation:
            self._canvas.show_overlay(mask)


@without_long_pauses()
def run_without_display(case: LiveCase, mode: Mode, measurement: Measurement) -> None:
    pipeline, changed, screen = case.pipeline, Event(), InMemory(mode)
    pipeline.on_change = changed.set
    pipeline.start()
    while goes_on(case, measurement):
        changed.wait(_WATCH_EVERY_S)
        changed.clear()
        screen.present(view := pipeline.view(began := perf_counter()))
        pipeline.painted(view, now := perf_counter())
        measurement.painted(view, began, now)


def goes_on(case: LiveCase, measurement: Measurement) -> bool:
    pipeline, recorder = case.pipeline, case.recorder
    counts = {
        "not shown": pipeline.frames_not_shown,
        "not segmented": pipeline.frames_not_segmented,
        "recorded": recorder.video.written if recorder else 0,
        "not recorded": recorder.video.lost if recorder else 0,
    }
    building = pipeline.engine_building
    measurement.tick(Counter(counts), building=building)
    return not (measurement.times or pipeline.connection.ended or (building and pipeline.failure))

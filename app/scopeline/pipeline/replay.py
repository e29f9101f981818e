"""Replay, with the overlay as it was recorded or from a model."""

from collections.abc import Iterable
from math import inf
from threading import Thread

from scopeline.pipeline.base import Pipeline
from scopeline.pipeline.messages import OUTLINE_LIFE_S, Frame, Result, View
from scopeline.pipeline.playback import Playback, Recorded
from scopeline.pipeline.state import State
from scopeline.video.source import Source
from scopeline_models.runtime.held import OLDEST_OUTLINE_S
from scopeline_models.runtime.manifest import ModelIdentity
from scopeline_models.runtime.segmenter import Segmenter

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0)


class ReplayPipeline(Pipeline):
    """It pauses at the end, and then resumes from the start.

    A frame's own mask never grows old here, since the tissue stands still for as long as the frame
    is up. Its life begins when the next frame comes.
    """

    def __init__(self, source: Source, segmenter: Segmenter | None, *, loop: bool = False) -> None:
        super().__init__(segmenter)
        self.duration = source.duration
        self.playback = Playback(source, self._deliver, self._wake, loop)
        self._outlived: tuple[Result, float] | None = None
        self._recorded: tuple[Frame, Result | None] | None = None

    def start(self) -> None:
        super().start()
        self.playback.start()

    @property
    def position(self) -> float:
        """Where the replay is or, during a seek, where it is going."""
        target = self.playback.target
        return target if target is not None else self._frame.stamp.time if self._frame else 0.0

    @property
    def as_recorded(self) -> bool:
        return self.playback.recorded is not None

    @property
    def source_failure(self) -> str | None:
        return self.playback.failure

    def seek(self, time: float) -> None:
        self.playback.seek(min(max(time, 0.0), self.duration))

    def change_speed(self, steps: int) -> None:
        index = SPEEDS.index(self.playback.speed) + steps
        self.playback.speed = SPEEDS[min(max(index, 0), len(SPEEDS) - 1)]

    def run_model(self, segmenter: Segmenter | None) -> None:
        self._inference.worker.dismiss()
        self._adopt(segmenter)
        self.playback.recorded = None
        if self.playback.is_alive():
            super().start()
            self.playback.step(0)

    def show_recorded(self, recorded: Recorded, model: ModelIdentity | None) -> None:
        self.run_model(None)
        self.model, self.playback.recorded = model, recorded
        self.playback.step(0)

    def view(self, now: float) -> View:
        before, result = self._frame, self._result
        own = before and result and result.stamp == before.stamp
        if self._take_in(now) and own and result:
            self._outlived = result, now + OUTLINE_LIFE_S
        if self._frame is None and self.playback.failure:
            return View(None, State.NO_SIGNAL, detail="The recording cannot be read")
        if self._frame and self.as_recorded:
            return self._recorded_view(self._frame)
        view = self._overlay_view(now, paused=self.playback.paused)
        if view.state in (State.VIDEO_LATE, State.STARTING) and not self._pace.verdict:
            return View(view.frame, State.COMPUTING)
        return view

    def painted(self, view: View, now: float) -> float | None:
        # A paused frame's mask is not late.
        return None if self.playback.paused else super().painted(view, now)

    def _expiry(self, result: Result) -> float:
        if self._frame is None or result.stamp == self._frame.stamp:
            return inf
        if self._outlived and self._outlived[0].stamp == result.stamp:
            return self._outlived[1]
        return super()._expiry(result)

    def _fits(self, result: Result, frame: Frame) -> bool:
        near = abs(frame.stamp.time - result.stamp.time) < OLDEST_OUTLINE_S + 0.001
        return near and super()._fits(result, frame)

    def _recorded_view(self, frame: Frame) -> View:
        if frame.recorded is None:
            return View(frame, State.COMPUTING)
        if not self.overlay_on:
            return View(frame, State.OVERLAY_OFF)
        if self._recorded is None or self._recorded[0] is not frame:
            mask = frame.recorded.segmentation
            self._recorded = frame, Result(frame.stamp, mask) if mask else None
        shown = frame.recorded
        return View(
            frame, shown.state, self._recorded[1], detail=shown.detail, captions=shown.captions
        )

    @property
    def _frames_skipped(self) -> int:
        return 0

    def _stop_source(self) -> Iterable[Thread]:
        self.playback.stop()
        return [self.playback]

"""What live video and replay share: the model, the meters and the rules of the outline."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf
from threading import Thread
from time import perf_counter

from scopeline.pipeline.carrier import Carrier
from scopeline.pipeline.inference import RESTARTS, Inference
from scopeline.pipeline.messages import OUTLINE_LIFE_S, Frame, Result, View
from scopeline.pipeline.meter import Meter
from scopeline.pipeline.pace import Pace
from scopeline.pipeline.slot import Slot
from scopeline.pipeline.state import State
from scopeline.pipeline.trace import Trace
from scopeline_calibration.view import Sight
from scopeline_models.runtime.held import OLDEST_OUTLINE_S
from scopeline_models.runtime.manifest import ModelIdentity, TissueClass
from scopeline_models.runtime.profile import Profile
from scopeline_models.runtime.segmentation import Segmentation
from scopeline_models.runtime.segmenter import Segmenter

_GRACE_TO_FINISH_S = 1.0


class Pipeline(ABC):
    """Call it from one thread, the one that paints. `on_change` is called from the others."""

    model: ModelIdentity | None
    classes: tuple[TissueClass, ...]
    hidden: frozenset[str]
    runs_model: bool

    def __init__(self, segmenter: Segmenter | None, trace: Trace | None = None) -> None:
        self._trace = trace or Trace()
        self.on_change: Callable[[], None] = lambda: None
        self.overlay_on = True
        self.video, self.masks = Meter(), Meter()
        self._to_screen: Slot[Frame] = Slot(self._wake)
        self._frame: Frame | None = None
        self._adopt(segmenter)

    @abstractmethod
    def view(self, now: float) -> View:
        """Take in what the threads have sent, and say what to show."""

    @property
    @abstractmethod
    def source_failure(self) -> str | None:
        """Why no more video can come, if that is a fault."""

    @property
    @abstractmethod
    def _frames_skipped(self) -> int: ...

    @abstractmethod
    def _stop_source(self) -> Iterable[Thread]: ...

    def start(self) -> None:
        self._inference.worker.start()

    def stop(self) -> None:
        """Returns within a second. A thread that is stuck by then is abandoned."""
        self.on_change = lambda: None
        self._inference.worker.dismiss()
        deadline = perf_counter() + _GRACE_TO_FINISH_S
        for thread in (*self._stop_source(), self._inference.worker):
            if thread.is_alive():
                thread.join(max(deadline - perf_counter(), 0))
        if self._inference.worker.is_alive():
            self._inference.worker.dismiss(interrupt=True)

    @property
    def failure(self) -> str | None:
        return self.source_failure or self._inference.failure

    @property
    def engine_building(self) -> bool:
        segmenter = self._inference.worker.segmenter
        return segmenter is not None and segmenter.engine.building

    @property
    def frames_not_shown(self) -> int:
        return self._frames_skipped + self._to_screen.drops

    @property
    def frames_not_segmented(self) -> int:
        return self._frames_skipped + self._inference.drops if self.runs_model else 0

    def misfit(self, profile: Profile | None) -> str:
        """Why `profile` does not apply to what is being shown, if it does not."""
        if profile is None or self._frame is None:
            return ""
        height, width = self._frame.pixels.shape[:2]
        seen = self._result.segmentation if self._result else None
        clear = seen and seen.sight is Sight.CLEAR and seen.frame_size == (width, height)
        misfit = profile.misfit((width, height), seen.field if seen and clear else None)
        return misfit and f"{misfit}, and is not applied"

    def shift_thresholds(self, step: float) -> None:
        self.classes = tuple(tissue.shifted(step) for tissue in self.classes)

    def switch_class(self, name: str) -> None:
        self.hidden ^= {name}

    def painted(self, view: View, now: float) -> float | None:
        """Count a paint. Returns the overlay delay in milliseconds if it showed a new mask."""
        if view.frame:
            self.video.painted(view.frame.stamp, now)
        if view.result and view.result.compute_s and view.result.segmentation.looked:
            return self.masks.painted(view.result.stamp, now)
        return None

    def _adopt(self, segmenter: Segmenter | None) -> None:
        self.model = segmenter.identity if segmenter else None
        self.classes = segmenter.classes if segmenter else ()
        self.hidden, self.runs_model = frozenset(), segmenter is not None
        self._inference = Inference(segmenter, self._styled, self._wake, self._trace)
        self._pace, self._carrier = Pace(), Carrier()
        self._result: Result | None = None
        self._came_in_time = True

    def _take_in(self, now: float) -> bool:
        """Returns whether a new frame came."""
        # Results first: a result's frame has then always been taken too.
        if result := self._inference.take(now):
            last = self._result
            same_run = last and last.stamp.generation == result.stamp.generation
            slack = self._expiry(last) - now if last and same_run else inf
            self._pace.observe(now, result.compute_s, slack, blinked=self._came_in_time)
            self._result, self._came_in_time = result, now < self._expiry(result)
            segmenter = self._inference.worker.segmenter
            if self.model and segmenter and segmenter.provider != self.model.provider:
                self.model = segmenter.identity  # A GPU has taken over, or a new worker lacks it.
        if frame := self._to_screen.take():
            self._frame = frame
        if self._result:
            styled = self._styled(self._result.segmentation)
            if styled is not self._result.segmentation:
                self._result = replace(self._result, segmentation=styled)
        return frame is not None

    def _expiry(self, result: Result) -> float:
        return result.stamp.arrival + OUTLINE_LIFE_S

    def _fits(self, result: Result, frame: Frame) -> bool:
        same_size = result.segmentation.frame_size == frame.pixels.shape[1::-1]
        return same_size and result.stamp.generation == frame.stamp.generation

    def _overlay_view(self, now: float, *, paused: bool = False) -> View:
        frame, inference = self._frame, self._inference
        if inference.failure:
            detail = f"Gave up after {RESTARTS} restarts" if inference.gave_up else "Restarting it"
            return View(frame, State.MODEL_FAILED, detail=detail)
        result = (
            self._result if frame and self._result and self._fits(self._result, frame) else None
        )
        if reason := self._not_drawn(paused):
            # A frozen picture matters more than a missing outline.
            frozen = result is not None and result.segmentation.frozen
            return View(frame, State.FROZEN if frozen else reason)
        if paused and not (frame and result and result.stamp == frame.stamp):
            return View(frame, State.COMPUTING)
        if frame and result and now < (expiry := self._expiry(result)):
            return self._outlined_view(frame, result, expiry, now)
        busy_since = inference.worker.busy_since
        if busy_since is not None and now - busy_since > OLDEST_OUTLINE_S / 2:
            return View(frame, State.TOO_SLOW)
        if result:
            return View(frame, State.VIDEO_LATE)
        return View(frame, State.STARTING, detail="Building the GPU engine" * self.engine_building)

    def _outlined_view(self, frame: Frame, result: Result, expiry: float, now: float) -> View:
        later = 0.0 if expiry == inf else round(OLDEST_OUTLINE_S - (expiry - now), 4)
        captions = result.segmentation.in_view
        if (carry := self._carrier.carry(result, frame, later)) is None:
            until = expiry if captions and expiry != inf else None
            return View(frame, State.VIEW_CHANGED, valid_until=until, captions=captions)
        mask = carry.segmentation
        until = None if expiry == inf else expiry - max((h.age for h in mask.held), default=0.0)
        return View(frame, State.of(mask), result, until, _detail(mask), carry, captions)

    def _not_drawn(self, paused: bool) -> State | None:
        if not self.runs_model:
            return State.NO_MODEL
        if not self.overlay_on or 0 < len(self.hidden) == len(self.classes):
            return State.OVERLAY_OFF
        return None if paused else self._pace.verdict

    def _styled(self, segmentation: Segmentation) -> Segmentation:
        fits = len(segmentation.classes) == len(self.classes)  # Not so just after a model change.
        return segmentation.shown_with(self.classes, self.hidden) if fits else segmentation

    def _deliver(self, frame: Frame) -> None:
        self._to_screen.put(frame)
        if frame.recorded is None:
            self._inference.submit(frame)

    def _wake(self) -> None:
        self.on_change()


def _detail(segmentation: Segmentation) -> str:
    if segmentation.sight.obscured:
        return f"Nothing can be seen: {segmentation.sight}"
    if not segmentation.looked:
        return ""
    if hidden := sorted(segmentation.hidden):
        return f"Switched off: {', '.join(hidden)}"
    return "Fibre-optic scope" if segmentation.fibre_pitch else ""

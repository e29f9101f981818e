"""Records a live case: the clean video, and what the screen showed over it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from math import inf

from scopeline.cases import events
from scopeline.cases.case import MASKS, VIDEO, Case, Tally
from scopeline.cases.journal import Journal
from scopeline.cases.mask_sheet import to_sheet
from scopeline.cases.track import Track
from scopeline.logs import log
from scopeline.pipeline.messages import Result, Stamp, View
from scopeline.video.clock import milliseconds
from scopeline.video.parts import plane_take
from scopeline.video.takes import Take
from scopeline_models.runtime.motion import Move

LOW_DISK_BYTES = 2e9
SLOW_AFTER_S = 1.0
_HAND_OVER_EVERY_S = 0.2
_LOSS_NEWS_S = 5.0


@dataclass(frozen=True)
class RecordingStatus:
    """`warning` is for the operator, and is empty while all is well."""

    recording: bool
    warning: str


class Recorder:
    """`take` is for the capture thread, and the rest for the one that paints. None waits."""

    def __init__(self, case: Case) -> None:
        case.keep()
        self.case = case
        self.video = Track(case.folder / VIDEO, lossless=False)
        self.masks = Track(case.folder / MASKS, lossless=True)
        self._journal = Journal(case.folder)
        self._paints = [events.PAINT_COLUMNS]
        self._latest: dict[str, object] = {}
        self._stamp: Stamp | None = None
        self._mask: tuple[Stamp, str] | None = None
        self._first_arrival: float | None = None
        self._handed_over_at = 0.0
        self._lost, self._lost_at = 0, -inf

    def take(self, take: Take) -> None:
        self.video.add(take)

    def shown(self, view: View, now: float, overlay_delay_ms: float | None) -> None:
        new_frame = view.frame is not None and view.frame.stamp != self._stamp
        if view.frame:
            self._stamp = view.frame.stamp
        if self._stamp is None:
            return
        self._first_arrival = self._first_arrival or self._stamp.arrival
        # "No signal" begins just after the last frame, so that the frame keeps its own state.
        time_ms = milliseconds(self._stamp.time) + (view.frame is None)
        if self._is_new("state", (view.state, view.found, view.detail, view.captions)):
            self._note(events.StateEvent.of(view, time_ms, now - self._first_arrival))
        mask_ms = self._keep_mask(view.result, time_ms) if view.result else "nan"
        if view.frame and self._is_new("paint", (time_ms, mask_ms, view.carry)):
            video_delay = f"{1000 * (now - self._stamp.arrival):.1f}" if new_frame else "nan"
            overlay_delay = "nan" if overlay_delay_ms is None else f"{overlay_delay_ms:.1f}"
            move, later = (view.carry.move, view.carry.later) if view.carry else (Move(), 0)
            moved = 1000 * later, *move.similarity, move.unsure
            row = time_ms, mask_ms, video_delay, overlay_delay, *(f"{n:g}" for n in moved)
            self._paints.append(",".join(map(str, row)))
        if now - self._handed_over_at >= _HAND_OVER_EVERY_S:
            self._hand_over(now)

    def status(self, now: float) -> RecordingStatus:
        video = self.video
        lost = f"; {video.lost} frames lost so far" if video.lost else ""
        if video.trouble:
            return RecordingStatus(False, f"Not recording: {video.trouble}{lost}")
        if video.behind_s > SLOW_AFTER_S or now - self._lost_at < _LOSS_NEWS_S:
            return RecordingStatus(True, f"The disk or processor is too slow to record{lost}")
        if trouble := self._journal.trouble or self.masks.trouble:
            return RecordingStatus(True, f"The overlay is not being recorded: {trouble}")
        if video.free_bytes is not None and video.free_bytes < LOW_DISK_BYTES:
            return RecordingStatus(True, f"The disk has only {video.free_bytes / 1e9:.1f} GB left")
        return RecordingStatus(True, "")

    def close(self, *, frames_not_shown: int, frames_not_segmented: int) -> Tally:
        """Call it once the source has stopped. It gives up on a disk that makes no progress."""
        self._hand_over(inf)
        with ThreadPoolExecutor() as together:
            closings = [
                together.submit(one.close) for one in (self.video, self.masks, self._journal)
            ]
        tally = Tally(
            frames_recorded=self.video.written,
            frames_lost=self.video.lost,
            masks_lost=self.masks.lost,
            frames_not_shown=frames_not_shown,
            frames_not_segmented=frames_not_segmented,
        )
        log.info("Recording ended: %s", tally)
        if all(closing.result() for closing in closings):
            with suppress(OSError):  # The case then reads as one that was interrupted.
                self.case = self.case.finished(tally)
        return tally

    def _keep_mask(self, result: Result, time_ms: int) -> str:
        mask = result.segmentation
        if not (mask.looked and mask.classes) or mask.field is None:
            return "nan"
        if self._is_new("classes", (mask.classes, mask.hidden)):
            hidden = tuple(sorted(mask.hidden))
            self._note(events.ClassesEvent(time_ms=time_ms, classes=mask.classes, hidden=hidden))
        if self._mask is None or self._mask[0] != result.stamp:
            mask_ms = milliseconds(result.stamp.time)
            if self._is_new("field", mask.field):
                shape = {
                    "frame_size": mask.frame_size,
                    "outline": mask.field.outline.astype(float).round(2).tolist(),
                }
                self._note(events.FieldEvent(time_ms=mask_ms, **shape))
            if self._is_new("held", mask.held or None):
                self._note(events.HeldEvent(time_ms=mask_ms, regions=mask.held))
            kept = self.masks.add(plane_take(to_sheet(mask.probabilities), mask_ms / 1000))
            self._mask = result.stamp, str(mask_ms) if kept else "nan"
        return self._mask[1]

    def _is_new(self, subject: str, value: object) -> bool:
        earlier, self._latest[subject] = self._latest.get(subject), value
        return value != earlier

    def _note(self, event: events.Event) -> None:
        self._journal.append(events.EVENTS_FILE, event.model_dump_json() + "\n")

    def _hand_over(self, now: float) -> None:
        self._handed_over_at = now
        if self._paints:
            self._journal.append(events.PAINTS_FILE, "\n".join([*self._paints, ""]))
            self._paints = []
        if self._stamp and self.video.lost != self._lost:
            if now - self._lost_at > _LOSS_NEWS_S:
                log.warning("The recording is losing frames")
            self._lost, self._lost_at = self.video.lost, now
            self._note(
                events.LossEvent(time_ms=milliseconds(self._stamp.time), frames_lost=self._lost)
            )

"""The live path, which never pauses."""

from collections.abc import Iterable
from threading import Thread
from typing import Protocol

from scopeline.pipeline.base import Pipeline
from scopeline.pipeline.capture import Outlet
from scopeline.pipeline.connection import Connection
from scopeline.pipeline.messages import View
from scopeline.pipeline.state import State
from scopeline.pipeline.trace import Trace
from scopeline.video.address import Address
from scopeline.video.source import Source
from scopeline.video.takes import Take
from scopeline_models.runtime.segmenter import Segmenter

# With the time to notice and repaint, "no signal" is up within half a second.
NO_SIGNAL_AFTER_S = 0.4
_FIRST_PICTURE_WITHIN_S = 2.0


class Listener(Protocol):
    """A recorder. Neither call may wait."""

    def take(self, take: Take) -> None:
        """Called from the capture thread."""

    def shown(self, view: View, now: float, overlay_delay_ms: float | None) -> None: ...


class LivePipeline(Pipeline):
    """`source` is `address` already opened; without it, the capture thread opens it."""

    def __init__(
        self,
        address: Address,
        segmenter: Segmenter | None,
        *,
        source: Source | None = None,
        listener: Listener | None = None,
        loop: bool = False,
        trace: Trace | None = None,
    ) -> None:
        super().__init__(segmenter, trace)
        self.address, self._listener = address, listener
        tap = listener.take if listener else None
        self._outlet = Outlet(self._deliver, self._wake, self._trace, tap)
        self.connection = Connection(address, source, self._outlet, loop=loop)
        self._silent_at: float | None = None

    def start(self) -> None:
        super().start()
        self.connection.start()

    @property
    def pixel_format(self) -> str:
        return self._outlet.pixel_format

    @property
    def source_failure(self) -> str | None:
        return self.connection.failure

    def view(self, now: float) -> View:
        self.connection.tend(now)
        if self._take_in(now):
            self._silent_at = now + NO_SIGNAL_AFTER_S
        self._silent_at = self._silent_at or now + _FIRST_PICTURE_WITHIN_S
        # The picture comes down, since a still one would pass for a live one.
        if self.connection.lost:
            self._silent_at = now
        if now >= self._silent_at:
            return View(None, State.NO_SIGNAL, detail=self.connection.advice)
        return self._overlay_view(now)

    def painted(self, view: View, now: float) -> float | None:
        overlay_delay_ms = super().painted(view, now)
        if self._listener:
            self._listener.shown(view, now, overlay_delay_ms)
        return overlay_delay_ms

    @property
    def _frames_skipped(self) -> int:
        return self._outlet.skipped

    def _stop_source(self) -> Iterable[Thread]:
        return self.connection.stop()

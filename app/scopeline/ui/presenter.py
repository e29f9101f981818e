"""Asks the pipeline what to show, whenever that may have changed."""

from collections.abc import Callable
from time import perf_counter

from PyQt6.QtCore import QObject, Qt, QTimer, pyqtSignal

from scopeline.pipeline.base import Pipeline
from scopeline.pipeline.messages import View
from scopeline.pipeline.state import State

WATCH_EVERY_S = 0.04
_TICK_EVERY_MS = 500


class Presenter(QObject):
    """`paint` puts a view on the screen that delays are timed on. `presented` follows it."""

    presented = pyqtSignal(object)
    ticked = pyqtSignal()
    crashed = pyqtSignal()
    _changed = pyqtSignal()

    def __init__(self, pipeline: Pipeline, paint: Callable[[View], None], parent: QObject) -> None:
        super().__init__(parent)
        self.view = View(None, State.STARTING)
        self.last_paint = 0.0, 0.0
        self.error: Exception | None = None
        self._pipeline, self._paint = pipeline, paint
        # Besides frames and masks, time alone can change what may be shown.
        self._expiry, self._watch, self._tick = QTimer(self), QTimer(self), QTimer(self)
        self._expiry.setSingleShot(True)
        self._expiry.setTimerType(Qt.TimerType.PreciseTimer)
        self._changed.connect(self.refresh, Qt.ConnectionType.QueuedConnection)
        self._expiry.timeout.connect(self.refresh)
        self._watch.timeout.connect(self.refresh)
        self._tick.timeout.connect(self.ticked)

    def start(self) -> None:
        # Unlike the bare signal, the lambda keeps this alive while threads can call it.
        self._pipeline.on_change = lambda: self._changed.emit()
        self._pipeline.start()
        self._watch.start(round(1000 * WATCH_EVERY_S))
        self._tick.start(_TICK_EVERY_MS)
        self.ticked.emit()
        self.refresh()

    def stop(self) -> None:
        for timer in (self._expiry, self._watch, self._tick):
            timer.stop()
        self._pipeline.on_change = lambda: None

    def refresh(self) -> None:
        if not self._watch.isActive():
            return
        try:
            self.view = view = self._pipeline.view(began := perf_counter())
            self._paint(view)
            self._pipeline.painted(view, now := perf_counter())
            self.last_paint = began, now
        except Exception as error:
            # Carrying on could leave a frozen picture up.
            self.error = error
            self.stop()
            self.crashed.emit()
            return
        if view.valid_until is not None:
            self._expiry.start(max(round(1000 * (view.valid_until - now)), 0) + 1)
        self.presented.emit(view)

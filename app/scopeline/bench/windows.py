"""Timed runs on a screen."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QGuiApplication
from PyQt6.QtWidgets import QApplication, QWidget

from scopeline.bench.figures import Figures
from scopeline.bench.measurement import Measurement
from scopeline.bench.paced import goes_on
from scopeline.overlay.mode import Mode
from scopeline.pipeline.messages import View
from scopeline.ui.application import Interrupts, event_loop, run
from scopeline.ui.live_window import LiveWindow
from scopeline.ui.scope_window import ScopeWindow
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.manifest import ModelIdentity


def run_in_window(window: LiveWindow, measurement: Measurement) -> Figures:
    def observe(view: View) -> None:
        measurement.painted(view, *window.presenter.last_paint)
        hidden = measurement.measuring and not (window.in_sight or window.surgeon.in_sight)
        if hidden or not goes_on(window.case, measurement):
            window.close()

    window.presenter.presented.connect(observe)
    run(window)
    return _facts(window)


@contextmanager
def plain_window(
    mode: Mode, model: ModelIdentity, facts: Figures
) -> Iterator[Callable[[View], None]]:
    """The surgeon's view, painted by hand. Its size goes into `facts`."""
    window = ScopeWindow(mode)
    window.show_model(model)
    window.setGeometry(QGuiApplication.screens()[0].availableGeometry())
    window.setWindowState(Qt.WindowState.WindowMaximized)
    window.show()

    def present(view: View) -> None:
        QApplication.processEvents()
        if Interrupts.heard or not window.isVisible() or window.isMinimized():
            raise ScopelineError("The window was closed too soon; lower --seconds.")
        window.present(view, "Unpaced playback")

    with event_loop():
        try:
            yield present
        finally:
            facts |= _facts(window)
            window.close()


def _facts(window: QWidget) -> Figures:
    size = window.width(), window.height()
    return {"window_size": size, "window_system": QGuiApplication.platformName()}

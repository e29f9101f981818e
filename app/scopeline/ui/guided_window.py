"""A window that guides one task: a live picture, advice, and work on its frames."""

from collections.abc import Callable
from time import perf_counter

from PyQt6.QtCore import QSize, QTimer, pyqtSignal
from PyQt6.QtGui import QCloseEvent
from PyQt6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from scopeline.overlay.mode import Mode
from scopeline.pipeline.live import LivePipeline
from scopeline.pipeline.messages import Frame, View
from scopeline.ui import theme
from scopeline.ui.application import event_loop
from scopeline.ui.picture import PictureView
from scopeline.ui.presenter import Presenter
from scopeline.workflows.awake import screen_awake
from scopeline.workflows.calibrating.examiner import Examiner

_SIZE = QSize(1280, 860)


class GuidedWindow(QWidget):
    """`examine` gets frames on another thread, each with the moment at which it was painted."""

    closed = pyqtSignal()

    def __init__(
        self, title: str, pipeline: LivePipeline, examine: Callable[[Frame, float], object]
    ) -> None:
        super().__init__()
        self.setWindowTitle(title)
        self.setPalette(theme.palette())
        self.resize(_SIZE.boundedTo(screen.availableSize()) if (screen := self.screen()) else _SIZE)
        self.pipeline, self.picture = pipeline, PictureView(Mode.OUTLINE)
        self.presenter = Presenter(pipeline, self._paint, self)
        self.advice, self.progress = theme.label("headline"), theme.label("text")
        self.trouble = theme.paragraph("notice")
        self.finish = theme.button("Finish", self._finish)
        self.cancelled = True
        self._examiner = Examiner[tuple[Frame, float]](lambda item: examine(*item))
        self._last: Frame | None = None

        self.middle, self.controls = QHBoxLayout(), QHBoxLayout()
        self.middle.addWidget(self.picture, 1)
        self.controls.addWidget(self.progress, 1)
        self.controls.addWidget(self.finish)
        self.column = column = QVBoxLayout(self)
        column.addWidget(self.advice)
        column.addLayout(self.middle, 1)
        column.addWidget(self.trouble)
        column.addLayout(self.controls)
        self.style_parts(self.advice, self.progress, self.trouble, self.finish)
        self.presenter.ticked.connect(self._tick)
        self.presenter.crashed.connect(self.close)

    def style_parts(self, *parts: QWidget) -> None:
        # Not on the window itself: a style sheet would slow the picture's painting.
        for part in parts:
            part.setStyleSheet(theme.style_sheet(theme.DESK_SCALE))

    def start(self) -> None:
        self._examiner.start()
        self.presenter.start()

    def run(self, seconds: float | None = None) -> None:
        """Raises what stopped it, if anything did."""
        with event_loop() as loop, screen_awake():
            self.closed.connect(loop.quit)
            self.show()
            self.start()
            if seconds is not None:
                QTimer.singleShot(round(1000 * seconds), self.close)
            if self.isVisible():
                loop.exec()
            self.close()
        if error := self.presenter.error or self._examiner.error:
            raise error

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.presenter.stop()
        self.pipeline.stop()
        self._examiner.finish()
        self.closed.emit()

    def _finish(self) -> None:
        self.cancelled = False
        self.close()

    def _paint(self, view: View) -> None:
        self.picture.present(view)
        if view.frame and view.frame is not self._last:
            self._last = view.frame
            self._examiner.items.put((view.frame, perf_counter()))

    def _tick(self) -> None:
        source = self.pipeline.failure or self.pipeline.connection.last_failure
        own = self._show_progress()
        self.trouble.setText(source or own or " ")
        if self._examiner.error or self.pipeline.connection.ended:
            self._finish()

    def _show_progress(self) -> str:
        """Returns what is wrong, if anything."""
        raise NotImplementedError

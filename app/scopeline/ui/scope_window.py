"""What every window that shows the scope has: the state above it, and the notices below."""

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QGridLayout, QHBoxLayout, QLayout, QVBoxLayout, QWidget

from scopeline.overlay.mode import Mode
from scopeline.pipeline.messages import View
from scopeline.ui import theme
from scopeline.ui.caption_band import CaptionBand
from scopeline.ui.picture import PictureView
from scopeline.ui.status_bar import StatusBar
from scopeline_models.runtime.manifest import RESEARCH_ONLY, ModelIdentity

_MESSAGE_MS = 4000


class ScopeWindow(QWidget):
    """On its own, this is the surgeon's view. The grid has room below and beside the picture."""

    def __init__(self, mode: Mode) -> None:
        super().__init__()
        self.setWindowTitle("Scopeline")
        self.setMinimumSize(1024, 576)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setPalette(theme.palette())
        self.status, self.picture = StatusBar(), PictureView(mode)
        self.captions, header = CaptionBand(), QWidget()
        self.notice, self.message = theme.paragraph("notice"), theme.label("value", elastic=False)
        self.message.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._footer = QWidget()
        self._standing_message, self._scale = "", 0.0
        self._message_timer = QTimer(self)
        self._message_timer.setSingleShot(True)
        self._message_timer.timeout.connect(lambda: self.message.setText(self._standing_message))

        column = QVBoxLayout(header)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.status)
        column.addWidget(self.captions)
        footer = QHBoxLayout(self._footer)
        footer.setContentsMargins(0, 0, 0, 0)
        footer.addWidget(self.notice, 1)
        footer.addWidget(self.message)
        self.grid = grid = QGridLayout(self)
        grid.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        grid.addWidget(header, 0, 0, 1, 2)
        grid.addWidget(self.picture, 1, 0)
        grid.addWidget(self._footer, 9, 0, 1, 2)
        grid.setRowStretch(1, 1)
        grid.setColumnStretch(0, 1)

    @property
    def in_sight(self) -> bool:
        """Nothing is painted in a window that is minimised, or not yet on the screen."""
        handle = self.windowHandle()
        return handle is not None and handle.isExposed()

    def present(self, view: View, transport: str) -> None:
        self.status.present(view, transport)
        self.captions.present(view)
        self.picture.present(view)

    def show_model(self, model: ModelIdentity | None) -> None:
        self.notice.setText(f"{model.caution if model else ''}  {RESEARCH_ONLY}".strip())
        self.captions.setVisible(bool(model and model.frame_labels))

    def say(self, text: str) -> None:
        """For a few seconds, so that whoever pressed a pedal sees that it worked."""
        self.message.setText(text)
        self._message_timer.start(_MESSAGE_MS)

    def keep_saying(self, text: str) -> None:
        self._standing_message = text
        if not self._message_timer.isActive():
            self.message.setText(text)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        if (scale := theme.scale_of(self)) != self._scale:
            self._scale = scale
            self._rescale(scale)

    def _rescale(self, scale: float) -> None:
        # Not on the window itself: a style sheet would slow the picture's painting.
        for index in range(self.grid.count()):
            item = self.grid.itemAt(index)
            if item and (part := item.widget()) and part is not self.picture:
                part.setStyleSheet(theme.style_sheet(scale))
        self.status.rescale(scale)
        self.captions.rescale(scale)
        self.message.setFixedWidth(round(420 * scale))  # So that no message moves the picture.
        self._footer.setContentsMargins(*(round(margin * scale) for margin in (24, 6, 24, 6)))

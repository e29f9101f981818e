"""The line under the state that says what a model's frame labels see. Other models have none."""

from PyQt6.QtWidgets import QHBoxLayout, QWidget

from scopeline.pipeline.messages import View
from scopeline.ui import theme
from scopeline_models.runtime.captions import caption_line


class CaptionBand(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.line = theme.label("value")
        self._row = QHBoxLayout(self)
        self._row.addWidget(self.line)
        self._shown: object = None
        self.hide()

    def rescale(self, scale: float) -> None:
        self.setFixedHeight(round(46 * scale))
        self._row.setContentsMargins(round(24 * scale), 0, round(24 * scale), round(6 * scale))

    def present(self, view: View) -> None:
        if self.isHidden() or self._shown == (view.captions, self.line.width(), self.line.font()):
            return
        self._shown = view.captions, self.line.width(), self.line.font()
        width_of = self.line.fontMetrics().horizontalAdvance
        self.line.setText(caption_line(view.captions, lambda t: width_of(t) <= self.line.width()))
        self.line.setStyleSheet(f"color: {theme.TEXT if view.captions else theme.QUIET};")

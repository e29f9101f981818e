"""Frame rates, delays and drops."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QGridLayout, QLabel, QWidget

from scopeline.pipeline.base import Pipeline
from scopeline.ui import theme
from scopeline.ui.plot import SPAN_S, DelayPlot

_RATE_SPAN_S = 2.0
_NO_FIGURE = "–"


class StatisticsPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.figures: dict[str, QLabel] = {}
        self._plot = DelayPlot()
        self._first_seen: float | None = None
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        for column in range(6):
            grid.setColumnStretch(column, 1)

        for column, name in ((0, "video"), (3, "masks")):
            grid.addWidget(theme.label("caption", f"{name.upper()} / s"), 0, column, 1, 3)
            self.figures[f"{name} rate"] = theme.label("figure", _NO_FIGURE)
            grid.addWidget(self.figures[f"{name} rate"], 1, column, 1, 3)

        grid.addWidget(theme.heading("SOFTWARE DELAY, ms"), 2, 0, 1, 6)
        for row, name, colour in (
            (4, "video", theme.VIDEO_TRACE),
            (5, "overlay", theme.OVERLAY_TRACE),
        ):
            title = theme.label("text", name.capitalize())
            title.setStyleSheet(f"color: {colour};")
            grid.addWidget(title, row, 0, 1, 2)
            for column, percentile in ((2, "p50"), (4, "p99")):
                self._add_figure(f"{name} {percentile}", "value", row, column, 2)
        for column, percentile in ((2, "p50"), (4, "p99")):
            grid.addWidget(_right(theme.label("caption", percentile)), 3, column, 1, 2)
        grid.addWidget(self._plot, 6, 0, 1, 6)

        grid.addWidget(theme.heading("DROPPED FRAMES"), 7, 0, 1, 6)
        for row, name in ((8, "not shown"), (9, "not segmented")):
            grid.addWidget(theme.label("text", name.capitalize()), row, 0, 1, 4)
            self._add_figure(name, "text", row, 4, 2)

    def rescale(self, scale: float) -> None:
        self._grid.setSpacing(round(1 * scale))
        self._plot.setFixedHeight(round(104 * scale))

    def present(self, pipeline: Pipeline, now: float) -> None:
        if self._first_seen is None:
            self._first_seen = now
        start = max(now - _RATE_SPAN_S, self._first_seen)
        texts = {
            "not shown": str(pipeline.frames_not_shown),
            "not segmented": str(pipeline.frames_not_segmented)
            if pipeline.runs_model
            else _NO_FIGURE,
        }
        for rate, name, meter in (
            ("video rate", "video", pipeline.video),
            ("masks rate", "overlay", pipeline.masks),
        ):
            delays = meter.delays(now - SPAN_S)
            texts[rate] = f"{meter.rate(start, now):.0f}" if now > start else _NO_FIGURE
            texts[f"{name} p50"] = f"{delays.p50:.0f}" if delays else _NO_FIGURE
            texts[f"{name} p99"] = f"{delays.p99:.0f}" if delays else _NO_FIGURE
        if not pipeline.runs_model:
            texts["masks rate"] = _NO_FIGURE
        for name, text in texts.items():
            self.figures[name].setText(text)
        self._plot.present(pipeline.video, pipeline.masks, now)

    def _add_figure(self, name: str, role: str, row: int, column: int, span: int) -> None:
        self.figures[name] = _right(theme.label(role, _NO_FIGURE))
        self._grid.addWidget(self.figures[name], row, column, 1, span)


def _right(label: QLabel) -> QLabel:
    label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return label

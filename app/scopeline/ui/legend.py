"""The model in use, what the overlay's colours mean, and a switch for each class."""

import numpy as np
from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from scopeline.overlay.marks import heat_colours
from scopeline.overlay.mode import Mode
from scopeline.pipeline.base import Pipeline
from scopeline.pipeline.messages import View
from scopeline.ui import theme
from scopeline_models.runtime.engines.names import PROVIDER_NAMES
from scopeline_models.runtime.manifest import TissueClass

_ROWS_IN_SIGHT = 4


class Legend(QWidget):
    switched = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.engine, self.model = theme.heading(), theme.label("text")
        self.scale_bar = _scale_bar()
        self.scale_bar.hide()
        self.classes: list[QCheckBox] = []
        self._looks: list[tuple[str, str]] = []
        self._row_height = 28
        self._list = QScrollArea()
        self._list.setWidgetResizable(True)
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        for widget in (self.engine, self.model, self._list, self.scale_bar):
            column.addWidget(widget)

    def rescale(self, scale: float) -> None:
        self._row_height = max(round(28 * scale), 14)
        self._fit_list()

    def present(self, pipeline: Pipeline, view: View, mode: Mode) -> None:
        model, classes, hidden = pipeline.model, pipeline.classes, pipeline.hidden
        if model and not pipeline.runs_model:  # The recorded overlay, which cannot be changed.
            shown = view.segmentation
            classes, hidden = (shown.classes, shown.hidden) if shown else (model.classes, hidden)
        engine = f" ON {PROVIDER_NAMES.get(model.provider, model.provider)}" if model else ""
        self.engine.setText(
            "MODEL AS RECORDED" if model and not pipeline.runs_model else f"MODEL{engine}"
        )
        self.model.setText(model.name if model else "None")
        self.scale_bar.setVisible(mode is Mode.HEATMAP and bool(classes))
        if [(tissue.name, tissue.colour) for tissue in classes] != self._looks:
            self._rebuild(classes)
        for switch, tissue in zip(self.classes, classes, strict=True):
            # The threshold comes first, where a long name cannot push it out of sight.
            switch.setText(f"≥ {tissue.threshold:.2f}  {tissue.name.replace('&', '&&')}")
            switch.setChecked(tissue.name not in hidden)
            switch.setEnabled(bool(pipeline.classes))

    def _rebuild(self, classes: tuple[TissueClass, ...]) -> None:
        self._looks = [(tissue.name, tissue.colour) for tissue in classes]
        self.classes, rows = [], QWidget()
        column = QVBoxLayout(rows)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for name, colour in self._looks:
            self.classes.append(switch := QCheckBox())
            switch.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            switch.setStyleSheet(
                f"QCheckBox {{ color: {theme.TEXT}; }} QCheckBox::indicator {{ border-color: "
                f"{colour}; }} QCheckBox::indicator:checked {{ background: {colour}; }}"
            )
            switch.clicked.connect(lambda _, name=name: self.switched.emit(name))
            column.addWidget(switch)
        self._list.setWidget(rows)
        self._fit_list()

    def _fit_list(self) -> None:
        for switch in self.classes:
            switch.setFixedHeight(self._row_height)
        self._list.setFixedHeight(self._row_height * min(len(self.classes), _ROWS_IN_SIGHT))


def _scale_bar() -> QWidget:
    levels = np.linspace(0, 1, 21, dtype=np.float32)
    stops = ", ".join(
        f"stop: {level:.2f} rgb({red}, {green}, {blue})"
        for level, (blue, green, red, _) in zip(levels, heat_colours(levels[None])[0], strict=True)
    )
    ramp = theme.label("caption")
    ramp.setStyleSheet(f"background: qlineargradient(x1: 0, y1: 0, x2: 1, y2: 0, {stops});")
    ramp.setFixedHeight(14)
    ticks = QHBoxLayout()
    for text, side in (
        ("0", Qt.AlignmentFlag.AlignLeft),
        ("probability", Qt.AlignmentFlag.AlignHCenter),
        ("1", Qt.AlignmentFlag.AlignRight),
    ):
        ticks.addWidget(theme.label("caption", text, elastic=False), alignment=side)
    bar = QWidget()
    column = QVBoxLayout(bar)
    column.setContentsMargins(0, 4, 0, 0)
    column.setSpacing(2)
    column.addWidget(ramp)
    column.addLayout(ticks)
    return bar

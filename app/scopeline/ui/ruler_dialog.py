"""Takes a picture's scale from two clicks on its depth ruler."""

from collections.abc import Mapping, Sequence

from PyQt6.QtCore import QSize
from PyQt6.QtWidgets import QDialog, QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from scopeline.studies.bladder.diameters import ScanPlane
from scopeline.ui import theme
from scopeline.ui.application import event_loop
from scopeline.ui.still_view import StillView
from scopeline.workflows.bladder.measuring import pixel_aspect
from scopeline.workflows.bladder.search import Found
from scopeline_calibration.arrays import Picture
from scopeline_calibration.scale import RulerMarks, parse_distance
from scopeline_models.errors import ScopelineError

_SIZE = QSize(1100, 900)
_HOW = "Click two ticks of the depth ruler, far apart. Scroll to zoom; drag to adjust."


class RulerDialog(QDialog):
    """It is accepted only with `marks`."""

    def __init__(
        self,
        picture: Picture,
        title: str,
        *,
        distance_mm: float | None = None,
        pixel_aspect: float = 1,
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Scale")
        self.setStyleSheet(theme.style_sheet(theme.DESK_SCALE))
        self.resize(_SIZE.boundedTo(s.availableSize() * 0.9) if (s := self.screen()) else _SIZE)
        self.marks: RulerMarks | None = None
        self._pixel_aspect = pixel_aspect
        self.view, self.answer = StillView(), theme.label("text")
        self.view.show_still(picture)
        self.distance = QLineEdit(f"{distance_mm / 10:g} cm" if distance_mm else "")
        self.distance.setPlaceholderText("Such as 10 cm")
        self.use = theme.button("Use this scale", self.accept)

        row = QHBoxLayout()
        row.addWidget(theme.label("text", "Distance between the marks", elastic=False))
        row.addWidget(self.distance)
        row.addStretch()
        row.addWidget(theme.button("Cancel", self.reject))
        row.addWidget(self.use)
        column = QVBoxLayout(self)
        column.addWidget(theme.label("warning", title))
        column.addWidget(self.view, 1)
        column.addWidget(self.answer)
        column.addLayout(row)
        self.view.marked.connect(self._measure)
        self.distance.textChanged.connect(self._measure)
        self.view.setFocus()
        self._measure()

    def ask(self) -> RulerMarks:
        """As the only window."""
        with event_loop() as loop:
            self.finished.connect(loop.quit)
            self.show()
            loop.exec()
        if not (self.result() and self.marks):
            raise ScopelineError("No scale was set, so there are no millilitres; mark the ruler.")
        return self.marks

    def _measure(self) -> None:
        self.marks, answer = None, _HOW
        if len(self.view.edges) == 2:
            try:
                first, second = self.view.edges
                marks = RulerMarks((first, second), parse_distance(self.distance.text()))
                self.marks, answer = marks, str(marks.on(self._pixel_aspect))
            except ScopelineError as error:
                answer = str(error)
        self.answer.setText(answer)
        self.use.setEnabled(self.marks is not None)
        self.view.update()


def ask_for_each(pair: Mapping[ScanPlane, Found], distances: Sequence[float]) -> list[RulerMarks]:
    """The depth is often changed between the views, so each has its own ruler marked."""
    return [
        RulerDialog(
            found.section.picture,
            f"The {plane} view",
            distance_mm=distances[end],
            pixel_aspect=pixel_aspect(found),
        ).ask()
        for end, (plane, found) in zip((0, -1), pair.items(), strict=True)
    ]

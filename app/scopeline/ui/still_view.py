"""A still, on which someone marks two points: a fibre's edges, or ticks of a depth ruler."""

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QTransform,
    QWheelEvent,
)
from PyQt6.QtWidgets import QWidget

from scopeline.cases.outlines import Outlines
from scopeline.ui import theme
from scopeline_calibration.arrays import Picture
from scopeline_calibration.field import Box
from scopeline_models.runtime.profile import Point

_MOST_ZOOM = 12.0
_TICK = 9


class StillView(QWidget):
    """`edges` and `ends` are in the frame's pixels. A third click moves the nearer edge."""

    marked = pyqtSignal()

    def __init__(self, *, marking: bool = True) -> None:
        super().__init__()
        if marking:
            self.setMinimumSize(320, 240)
            self.setCursor(Qt.CursorShape.CrossCursor)
            self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setEnabled(marking)
        self.edges: list[Point] = []
        self.ends: tuple[Point, ...] = ()
        self._still: tuple[QImage, Outlines | None] | None = None
        self._whole = self._shown = QRectF(0, 0, 1, 1)
        self._moving = 0

    def show_still(self, picture: Picture | None, outlines: Outlines | None = None) -> None:
        """With `outlines`, their field fills the view."""
        self._still = None
        if picture is not None:
            pixels = cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA).tobytes()
            size = picture.shape[1], picture.shape[0]
            box = outlines.field.field().box if outlines else Box(0, 0, *size)
            self._still = QImage(pixels, *size, QImage.Format.Format_RGB32).copy(), outlines
            self._whole = self._shown = QRectF(*box[:2], *box.size)
        self.update()

    @property
    def placing(self) -> QTransform:
        """From the frame's pixels to the widget's."""
        shown, middle = self._shown, self._shown.center()
        scale = min(self.width() / shown.width(), self.height() / shown.height())
        placing = QTransform().translate(self.width() / 2, self.height() / 2).scale(scale, scale)
        return placing.translate(-middle.x(), -middle.y())

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and self._still:
            point = self._in_frame(event.position())
            if len(self.edges) < 2:
                self.edges.append(point)
            self._moving = int(np.linalg.norm(np.subtract(self.edges, point), axis=1).argmin())
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and self._moving < len(self.edges):
            self.edges[self._moving] = self._in_frame(event.position())
            self.marked.emit()

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event is None:
            return
        now = self._whole.width() / self._shown.width()
        zoom = min(max(now * 1.3 ** (event.angleDelta().y() / 120), 1), _MOST_ZOOM)
        pivot = QPointF(*self._in_frame(event.position()))
        corner = pivot + (self._shown.topLeft() - pivot) * (now / zoom)
        self._shown = self._whole if zoom == 1 else QRectF(corner, self._whole.size() / zoom)
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            if self._still is None:
                return
            (image, outlines), placing = self._still, self.placing
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.drawImage(placing.mapRect(QRectF(image.rect())), image)
            for outlined in reversed(outlines.classes if outlines else ()):
                styles = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine
                for curves, style in zip((outlined.curves, outlined.held), styles, strict=True):
                    painter.setPen(QPen(QColor(outlined.tissue.colour), 2, style))
                    for curve in curves:
                        painter.drawPolygon(placing.map(QPolygonF([QPointF(*p) for p in curve])))
            for colour, width in (("black", 3.5), (theme.TEXT, 1.5)):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawPolyline(QPolygonF([placing.map(QPointF(*end)) for end in self.ends]))
            for colour, width in (("black", 3), (theme.CAUTION, 1)):
                painter.setPen(QPen(QColor(colour), width))
                marks = [placing.map(QPointF(*point)) for point in self.edges]
                painter.drawPolyline(QPolygonF(marks))
                for edge in marks:
                    for arm in (QPointF(_TICK, 0), QPointF(0, _TICK)):
                        painter.drawLine(edge - arm, edge + arm)

    def _in_frame(self, position: QPointF) -> Point:
        point = self.placing.inverted()[0].map(position)
        return point.x(), point.y()

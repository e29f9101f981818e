"""The part of the window that shows the scope."""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
from PyQt6 import sip
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent, QRegion
from PyQt6.QtWidgets import QWidget

from scopeline.overlay.calipers import Caliper
from scopeline.overlay.canvas import Canvas
from scopeline.overlay.mode import Mode
from scopeline.pipeline.messages import View
from scopeline.pipeline.state import State
from scopeline.ui import theme
from scopeline_calibration.field import Box, Field
from scopeline_models.runtime.segmentation import Segmentation


class PictureView(QWidget):
    """`calipers` are drawn with each outline, and so come and go with it."""

    def __init__(self, mode: Mode) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 90)
        self.mode = mode
        self.calipers: Callable[[Segmentation], Sequence[Caliper]] = lambda _: ()
        self._view = View(None, State.STARTING)
        self._canvas: Canvas | None = None
        self._field: Field | None = None

    def present(self, view: View) -> None:
        """Paint what differs from the last view before returning, so that delays can be timed."""
        changed = self._compose(view)
        ratio, region = self.devicePixelRatioF(), QRegion()
        for box in changed:
            area = QRectF(box.left / ratio, box.top / ratio, *(side / ratio for side in box.size))
            region += area.toAlignedRect()
        if changed:
            self.repaint(region)

    def frame_area(self) -> QRectF | None:
        """Where the whole frame lies, even if only the field's part of it is shown."""
        if self._canvas is None or self._view.frame is None:
            return None
        corners = np.array([(0, 0), self._view.frame.pixels.shape[1::-1]])
        placed = self._canvas.viewport.place(corners) / self.devicePixelRatioF()
        return QRectF(*(QPointF(x, y) for x, y in placed))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        self._compose(self._view)  # The window may have been resized.
        with QPainter(self) as painter:
            if self._canvas is not None:
                # Through a writable pointer: a read-only image would be copied on the next line.
                pixels = cast(bytes, sip.voidptr(self._canvas.pixels.ctypes.data))
                image = QImage(pixels, *self._canvas.size, QImage.Format.Format_RGB32)
                image.setDevicePixelRatio(self.devicePixelRatioF())
                painter.drawImage(0, 0, image)
                return
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            if self._view.state is State.NO_SIGNAL:
                font = painter.font()
                font.setPixelSize(max(self.width() // 14, 12))
                font.setBold(True)
                painter.setFont(font)
                painter.setPen(QColor(theme.CAUTION))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "NO SIGNAL")

    def _compose(self, view: View) -> list[Box]:
        last, self._view = self._view, view
        ratio = self.devicePixelRatioF()
        size = round(self.width() * ratio), round(self.height() * ratio)
        if view.frame is None:
            self._canvas = None
            return [Box(0, 0, *size)] if last.frame or last.state is not view.state else []

        segmentation = view.segmentation
        new_frame = view.frame is not last.frame
        # The panels keep their crop while the overlay is hidden.
        if segmentation and segmentation.field and segmentation.field is not self._field:
            self._field, new_frame = segmentation.field, True
        if self._canvas is None or (self._canvas.size, self._canvas.mode) != (size, self.mode):
            self._canvas, new_frame = Canvas(size, self.mode), True
        if not new_frame and segmentation is last.segmentation:
            return []
        changed = []
        if new_frame:
            before = last.frame.pixels if last.frame else None
            changed = self._canvas.show_frame(view.frame.pixels, self._field, last=before)
        calipers = self.calipers(segmentation) if segmentation else ()
        return changed + self._canvas.show_overlay(segmentation, calipers)

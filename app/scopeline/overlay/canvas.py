"""A frame and its overlay, composed at the size at which they are shown."""

from collections.abc import Sequence

import cv2
import numpy as np

from scopeline.overlay import calipers, lettering, marks
from scopeline.overlay.mode import Mode
from scopeline.overlay.viewport import Viewport
from scopeline_calibration.arrays import Picture, Size
from scopeline_calibration.field import Box, Field
from scopeline_models.runtime.segmentation import Segmentation

_PANELS = {"Raw": None, "Fill": Mode.FILL, "Outline": Mode.OUTLINE}
_MARGIN, _CUTS_TRIED = 16, 40
_BLACK = (0, 0, 0, 255)


class Canvas:
    """`pixels` is BGRA. The overlay can be replaced without scaling the frame again."""

    def __init__(self, size: Size, mode: Mode, *, cropped_to: Box | None = None) -> None:
        self.size, self.mode, self._cropped_to = size, mode, cropped_to
        self.pixels: Picture = np.full((size[1], size[0], 4), _BLACK, np.uint8)
        self._panes: list[tuple[Viewport, Mode | None]] = []
        self._covered: list[tuple[Box, Picture]] = []

    @property
    def viewport(self) -> Viewport:
        """Where the frame last shown lies; with three panels, the raw one."""
        return self._panes[0][0]

    def show_frame(
        self, picture: Picture, field: Field | None = None, *, last: Picture | None = None
    ) -> list[Box]:
        """Scale a BGRA frame in, and return what changed. Three panels show `field` alone.

        Given the `last` frame shown, it leaves alone what is the very same beside the field.
        """
        whole = Box(0, 0, picture.shape[1], picture.shape[0])
        cropped = self.mode is Mode.PANELS and field and field.frame_size == whole.size
        source = field.box if field and cropped else self._cropped_to or whole
        rearranged = not self._panes or self._panes[0][0].source != source
        if rearranged:
            self._arrange(source)
        first, *others = (viewport.target for viewport, _ in self._panes)
        if last is not None and field and source == whole and not (rearranged or others):
            source, first = self._changed_strip(picture, last, field)
        cv2.resize(picture[source.slices], first.size, self.pixels[first.slices])
        for target in others:
            self.pixels[target.slices] = self.pixels[first.slices]
        self._covered = []
        return [Box(0, 0, *self.size)] if rearranged else [first, *others]

    def show_overlay(
        self, segmentation: Segmentation | None, lengths: Sequence[calipers.Caliper] = ()
    ) -> list[Box]:
        """Replace the overlay on the frame last shown, and return what changed."""
        changed = [box for box, _ in self._covered]
        for box, original in reversed(self._covered):
            self.pixels[box.slices] = original
        self._covered = []
        for viewport, mode in self._panes:
            if segmentation and mode and (area := marks.extent(segmentation, viewport, mode)):
                self._covered.append((area, self.pixels[area.slices].copy()))
                marks.draw(self.pixels[area.slices], area, segmentation, viewport, mode)
                changed.append(area)
            if mode and (area := calipers.extent(lengths, viewport)):
                self._covered.append((area, self.pixels[area.slices].copy()))
                calipers.draw(self.pixels[area.slices], area, lengths, viewport)
                changed.append(area)
        return changed

    def _changed_strip(self, picture: Picture, last: Picture, field: Field) -> tuple[Box, Box]:
        """In the frame, and on the canvas."""
        source, target = self.viewport.source, self.viewport.target
        scale = target.size[0] / source.size[0]
        # Cut where the two grids meet, so that the strip lands where the whole frame would put it.
        left, right = (
            min(columns, key=lambda x: abs(x * scale - round(x * scale)), default=edge)
            for edge, columns in (
                (0, range(field.box.left - _MARGIN, 0, -1)[:_CUTS_TRIED]),
                (source.right, range(field.box.right + _MARGIN, source.right)[:_CUTS_TRIED]),
            )
        )
        ends = [target.left + round(x * scale) for x in (left, right)]
        # A few rows first, so that a noisy surround costs next to nothing.
        sides = (np.s_[::step, x] for step in (32, 1) for x in (np.s_[:left], np.s_[right:]))
        if (
            field.frame_size != source.size
            or ends[0] >= ends[1]
            or any(box.left < ends[0] or box.right > ends[1] for box, _ in self._covered)
            or any(cv2.norm(picture[side], last[side], cv2.NORM_INF) for side in sides)
        ):
            return source, target
        return Box(left, 0, right, source.bottom), Box(ends[0], target.top, ends[1], target.bottom)

    def _arrange(self, source: Box) -> None:
        width, height = self.size
        self.pixels.view(np.uint32)[:] = np.array(_BLACK, np.uint8).view(np.uint32)
        if self.mode is not Mode.PANELS:
            self._panes = [(Viewport.fitted(source, Box(0, 0, width, height)), self.mode)]
            return
        third, title = width // 3, panel_title_height(width)
        self._panes = []
        for column, (name, mode) in enumerate(_PANELS.items()):
            room = Box(column * third + 2, min(title, height - 1), (column + 1) * third - 2, height)
            viewport = Viewport.fitted(source, room)
            self._panes.append((viewport, mode))
            size = title // 2
            left = column * third + (third - lettering.width_of(name, size)) // 2
            lettering.write(self.pixels, name, (left, viewport.target.top - title // 3), size)


def panel_title_height(canvas_width: int) -> int:
    return max(canvas_width // 28, 24)

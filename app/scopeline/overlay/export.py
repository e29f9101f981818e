"""Overlay pictures for sharing: blank outside the scope's field, with a caption below."""

from functools import lru_cache

import numpy as np

from scopeline.overlay import lettering, marks
from scopeline.overlay.blanking import Blanking
from scopeline.overlay.canvas import Canvas, panel_title_height
from scopeline.overlay.mode import Mode
from scopeline_calibration.arrays import Picture, Size
from scopeline_calibration.field import Field
from scopeline_models.runtime.captions import caption_line
from scopeline_models.runtime.manifest import RESEARCH_ONLY, ModelIdentity, TissueClass
from scopeline_models.runtime.segmentation import Segmentation

_NARROWEST = 320
_BAND = (22, 18, 14, 255)


class ExportRenderer:
    """Every picture comes out at the size of the first, as a video needs."""

    def __init__(
        self, mode: Mode, model: ModelIdentity | None, blanking: Blanking | None = None
    ) -> None:
        self._mode, self._blanking = mode, blanking or Blanking()
        self._caution, self._classes = (model.caution, model.classes) if model else ("", ())
        self._has_labels = bool(model and model.frame_labels)
        self._first_size: Size | None = None
        self._canvas: Canvas | None = None

    def render(self, picture: Picture, segmentation: Segmentation) -> Picture:
        """A new BGRA picture from a BGR or BGRA one."""
        seen = segmentation
        return self.compose(picture, seen.field, seen, seen.summary, seen.in_view)

    def compose(
        self,
        picture: Picture,
        field: Field | None,
        overlay: Segmentation | None,
        finding: str,
        captions: tuple[str, ...] | None = None,
    ) -> Picture:
        width, height = self._first_size = self._first_size or self._size(picture, field)
        if overlay and overlay.classes:
            self._classes = overlay.classes
            if switched_off := sorted(overlay.hidden):
                finding += f" (switched off: {', '.join(switched_off)})"
        looked = captions is not None or (overlay is not None and overlay.looked)
        band = _caption(width, finding, looked, self._classes, self._mode, self._caution)
        if self._has_labels:
            band = np.vstack([_labels_line(width, captions), band])
        pixels = np.empty((height + len(band), width, 4), np.uint8)
        pixels[height:] = band
        if self._mode is Mode.PANELS or picture.shape[:2] != (height, width):
            pixels[:height] = self.uncaptioned(picture, field, overlay)
            return pixels
        # Nothing needs scaling, so the frame is copied only once.
        self._blanking.applied(picture, field, pixels[:height])
        if overlay:
            marks.draw_on(pixels[:height], overlay, self._mode)
        return pixels

    def uncaptioned(
        self, picture: Picture, field: Field | None, overlay: Segmentation | None = None
    ) -> Picture:
        """Valid until the next call."""
        self._first_size = self._first_size or self._size(picture, field)
        self._canvas = self._canvas or Canvas(self._first_size, self._mode)
        self._canvas.show_frame(self._blanking.applied(picture, field), field)
        self._canvas.show_overlay(overlay)
        return self._canvas.pixels

    def _size(self, picture: Picture, field: Field | None) -> Size:
        height, width = picture.shape[:2]
        if self._mode is Mode.PANELS:
            width, height = field.box.size if field else (height, height)
            width = 3 * (width + 4)
            height += panel_title_height(width)
        # A tiny picture is enlarged until its caption can be read; H.264 needs even sides.
        scale = max(min(_NARROWEST / width, 4 * _NARROWEST / height), 1)
        width, height = max(round(width * scale), _NARROWEST), round(height * scale)
        return width + width % 2, height + height % 2


@lru_cache(maxsize=16)
def _labels_line(width: int, captions: tuple[str, ...] | None) -> Picture:
    size = _letter_size(width)
    text = caption_line(captions, lambda line: lettering.width_of(line, size) <= width - 2 * size)
    band = np.full((2 * size, width, 4), _BAND, np.uint8)
    lettering.write(band, text, (size, round(1.5 * size)), size)
    return band


def _letter_size(width: int) -> int:
    return max(width // 72, 11)


@lru_cache(maxsize=16)
def _caption(
    width: int,
    finding: str,
    looked: bool,
    classes: tuple[TissueClass, ...],
    mode: Mode,
    caution: str,
) -> Picture:
    size = _letter_size(width)
    line, room = round(1.5 * size), width - 2 * size
    notices = lettering.wrap(f"{caution} {RESEARCH_ONLY}", size, room)
    keys = [(f"{tissue.name} ≥ {tissue.threshold:g}", _swatch(tissue, size)) for tissue in classes]
    if mode is Mode.HEATMAP and classes:
        ramp = np.tile(np.linspace(0, 1, 8 * size, dtype=np.float32), (size, 1))
        keys.append(("probability, 0 to 1", marks.heat_colours(ramp)))

    places, left, row = [], size, 2
    for label, swatch in keys:
        needed = swatch.shape[1] + size // 2 + lettering.width_of(label, size)
        if left > size and left + needed > room:
            left, row = size, row + 1
        places.append((left, row * line))
        left += needed + 2 * size

    height = (row + len(notices)) * line + size
    band = np.full((height + height % 2, width, 4), _BAND, np.uint8)
    colour = lettering.TEXT if looked else lettering.CAUTION
    lettering.write(band, finding, (size, line), size, colour)
    for (label, swatch), (left, baseline) in zip(keys, places, strict=True):
        top, right = baseline - round(0.85 * size), left + swatch.shape[1]
        band[top : top + size, left:right] = swatch
        lettering.write(band, label, (right + size // 2, baseline), size)
    for number, notice in enumerate(notices, start=row + 1):
        lettering.write(band, notice, (size, number * line), size, lettering.CAUTION)
    return band


def _swatch(tissue: TissueClass, size: int) -> Picture:
    return np.full((size, size, 4), (*tissue.bgr, 255), np.uint8)

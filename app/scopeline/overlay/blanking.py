"""Blacks out the parts of a picture where names are burnt in."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, floor
from typing import NamedTuple

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture, Size
from scopeline_calibration.field import Box, Field

_BLACK = 0xFF000000


class Blank(NamedTuple):
    """A box in shares of the frame's width and height, so that it holds at any size."""

    left: float
    top: float
    right: float
    bottom: float

    def checked(self) -> "Blank":
        if not (0 <= self.left < self.right <= 1 and 0 <= self.top < self.bottom <= 1):
            raise ValueError("a blank is left, top, right and bottom, each from 0 to 1")
        return self

    def on(self, size: Size) -> Box:
        width, height = size
        corner = floor(self.left * width), floor(self.top * height)
        return Box(*corner, ceil(self.right * width), ceil(self.bottom * height))


@dataclass(frozen=True)
class Blanking:
    keep_surround: bool = False
    boxes: tuple[Blank, ...] = ()

    def applied(
        self, picture: Picture, field: Field | None, into: Picture | None = None
    ) -> Picture:
        """BGRA, from BGR or BGRA, `into` an array if given. With no field, all is surround."""
        if picture.shape[2] == 3:
            picture = cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)
        if into is None and self.keep_surround and not self.boxes:
            return picture
        size = picture.shape[1], picture.shape[0]
        kept = np.empty(picture.shape, np.uint8) if into is None else into
        if self.keep_surround:
            kept[:] = picture
        else:
            words, box = kept.view("<u4"), field.box if field else Box(0, 0, 0, 0)
            words[: box.top] = words[box.bottom :] = _BLACK
            words[:, : box.left] = words[:, box.right :] = _BLACK
            if field is not None:
                cv2.bitwise_and(picture[box.slices], _stencil(field), kept[box.slices])
        for blank in self.boxes:
            kept[blank.on(size).slices][..., :3] = 0
        return kept


@lru_cache(maxsize=4)
def _stencil(field: Field) -> Picture:
    mask = field.mask(field.box.size)
    return cv2.merge([mask, mask, mask, np.full_like(mask, 255)])

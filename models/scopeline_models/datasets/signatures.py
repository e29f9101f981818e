"""Recognises a picture again after it has been cropped to its field, resized or recompressed."""

from collections import defaultdict
from collections.abc import Iterator

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture
from scopeline_calibration.field import Field

_SIDE, _WAVES = 64, 16
_BANDS, _BAND_BITS = 16, 16
# Of 256. Unrelated pictures differ in about half.
SAME_PICTURE_BITS = 32
# A picture that fills a bucket this far is so common that a sample of it will do.
_FULLEST_BUCKET = 64


def signature(picture: Picture, field: Field) -> int:
    """The signs of the 256 longest waves in the middle of the field. No picture can be rebuilt."""
    left, top, right, bottom = field.box
    across, down = (right - left) // 7, (bottom - top) // 7
    middle = picture[top + down : bottom - down, left + across : right - across]
    grey = cv2.cvtColor(middle, cv2.COLOR_BGRA2GRAY)
    small = cv2.resize(cv2.resize(grey, (4 * _SIDE,) * 2), (_SIDE,) * 2, None, 0, 0, cv2.INTER_AREA)
    waves = cv2.dct(small.astype(np.float32))[:_WAVES, :_WAVES]
    return int.from_bytes(np.packbits(waves > 0).tobytes())


def alike(first: int, second: int) -> bool:
    return (first ^ second).bit_count() <= SAME_PICTURE_BITS


class SignatureIndex[T]:
    """Looks up in constant time, since alike signatures nearly always agree on one whole band."""

    def __init__(self) -> None:
        self._buckets: dict[int, list[tuple[int, T]]] = defaultdict(list)

    def add(self, signed: int, item: T) -> None:
        entry = signed, item
        for band in _bands(signed):
            if len(self._buckets[band]) < _FULLEST_BUCKET:
                self._buckets[band].append(entry)

    def find(self, signed: int) -> T | None:
        entries = (entry for band in _bands(signed) for entry in self._buckets.get(band, ()))
        return next((item for other, item in entries if alike(signed, other)), None)


def _bands(signed: int) -> Iterator[int]:
    for band in range(_BANDS):
        yield band << _BAND_BITS | signed >> band * _BAND_BITS & (1 << _BAND_BITS) - 1

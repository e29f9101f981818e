"""Text on BGRA pixels, in the font that OpenCV carries with it."""

from functools import cache
from threading import Lock

import cv2

from scopeline_calibration.arrays import Picture

TEXT = (226, 222, 214)
CAUTION = (77, 195, 255)
# The font holds the size in use, so two threads would garble each other's letters.
_ONE_AT_A_TIME = Lock()


def write(
    canvas: Picture, text: str, origin: tuple[int, int], size: int, colour: tuple[int, ...] = TEXT
) -> None:
    """`origin` is the left end of the baseline."""
    with _ONE_AT_A_TIME:
        cv2.putText(canvas, text, origin, (*colour, 255), _font(), size, 500)


def width_of(text: str, size: int) -> int:
    with _ONE_AT_A_TIME:
        return int(cv2.getTextSize((0, 0), text, (0, 0), _font(), size, 500)[2])


def wrap(text: str, size: int, width: int) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and width_of(f"{lines[-1]} {word}", size) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


@cache
def _font() -> cv2.FontFace:
    return cv2.FontFace("sans")

"""The three run-length codes in which tools store painted masks."""

from collections.abc import Sequence

import numpy as np

from scopeline_calibration.arrays import Plane

_MOST_PIXELS = 100_000_000


def from_runs(runs: Sequence[int], rows: int, columns: int) -> Plane:
    """Runs alternate, starting with one of zeros, and fill a row at a time."""
    if sum(runs) != rows * columns or rows * columns > _MOST_PIXELS:
        raise ValueError(f"its runs do not fill {rows} by {columns} pixels")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(rows, columns)


def coco_runs(text: str) -> list[int]:
    """Five bits a letter; from the fourth run on, each is a change from the one two before."""
    runs: list[int] = []
    value = shift = 0
    for letter in text:
        bits = ord(letter) - 48
        value, shift = value | (bits & 31) << shift, shift + 5
        if not bits & 32:
            signed = value - (1 << shift) if bits & 16 else value
            runs.append(signed + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def from_brush(code: bytes, rows: int, columns: int) -> Plane:
    """Label Studio's bit stream of an RGBA layer, whose alpha is the mask."""
    stream, position = f"{int.from_bytes(code):0{8 * len(code)}b}", 0

    def take(bits: int) -> int:
        nonlocal position
        position += bits
        return int(stream[position - bits : position], 2)

    left, word = take(32), take(5) + 1
    if left != 4 * rows * columns or rows * columns > _MOST_PIXELS:
        raise ValueError(f"its brush strokes do not fill {rows} by {columns} pixels")
    count_widths = [take(4) + 1 for _ in range(4)]
    values: list[int] = []
    runs: list[int] = []
    while left > 0:
        repeated, count = take(1), take(count_widths[take(2)]) + 1
        runs += [count] if repeated else [1] * count
        values += (take(word) for _ in range(1 if repeated else count))
        left -= count
    alpha = np.repeat(np.array(values, np.uint8), runs).reshape(rows, columns, 4)[..., 3]
    # The brush's soft edge is cut at half of its opacity.
    return alpha > alpha.max() / 2

"""When each frame passed each stage, for the benchmark."""

from array import array
from enum import IntEnum

import numpy as np

from scopeline.pipeline.messages import Stamp


class Stage(IntEnum):
    DECODE = 0
    PREPARE = 1
    INFER = 2
    POST_PROCESS = 3
    PAINT = 4

    @property
    def key(self) -> str:
        return self.name.lower()


SPAN = np.dtype([(name, float) for name in ("stage", "arrival", "began", "ended")])
"""A frame is known by its arrival."""


class Trace:
    """Any thread may add. It keeps nothing unless it is `on`."""

    def __init__(self) -> None:
        self.on = False
        self._numbers = array("d")  # Compact, and unseen by the garbage collector.

    def add(self, stage: Stage, stamp: Stamp, began: float, ended: float) -> None:
        if self.on:
            self._numbers.extend((stage, stamp.arrival, began, ended))

    def add_segmenting(
        self, stamp: Stamp, began: float, inferred: tuple[float, float], ended: float
    ) -> None:
        """`inferred` is the model's latest run, which is an earlier frame's if it did not look."""
        if inferred[0] < began:
            self.add(Stage.PREPARE, stamp, began, ended)
            return
        self.add(Stage.PREPARE, stamp, began, inferred[0])
        self.add(Stage.INFER, stamp, *inferred)
        self.add(Stage.POST_PROCESS, stamp, inferred[1], ended)

    def spans(self) -> np.ndarray:
        return np.frombuffer(self._numbers.tobytes(), SPAN)

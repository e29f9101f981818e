"""The raw times of one run, from warm-up to the end."""

from array import array
from collections import Counter
from dataclasses import dataclass
from math import nan
from time import perf_counter, process_time

import numpy as np

from scopeline.pipeline.messages import View
from scopeline.pipeline.state import State
from scopeline.pipeline.trace import Stage, Trace

WARM_UP_S = 1.0
STATES = tuple(State)
PAINT = np.dtype([(name, float) for name in ("at", "frame", "mask", "state")])
"""`frame` and `mask` are the arrivals of the frames behind the picture and the overlay, or NaN."""


@dataclass(frozen=True)
class Times:
    """Both arrays also reach a little before `start` and after `end`. `counts` do not."""

    start: float
    end: float
    spans: np.ndarray
    paints: np.ndarray
    counts: Counter[str]
    cpu_s: float
    first_picture_s: float
    first_mask_s: float | None


class Measurement:
    """Times `seconds` from a second after the first picture, or after the engine is built.

    For the thread that paints. `times` is set once that is over.
    """

    def __init__(self, trace: Trace, seconds: float, began: float) -> None:
        self.times: Times | None = None
        self.frame_size: tuple[int, ...] = ()
        self._trace, self._seconds, self._began = trace, seconds, began
        self._paints, self._last = array("d"), View(None, State.STARTING)
        self._first_picture = self._first_mask = self._warm_from = 0.0
        self._start: tuple[float, float, Counter[str]] | None = None
        trace.on = True

    @property
    def measuring(self) -> bool:
        return self._start is not None

    def painted(self, view: View, began: float, ended: float) -> None:
        last, self._last = self._last, view
        if (view.frame, view.result, view.state) == (last.frame, last.result, last.state):
            return
        frame = view.frame.stamp.arrival if view.frame else nan
        looked = view.result is not None and view.result.segmentation.looked
        mask = view.result.stamp.arrival if view.result and looked else nan
        self._paints.extend((ended, frame, mask, STATES.index(view.state)))
        if view.frame:
            self._trace.add(Stage.PAINT, view.frame.stamp, began, ended)
            self._first_picture = self._first_picture or ended
            self.frame_size = view.frame.pixels.shape[1::-1]
        if looked:
            self._first_mask = self._first_mask or ended

    def tick(self, counts: Counter[str], *, building: bool = False) -> None:
        """Call it often, with the run's counts so far."""
        now = perf_counter()
        if self._start is None:
            if building or not self._first_picture or not self._warm_from:
                self._warm_from = now
            elif now >= self._warm_from + WARM_UP_S:
                self._start = now, process_time(), counts
        elif self.times is None and now >= self._start[0] + self._seconds:
            start, cpu_s, before = self._start
            self._trace.on = False
            self.times = Times(
                start,
                now,
                self._trace.spans(),
                np.frombuffer(self._paints.tobytes(), PAINT),
                counts - before,
                process_time() - cpu_s,
                self._first_picture - self._began,
                self._first_mask - self._began if self._first_mask else None,
            )

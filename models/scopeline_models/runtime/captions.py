"""Steadies a video's frame labels, so that a caption neither flickers nor lingers."""

from collections.abc import Callable, Sequence
from math import exp, inf, log

import numpy as np

from scopeline_models.runtime.memory import LONGEST_GAP_S

CHANGE_AFTER_S = 0.3
_ON, _OFF = 0.7, 0.3
_LAG_S = CHANGE_AFTER_S / -log(_OFF)


class SteadyCaptions:
    """A caption follows the recent share of frames that are above the label's threshold.

    Frames count as yes or no, so the delay is the same however sure the model was. It starts
    afresh, with the frame's own verdict, at a step back or a gap in time.
    """

    def __init__(self) -> None:
        self._time = inf
        self._share = np.zeros(0)
        self._shown = np.zeros(0, bool)

    def update(self, votes: Sequence[bool], time: float) -> list[bool]:
        elapsed, self._time, now = time - self._time, time, np.array(votes, float)
        fresh = not 0 < elapsed <= LONGEST_GAP_S
        self._share = now if fresh else now + (self._share - now) * exp(-elapsed / _LAG_S)
        self._shown = self._share > (0.5 if fresh else np.where(self._shown, _OFF, _ON))
        return self._shown.tolist()


def caption_line(
    captions: Sequence[str] | None, fits: Callable[[str], bool] = lambda line: True
) -> str:
    """`captions` is None while the model is not looking. Those that do not fit are counted."""
    if not captions:
        return f"In view: {'not looking' if captions is None else 'nothing named'}"
    lines = [
        f"In view: {', '.join(captions[: len(captions) - rest])}{f' and {rest} more' * (rest > 0)}"
        for rest in range(len(captions))
    ]
    return next(filter(fits, lines), lines[-1])

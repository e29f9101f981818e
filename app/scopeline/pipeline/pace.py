"""Decides whether masks come fast enough to be shown without blinking."""

from collections import deque

from scopeline.pipeline.messages import OUTLINE_LIFE_S
from scopeline.pipeline.state import State

_LAPSES = 3
_LAPSE_WINDOW_S = 3.0
_RECOVERY_S = 2.0
_HEADROOM_S = 0.016


class Pace:
    """A mask stays up until the next is ready, so its delay plus one more run must fit its life.

    One stall only hides the outline while it lasts. A model that is slow twice running, or lapses
    that keep coming, set `verdict` until there is lasting headroom. A slow first run sets it too,
    until a quick second one shows that it was only starting up.
    """

    def __init__(self) -> None:
        self.verdict: State | None = None
        self._was_slow = True
        self._in_lapse, self._runs = False, 0
        self._lapses: deque[float] = deque(maxlen=_LAPSES)
        self._tight_at = 0.0

    def observe(
        self, now: float, compute_s: float, slack_s: float, *, blinked: bool = True
    ) -> None:
        """A mask came, after `compute_s` of work, with `slack_s` left of the last one's life.

        Nothing has `blinked` if the last one came too late to be shown, as in a stall's backlog.
        """
        self._runs += 1
        slow, lapse = 2 * compute_s > OUTLINE_LIFE_S, slack_s < 0
        if lapse and blinked:
            self._lapses.append(now)
        if slow or slack_s < _HEADROOM_S:
            self._tight_at = now

        heavy = 3 * compute_s > OUTLINE_LIFE_S
        blinking = len(self._lapses) == _LAPSES and now - self._lapses[0] < _LAPSE_WINDOW_S
        if (slow and self._was_slow) or (lapse and heavy and self._in_lapse):
            self.verdict = State.TOO_SLOW
        elif lapse and blinking:
            self.verdict = self.verdict or (State.TOO_SLOW if heavy else State.VIDEO_LATE)
        elif now - self._tight_at > _RECOVERY_S or (self._runs == 2 and not heavy):
            self.verdict = None
        self._was_slow, self._in_lapse = slow, lapse

"""Moves the newest mask onto the frame that is being shown."""

from scopeline.pipeline.messages import Carry, Frame, Result
from scopeline_models.runtime.motion import STILL


class Carrier:
    """For the thread that paints, which asks for the same view many times."""

    def __init__(self) -> None:
        self._asked: tuple[Result, Frame, int] | None = None
        self._carry: Carry | None = None

    def carry(self, result: Result, frame: Frame, later: float) -> Carry | None:
        """`later` is the result's age. None if the frame shows another scene altogether."""
        mask = result.segmentation
        asked = result, frame, sum(held.lasts(later) for held in mask.held)
        if asked != self._asked:
            same_mask = self._asked and self._asked[0].stamp == result.stamp
            guess = self._carry.motion if same_mask and self._carry else STILL
            motion = STILL if result.stamp == frame.stamp else mask.motion_to(frame.pixels, guess)
            carry = motion and Carry(mask.carried(motion, later), motion, later)
            self._asked, self._carry = asked, carry
        return self._carry

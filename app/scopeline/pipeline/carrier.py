"""Moves the newest mask onto the frame that is being shown."""

from scopeline.pipeline.messages import Carry, Frame, Result
from scopeline_models.runtime.motion import Move

# One frame at 50 or 60 FPS: tissue hardly moves in it, and following it would slow the model.
_NOT_WORTH_MOVING_S = 0.021


class Carrier:
    """For the thread that paints, which asks for the same view many times."""

    def __init__(self) -> None:
        self._asked: tuple[Result, Frame, int] | None = None
        self._carry: Carry | None = None
        self._followed_to = 0.0

    def carry(self, result: Result, frame: Frame, later: float) -> Carry | None:
        """`later` is the result's age. None if the frame shows another scene altogether."""
        mask = result.segmentation
        asked = result, frame, sum(held.lasts(later) for held in mask.held)
        if asked != self._asked:
            same_mask = self._asked and self._asked[0].stamp == result.stamp
            move = self._carry.move if same_mask and self._carry else None
            if _is_recent(result, frame):
                move, self._followed_to = Move(), result.stamp.time
            elif move is None or abs(frame.stamp.time - self._followed_to) >= _NOT_WORTH_MOVING_S:
                move, self._followed_to = mask.move_to(frame.pixels, move), frame.stamp.time
            carry = move and Carry(mask.carried(move, later), move, later)
            self._asked, self._carry = asked, carry
        return self._carry


def _is_recent(result: Result, frame: Frame) -> bool:
    # A model that keeps up is then about to give the mask between the two.
    keeps_up = result.compute_s < _NOT_WORTH_MOVING_S
    frames = 2 if keeps_up and frame.stamp.number - result.stamp.number == 2 else 1
    return abs(frame.stamp.time - result.stamp.time) < frames * _NOT_WORTH_MOVING_S

"""The field of view and the state of the view, for a still or through a video."""

import math
from dataclasses import dataclass

from scopeline_calibration.arrays import Picture
from scopeline_calibration.field import Field, FieldTracker
from scopeline_calibration.view.freeze import FreezeWatch
from scopeline_calibration.view.graphics import looks_drawn, may_be_drawn
from scopeline_calibration.view.obscurity import sight_in
from scopeline_calibration.view.patch import Patch
from scopeline_calibration.view.scope import find_scope_field
from scopeline_calibration.view.sight import Sight
from scopeline_calibration.view.surround import Surround
from scopeline_calibration.view.verdict import SteadyVerdict

_REMEMBER_EVERY_S = 0.5
_DIM_LEVEL = 48


@dataclass(frozen=True)
class Observation:
    """`field` is None exactly when there is no scope picture. Only a clear view can be `frozen`."""

    field: Field | None
    sight: Sight
    frozen: bool = False


def observe_still(picture: Picture) -> Observation:
    field = find_scope_field(picture)
    return Observation(field, sight_in(Patch(picture, field)) if field else Sight.NO_SCOPE_PICTURE)


class Observer:
    """Follows one video. Times are in seconds; frames may be skipped, and time may jump back.

    `glimpsed` is the last frame's own verdict, which `update` reports only once it has lasted.
    """

    def __init__(self) -> None:
        self.glimpsed = Sight.NO_SCOPE_PICTURE
        self._tracker = FieldTracker(find_scope_field)
        self._verdict = SteadyVerdict()
        self._freeze = FreezeWatch()
        self._time = -math.inf
        self._field: Field | None = None
        self._surround: Surround | None = None
        self._remembered_at = -math.inf
        self._drawn = False

    def update(self, picture: Picture, time: float) -> Observation:
        if self._field is not None and self._field.frame_size != picture.shape[1::-1]:
            self._field = None
        if time < self._time:
            self._verdict, self._freeze = SteadyVerdict(), FreezeWatch()
        self._time = time

        patch, self.glimpsed = self._look(picture, time)
        sight = self._verdict.update(self.glimpsed, time)
        if patch is None or sight is not Sight.CLEAR:
            self._freeze = FreezeWatch()
            return Observation(None if sight is Sight.NO_SCOPE_PICTURE else self._field, sight)
        return Observation(self._field, sight, self._freeze.update(patch, time))

    def look_early(self, picture: Picture, time: float) -> None:
        """With the frame last given to `update`, while there is nothing else to do."""
        if self.glimpsed is Sight.CLEAR:
            self._tracker.look_early(picture, time)

    def _look(self, picture: Picture, time: float) -> tuple[Patch | None, Sight]:
        """This frame's own verdict."""
        held, seen, changed = None, Sight.NO_SCOPE_PICTURE, False
        if self._field is not None:
            held = Patch(picture, self._field)
            seen = sight_in(held, self._verdict.sight)
            # The tracker is not shown these: it would lose the field, or take an inset for it.
            if seen in (Sight.DARK, Sight.GLARE) and self._is_same_screen(picture, held):
                return held, seen
            # A menu must not show through the held field until the tracker's next look.
            drawn = may_be_drawn(held) and looks_drawn(held)
            changed, self._drawn = drawn != self._drawn, drawn

        field = self._tracker.update(picture, time, look=changed)
        if field is None:
            dim = held is not None and held.share(held.brightest > _DIM_LEVEL) < 0.1
            if held is not None and dim and self._is_same_screen(picture, held):
                return held, Sight.DARK
            return None, Sight.NO_SCOPE_PICTURE
        if field is not self._field or abs(time - self._remembered_at) > _REMEMBER_EVERY_S:
            self._surround, self._remembered_at = Surround(picture, field), time
        if held is None or field is not self._field:
            self._field, held = field, Patch(picture, field)
            seen = sight_in(held, self._verdict.sight)
        return held, seen

    def _is_same_screen(self, picture: Picture, held: Patch) -> bool:
        """Whether the field has merely emptied, as against a black or white slate or menu."""
        return (
            self._surround is not None and not held.lettered and self._surround.is_kept_in(picture)
        )

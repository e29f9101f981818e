"""The sector: the part of an ultrasound scanner's screen that shows echoes."""

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture, Plane, Points
from scopeline_calibration.field import Field, FieldTracker
from scopeline_calibration.field.shape import RIM_SAMPLES, depths
from scopeline_calibration.view.echoes import LONGER_SIDE, Echoes
from scopeline_calibration.view.observer import Observation
from scopeline_calibration.view.sight import Sight

_WHOLE_SHARE = 0.96
# Of the sector's box.
_MIDDLE, _NOTCH_SHARE = (0.35, 0.65), 0.4
# Of its longer side. The first is about the error of its edge and of a model's outline together.
_TOUCHING_SHARE, _NEAR_SHARE = 0.01, 0.06
_BARE_SHARE = 0.04
# In the pixels and grey levels of `Echoes`.
_STEP_REACH, _STEP = 4, 20


def find_sector(picture: Picture) -> Field | None:
    """The convex hull of the echoes, which takes in urine and shadows. None for a blank or a menu.

    Two panes side by side give one field round both.
    """
    echoes = Echoes(picture)
    if (mask := echoes.mask()) is None:
        return None
    size = picture.shape[1], picture.shape[0]
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    corners = cv2.convexHull(np.vstack(outlines)) + np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
    hull = cv2.convexHull(corners.reshape(-1, 2).astype(np.float32)).reshape(-1, 2)
    if cv2.contourArea(hull) > _WHOLE_SHARE * echoes.grey.size:
        return Field.whole(size)
    scale = np.divide(size, echoes.grey.shape[::-1])
    # Never sure: the deep end of a sector fades to the black of the screen.
    return Field.around(hull * scale, size, sure=False, edges=_steps(hull, echoes.grey) * scale)


def find_divide(picture: Picture) -> int | None:
    """The column between two panes side by side, if the picture plainly has two.

    No shadow reaches up to the skin, so a deep notch from the top can only lie between two sectors.
    """
    if (mask := Echoes(picture).mask()) is None:
        return None
    left, top, width, height = cv2.boundingRect(mask)
    mask = mask[top : top + height, left : left + width]
    skin = np.where(mask.any(0), mask.argmax(0), height)
    first, last = (round(share * width) for share in _MIDDLE)
    deepest = skin[first:last].max()
    if deepest - max(skin[:first].min(), skin[last:].min()) < _NOTCH_SHARE * height:
        return None
    column = left + first + np.median(np.flatnonzero(skin[first:last] == deepest)) + 0.5
    return round(column * max(max(picture.shape[:2]) / LONGER_SIDE, 1))


def reaches_edge(outline: Points, sector: Field, picture: Picture) -> bool:
    """Whether a closed curve of evenly spaced points runs up against the sector's edge."""
    side = max(sector.box.size)
    inside = depths(outline, sector.outline)
    if inside.min() < (slack := max(_TOUCHING_SHARE * side, 1.5)):
        return True
    if not (near := inside < _NEAR_SHARE * side).any():
        return False
    # A logo, or the probe's curve, keeps the hull off the true edge. Beyond that, all is black.
    along = np.roll(outline, -1, 0) - np.roll(outline, 1, 0)
    aside = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True).clip(1e-9)
    aside *= np.sign(cv2.contourArea(outline.astype(np.float32), oriented=True))
    echoes = Echoes(picture)
    scale = echoes.grey.shape[0] / picture.shape[0]
    bare = [echoes.are_bare((outline + n * slack * aside) * scale) for n in (1, 2, 3)]
    return bool(np.all([near, *bare], 0).mean() > _BARE_SHARE)


def observe_sector(picture: Picture) -> Observation:
    return _observation(find_sector(picture))


class SectorObserver:
    """Follows one video, as `Observer` does. A frozen picture is normal, so none is reported."""

    def __init__(self) -> None:
        self._tracker = FieldTracker(find_sector)

    def update(self, picture: Picture, time: float) -> Observation:
        return _observation(self._tracker.update(picture, time))

    def look_early(self, picture: Picture, time: float) -> None:
        """With the frame last given to `update`, while there is nothing else to do."""
        self._tracker.look_early(picture, time)


def _observation(field: Field | None) -> Observation:
    return Observation(field, Sight.CLEAR if field else Sight.NO_SCOPE_PICTURE)


def _steps(hull: Points, grey: Plane) -> Points:
    """Those of evenly spaced points round `hull` at which the echoes end abruptly."""
    ring = np.vstack([hull, hull[:1]])
    along = np.r_[0, np.linalg.norm(np.diff(ring, axis=0), axis=1).cumsum()]
    at = np.linspace(0, along[-1], RIM_SAMPLES, endpoint=False)
    rim = np.column_stack([np.interp(at, along, axis) for axis in ring.T])
    outwards = rim - rim.mean(0)
    outwards *= _STEP_REACH / np.linalg.norm(outwards, axis=1, keepdims=True)
    last = np.subtract(grey.shape[::-1], 1)
    inside, outside = (
        grey[tuple(np.clip(rim + way * outwards, 0, last).astype(int).T[::-1])].astype(int)
        for way in (-1, 1)
    )
    return rim[inside - outside > _STEP]

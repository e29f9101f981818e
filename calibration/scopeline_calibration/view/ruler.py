"""An ultrasound scanner's depth ruler, whose ticks move when the depth or zoom is changed."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture, Plane, Points, Size
from scopeline_calibration.field import Box, Field
from scopeline_calibration.scaling import shrunk

_LONGER_SIDE = 960
_FEWEST_TICKS, _LONGEST_GAP = 5, 5
_EVEN_SHARE, _KEPT_SHARE = 0.7, 0.75
# In grey levels: a tick itself, and its mean across the strip.
_BRIGHT, _FAINT = 35, 12
_STRIP_SHARE = 0.006


@dataclass(frozen=True, eq=False)
class Ruler:
    """`ticks` are distances in pixels along the line between its `ends`."""

    frame_size: Size
    ends: Points
    ticks: Plane

    @classmethod
    def along(cls, picture: Picture, ends: Points) -> Self | None:
        """None if there are no ticks to watch."""
        ticks = _ticks(picture, ends)
        return cls((picture.shape[1], picture.shape[0]), ends, ticks) if len(ticks) > 2 else None

    @classmethod
    def beside(cls, picture: Picture, sector: Field) -> Self | None:
        """The longest upright row of evenly spaced ticks outside the sector."""
        grey = shrunk(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), _LONGER_SIDE)
        bright = cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, np.ones((9, 1), np.uint8)) > _BRIGHT
        bright &= sector.draw(Box(0, 0, *sector.frame_size), grey.shape[::-1]) == 0
        begins = bright[1:] & ~bright[:-1]
        scale, spans = picture.shape[0] / len(grey), []
        for column in np.flatnonzero(begins.sum(0) >= _FEWEST_TICKS).tolist():
            rows = np.flatnonzero(begins[:, column]) + 1
            gaps = np.diff(rows)
            usual = np.median(gaps)
            # A tick may be missing: too faint, under a marker, or inside the sector.
            steps = np.clip(np.rint(gaps / usual), 1, _LONGEST_GAP)
            even = np.flatnonzero(abs(gaps / steps - usual) <= (1 + 0.05 * usual) / np.sqrt(steps))
            if len(even) >= max(_EVEN_SHARE * len(gaps), _FEWEST_TICKS - 1):
                spans.append((gaps[even].sum(), column, rows[even[0]], rows[even[-1] + 1]))
        length, column, top, bottom = max(spans, default=(0, 0, 0, 0))
        if length * scale < 0.4 * sector.box.size[1]:
            return None
        return cls.along(picture, (np.array([(column, top), (column, bottom)]) + 0.5) * scale)

    def is_in(self, picture: Picture) -> bool:
        """Whether the ticks are where they were. A focus marker may come and go among them."""
        if picture.shape[1::-1] != self.frame_size or not len(now := _ticks(picture, self.ends)):
            return False
        slack = max(0.002 * self.frame_size[1], 1.5)
        kept = np.count_nonzero(abs(self.ticks[:, None] - now).min(1) <= slack)
        return bool(kept >= _KEPT_SHARE * max(len(self.ticks), len(now)))


def _ticks(picture: Picture, ends: Points) -> Plane:
    reach = max(round(_STRIP_SHARE * picture.shape[1]), 3)
    length = float(np.linalg.norm(ends[1] - ends[0]))
    along = (ends[1] - ends[0]) / max(length, 1)
    across = np.array([along[1], -along[0]])
    placing = np.column_stack([across, along, ends[0] - 0.5 - reach * (across + 2 * along)])
    size = 2 * reach + 1, round(length) + 4 * reach
    strip = cv2.warpAffine(picture, placing, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    profile = cv2.cvtColor(strip, cv2.COLOR_BGR2GRAY).mean(1)
    lit = np.r_[False, profile > np.percentile(profile, 25) + _FAINT, False]
    return np.flatnonzero(np.diff(lit)).reshape(-1, 2).mean(1)

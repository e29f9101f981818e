"""Tells echoes from what an ultrasound scanner draws round them: text, panels, rulers and bars."""

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture, Plane, Points
from scopeline_calibration.view.patch import square

LONGER_SIDE = 320
# In grey levels.
_DARKEST_SCREEN = 48
_ABOVE_SCREEN, _BARE_ABOVE_SCREEN, _PANEL_ABOVE_SCREEN = 1, 3, 8
_STROKE = 60
_CLEAR_ECHO = 16
_GROUND_LEVELS, _HALO_RATIO = 15, 6
# In pixels at `LONGER_SIDE`.
_RUN = np.ones((1, 21), np.uint8)
_THINNEST, _BAR_WIDTH, _NEAR = 5, 12, 12
# Of the frame, then of the largest piece.
_LEAST_SHARE = 0.01
_SCRAP_SHARE, _PANE_SHARE = 0.01, 0.3
_SHARP_SHARE, _GROUND_SHARE = 0.5, 0.3


class Echoes:
    """One picture, sampled down. Masks are 0 or 1."""

    def __init__(self, picture: Picture) -> None:
        scale = min(LONGER_SIDE / max(picture.shape[:2]), 1)
        size = [max(round(side * scale), 1) for side in picture.shape[1::-1]]
        # Sampling, unlike averaging, is quick, and keeps lettering thin and speckle rough.
        self.grey: Plane = cv2.cvtColor(cv2.resize(picture, size), cv2.COLOR_BGR2GRAY)
        self._clean = cv2.medianBlur(self.grey, 3)
        self._screen = _screen_level(self._clean)
        self._lit = (self._clean > self._screen + _ABOVE_SCREEN).view(np.uint8)

    def mask(self) -> Plane | None:
        """None if there are no echoes."""
        panels = self._panels()
        found = self._sector(self._lit & ~panels & ~self._lettering(panels))
        if found is None and (found := self._drawn_fan()) is None:
            return None
        # Taking out strokes also took the bright skin line, and the opening rounded the corners.
        found |= cv2.dilate(found, square(5)) & self._lit & ~panels
        return None if self._is_print(found) else self._without_halo(found)

    def are_bare(self, points: Points) -> Plane:
        """Whether the screen is black at each point, given in this smaller picture's pixels."""
        x, y = np.clip(points, 0, np.subtract(self.grey.shape[::-1], 1)).astype(int).T
        return self._clean[y, x] <= self._screen + _BARE_ABOVE_SCREEN

    def _is_print(self, found: Plane) -> bool:
        """Compression can join lines of text, but they stay sharp strokes on one ground."""
        sharp = cv2.morphologyEx(self.grey, cv2.MORPH_GRADIENT, square(3)) > _STROKE
        if cv2.mean(sharp.view(np.uint8), found)[0] < _SHARP_SHARE:
            return False
        counts = np.bincount(self.grey[found > 0], minlength=256)
        return bool(
            np.convolve(counts, np.ones(_GROUND_LEVELS)).max() > _GROUND_SHARE * counts.sum()
        )

    def _without_halo(self, found: Plane) -> Plane:
        """JPEG leaves a faint fringe round a sector, which would hide a bladder's touching it."""
        above = cv2.subtract(self._clean, np.full_like(found, self._screen))
        bright = np.greater_equal(above, cv2.dilate(above, square(9)) // _HALO_RATIO)
        return np.where(bright, found, cv2.erode(found, square(9)))

    def _panels(self) -> Plane:
        """Lit, and constant along a level or plumb run, as speckle never is."""
        ruled = np.zeros_like(self._lit)
        for run in (_RUN, _RUN.T):
            flat = cv2.morphologyEx(self._clean, cv2.MORPH_GRADIENT, run) <= 1
            ruled |= cv2.dilate(flat.view(np.uint8), run)
        return ruled & (self._clean > self._screen + _PANEL_ABOVE_SCREEN)

    def _lettering(self, panels: Plane) -> Plane:
        """Thin strokes on the bare screen or a panel, with the halo that compression gives them."""
        strokes = cv2.morphologyEx(self.grey, cv2.MORPH_TOPHAT, square(5)) > _STROKE
        strokes |= (cv2.morphologyEx(self.grey, cv2.MORPH_BLACKHAT, square(5)) > _STROKE) & (
            cv2.dilate(panels, square(9)) > 0
        )
        ground: Plane = panels | (self.grey <= self._screen + _ABOVE_SCREEN)
        return cv2.dilate(strokes.astype(np.uint8) & cv2.dilate(ground, square(7)), square(5))

    def _sector(self, candidates: Plane) -> Plane | None:
        """The largest piece, and those that a shadow, urine or a pane's border parts from it."""
        solid = cv2.morphologyEx(candidates, cv2.MORPH_OPEN, square(_THINNEST))
        count, labels, stats, _ = cv2.connectedComponentsWithStats(solid, connectivity=4)
        left, top, width, height, area = stats.T
        clear = np.bincount(labels[self._clean > self._screen + _CLEAR_ECHO], minlength=count)
        clear[0] = 0
        main = int(clear.argmax())
        if clear[main] < _LEAST_SHARE * labels.size or min(stats[main, 2:4]) < _BAR_WIDTH:
            return None

        def overlap(start: Plane, length: Plane) -> Plane:
            end = start + length
            return np.minimum(end, end[main]) - np.maximum(start, start[main])

        across, down = overlap(left, width), overlap(top, height)
        in_line = across > 0.8 * width
        beside = (across > -_NEAR) & (down > 0.8 * height)
        stout = (np.minimum(width, height) >= _BAR_WIDTH) & (area > _SCRAP_SHARE * area[main])
        kept = stout & (in_line | beside | (clear > _PANE_SHARE * clear[main]))
        kept[0], kept[main] = False, True
        return kept.view(np.uint8)[labels]

    def _drawn_fan(self) -> Plane | None:
        """A simulator's fan is as flat as a menu's panel, but its sides slant."""
        found = self._sector(self._lit)
        if found is None:
            return None
        pixels = cv2.findNonZero(found)
        _, _, width, height = cv2.boundingRect(pixels)
        hull = cv2.convexHull(pixels)
        x, y = hull.reshape(-1, 2).T
        fills = cv2.contourArea(hull) / (width * height)
        narrow_top = np.ptp(x[y <= y.min() + 1]) < 0.8 * width
        return found if narrow_top and 0.4 < fills < 0.92 else None


def _screen_level(grey: Plane) -> int:
    """The top of the screen's own black, which a capture card lifts and makes noisy."""
    border = np.concatenate([grey[:4].flat, grey[-4:].flat, grey[:, :4].flat, grey[:, -4:].flat])
    counts = np.bincount(border, minlength=256)
    level = usual = int(counts[:_DARKEST_SCREEN].argmax())
    if counts[max(usual - 2, 0) : usual + 3].sum() < 0.25 * len(border):
        return 0
    while level < usual + 4 and counts[level + 1] > 0.25 * counts[usual]:
        level += 1
    return level

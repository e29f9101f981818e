"""How the tissue has moved in the picture from one frame to a later one."""

import threading
from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture, Plane, Size
from scopeline_calibration.fibres import without_honeycomb
from scopeline_calibration.field import Field

_SIDE = 96
_SIZE, _BROAD = (_SIDE, _SIDE), (21, 21)
_LOST_BELOW, _CUT_BELOW, _SURE_FROM = 0.35, 0.47, 0.72  # of `Motion.agreement`
_CLEARLY_BETTER = 0.1
_NOISE = 0.001  # the variance of a featureless view's relief
_BURNT_LEVEL, _WHITE_LEVEL, _FLASH_SHARE = 215, 245, 0.15
_VEILED_RELIEF = 0.3
_MOST_TINT = 0.05
_LEAST_OVERLAP = 0.6
_WORTH_MOVING = 0.9
_MOST_ZOOM = 1.6

Similarity = tuple[float, float, float, float]
"""`(a, b, x, y)` takes `(u, v)` to `(a·u − b·v + x, b·u + a·v + y)`, in a field's box of side 1."""
STILL: Similarity = (1.0, 0.0, 0.0, 0.0)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.finder = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_ULTRAFAST)
        self.finder.setFinestScale(1)
        self.finder.setPatchStride(3)


_this_thread = _PerThread()


class Move(NamedTuple):
    """It is `unsure` where a flash, or something before the lens, or speed hides the tissue."""

    similarity: Similarity = STILL
    unsure: bool = False


class Scene:
    """A frame's field, small and grey. Any thread may read it."""

    def __init__(self, picture: Picture, field: Field, pitch: float | None = None) -> None:
        crop = picture[field.box.slices]
        if pitch:  # A honeycomb stands still, and would hold the flow back.
            crop = without_honeycomb(crop, pitch)
        # Nine samples a pixel average out the noise, at the same cost for any frame.
        samples = cv2.resize(crop, (3 * _SIDE,) * 2, interpolation=cv2.INTER_NEAREST)
        grey = cv2.cvtColor(samples, cv2.COLOR_BGRA2GRAY)
        self.grey = cv2.resize(grey, _SIZE, interpolation=cv2.INTER_AREA)
        self.inside, self._box = _inside(field), field.box
        self._samples = samples

    @property
    def hue(self) -> Plane:
        colour = np.add(cv2.mean(cv2.resize(self._samples, _SIZE), self.inside)[:3], 1)
        return colour / colour.sum()

    def lines_up_with(self, other: "Scene") -> bool:
        """Whether the field has stayed where it was, near enough for the flow to bear it."""
        return max(np.abs(np.subtract(self._box, other._box))) < 0.1 * max(self._box.size)

    @cached_property
    def relief(self) -> Plane:
        """Local contrast from −1 to 1, so that a glint counts for no more than a vessel."""
        # The black surround is left out of the mean, or any two views would agree along the rim.
        lit, area = (
            cv2.boxFilter(p, cv2.CV_32F, _BROAD) for p in (self.grey & self.inside, self.inside)
        )
        return np.tanh((cv2.blur(self.grey, (3, 3)) - 255 * lit / (area + 0.01)) / 14)

    @property
    def weights(self) -> Plane:
        return cv2.blur(self.inside, (9, 9)) * np.float32(1 / 255)

    @property
    def detail(self) -> float:
        return cv2.mean(self.relief**2, self.inside)[0]

    @property
    def burnt(self) -> float:
        return cv2.mean((self.grey > _BURNT_LEVEL).view(np.uint8), self.inside)[0]


class Motion:
    """`agreement` is about 1 where the flow explains `now`, and about 0.3 across a cut.

    What may be a `cut` may also be a quick sweep; only when it is `lost` is the flow worthless.
    A view that a flash or something before the lens has `veiled` shows no motion, and is no cut.
    """

    def __init__(self, before: Scene, now: Scene, guess: Similarity = STILL) -> None:
        self.agreement, self._sources = _followed(before, now, guess)
        if self.agreement < _SURE_FROM:
            # The flow can miss a quick sweep, which shows as one shift of the whole view.
            (x, y), _ = cv2.phaseCorrelate(before.relief * before.weights, now.relief * now.weights)
            agreement, sources = _followed(before, now, (1, 0, x / _SIDE, y / _SIDE))
            if agreement > self.agreement + _CLEARLY_BETTER:
                self.agreement, self._sources = agreement, sources
        doubtful = self.agreement < _SURE_FROM
        self._before, self._now = before, now
        self._flashed = doubtful and now.burnt > before.burnt + _FLASH_SHARE
        self.veiled = self._flashed or (doubtful and now.detail < _VEILED_RELIEF * before.detail)
        recoloured = doubtful and np.abs(now.hue - before.hue).max() > _MOST_TINT
        self.lost = not self.veiled and (recoloured or self.agreement < _LOST_BELOW)
        self.cut = self.lost or (not self.veiled and self.agreement < _CUT_BELOW)
        if self.veiled:
            self._sources = _grid(_SIZE)

    def visible(self, size: Size) -> Plane | float:
        """0 where a flash has burnt the view out, and 1 elsewhere."""
        return cv2.resize(self._now.grey, size) < _WHITE_LEVEL if self._flashed else 1.0

    def sources(self, size: Size) -> Plane:
        """For `remapped`: where each pixel of a plane of this size was before."""
        scale = np.float32(np.divide(size, _SIDE))
        shifts = cv2.transform(self._sources - _grid(_SIZE), np.diag(scale))
        return _grid(size) + cv2.resize(shifts, size)

    def similarity(self, region: Plane) -> Similarity:
        """The turn, zoom and shift that best follow `region`, a 0 or 1 plane of the view before."""
        around = cv2.dilate(cv2.resize(region, _SIZE), np.ones((5, 5), np.uint8))
        fitted = self._fitted(around)
        # Flickering light makes a flow out of nothing, which must not shake a still outline.
        return (
            fitted
            if self._misfit(fitted, around) < _WORTH_MOVING * self._misfit(STILL, around)
            else STILL
        )

    def _misfit(self, similarity: Similarity, around: Plane) -> float:
        back = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        returned = cv2.warpAffine(self._now.relief, in_pixels(similarity, _SIZE), _SIZE, flags=back)
        return cv2.mean(cv2.absdiff(returned, self._before.relief), around)[0]

    def _fitted(self, around: Plane) -> Similarity:
        sources = np.ascontiguousarray(self._sources[::3, ::3])
        landed = remapped(around, sources) > 0
        if np.count_nonzero(landed) < 4:
            return STILL
        before, now = (
            (points[landed] + 0.5) / _SIDE for points in (sources, _grid(_SIZE)[::3, ::3])
        )
        fitted, _ = cv2.estimateAffinePartial2D(before, now, method=cv2.LMEDS)
        if fitted is None or not 1 / _MOST_ZOOM < np.hypot(*fitted[:, 0]) < _MOST_ZOOM:
            x, y = np.median(now - before, axis=0).astype(float).round(4).tolist()
            return 1.0, 0.0, x, y
        a, b, x, y = fitted[:, ::2].T.ravel().round(4).tolist()
        return a, b, x, y


def in_pixels(similarity: Similarity, size: Size) -> Plane:
    """As a 2×3 matrix for the pixels of a plane of this size."""
    a, b, x, y = similarity
    linear = np.array([[a, -b], [b, a]]) * np.divide.outer(size, size)
    return np.column_stack([linear, np.multiply((x, y), size) + (linear.sum(1) - 1) / 2])


def remapped(plane: Plane, sources: Plane, *, smooth: bool = False, outside: float = 0) -> Plane:
    how = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
    return cv2.remap(plane, sources, None, how, borderValue=outside)


def _followed(before: Scene, now: Scene, guess: Similarity) -> tuple[float, Plane]:
    """The agreement, and where each pixel of `now` was, by optical flow on top of `guess`."""
    matrix = in_pixels(guess, _SIZE)
    guessed = cv2.warpAffine(before.grey, matrix, _SIZE, borderMode=cv2.BORDER_REPLICATE)
    flow = _this_thread.finder.calc(now.grey, guessed, None)  # type: ignore[call-overload]
    sources = cv2.transform(_grid(_SIZE) + flow, cv2.invertAffineTransform(matrix))
    return _agreement(before, now, sources), sources


def _agreement(before: Scene, now: Scene, sources: Plane) -> float:
    both = cv2.bitwise_and(now.inside, remapped(before.inside, sources))
    expected = remapped(before.relief, sources, smooth=True)
    shared, *own = (
        cv2.mean(product, both)[0]
        for product in (expected * now.relief, expected**2, now.relief**2)
    )
    # A flow that has run out of the field has little left to disagree with.
    overlap = min(cv2.mean(both, now.inside)[0] / 255 / _LEAST_OVERLAP, 1)
    return overlap * (shared + _NOISE) / ((own[0] + _NOISE) * (own[1] + _NOISE)) ** 0.5


@lru_cache(maxsize=4)
def _grid(size: Size) -> Plane:
    return np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size)))


@lru_cache(maxsize=4)
def _inside(field: Field) -> Plane:
    """Without the rim, which stands still."""
    return cv2.erode(field.mask(_SIZE), np.ones((11, 11), np.uint8), borderValue=0)

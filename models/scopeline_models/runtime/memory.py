"""Steadies a video's probabilities with those of its earlier frames."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Plane
from scopeline_calibration.field import Box
from scopeline_models.runtime.manifest import TissueClass
from scopeline_models.runtime.motion import Motion, Scene, remapped
from scopeline_models.runtime.regions import without_specks
from scopeline_models.runtime.segmentation import OLDEST_OUTLINE_S, Held

_LAG_S = 0.2  # for a pixel at 0.5; the surer the model, the sooner it is followed
_SUPPORT = 0.1  # of the threshold: what the model must still give for a pixel to count as seen
_HEADROOM = 1.4  # a fading region is lifted until it stands so far above the threshold
# Of a region: the part whose level counts as its own, and the part that must be seen.
_CORE_SHARE, _SEEN_SHARE = 0.1, 0.2
_MOST_REGIONS = 12
_SOFT_EDGE = 3, 3
LONGEST_GAP_S = 0.5
_LAPSED = np.float32(OLDEST_OUTLINE_S - 1e-4)  # Frame times add up to 200 ms only roughly.


@dataclass(frozen=True)
class _Trace:
    """One class. `unseen` is the time since the model last gave each pixel any support."""

    fused: Plane
    unseen: Plane
    steadied: Plane
    shown: Plane | None

    @classmethod
    def first(cls, plane: Plane, tissue: TissueClass) -> "_Trace":
        unseen = _LAPSED * (plane <= _least_support(plane, tissue))
        return cls(plane, unseen, plane, _shown(plane, tissue))

    def next(self, plane: Plane, tissue: TissueClass, sources: Plane, elapsed: float) -> "_Trace":
        unseen = remapped(self.unseen, sources, outside=OLDEST_OUTLINE_S) + np.float32(elapsed)
        unseen = np.minimum(unseen, _LAPSED) * (plane <= _least_support(plane, tissue))
        lag = _LAG_S * 4 * np.maximum(plane * (1 - plane), 1e-4)
        past = remapped(self.fused, sources, smooth=True) - plane
        fused = steadied = plane + past * np.exp(-elapsed / lag) * (unseen < _LAPSED)
        if self.shown is not None:
            before = remapped(self.steadied, sources, smooth=True)
            steadied = _kept_up(fused, before, remapped(self.shown, sources), unseen, tissue)
        return _Trace(fused, unseen, steadied, _shown(steadied, tissue))

    def held(self) -> Iterator[tuple[Box, float]]:
        for box, inside in _regions(self.shown) if self.shown is not None else ():
            if _is_unseen(ages := self.unseen[box.slices][inside]):
                yield box, round(float(ages.max()), 4)


class Memory:
    """Fuses each frame with the past along the tissue's motion, and keeps up what was shown.

    It starts afresh at a cut, at a step back or a gap in time, and when a threshold is moved.
    """

    def __init__(self) -> None:
        self._traces: list[_Trace] = []
        self._classes: tuple[TissueClass, ...] = ()
        self._anchor: Scene | None = None
        self._time = self._anchored_at = 0.0

    def update(
        self,
        planes: NDArray[np.float32],
        classes: tuple[TissueClass, ...],
        scene: Scene,
        time: float,
    ) -> tuple[NDArray[np.float32], tuple[Held, ...]]:
        """The steadied probabilities, and the regions among them that this frame does not show."""
        elapsed, motion = time - self._time, None
        if self._anchor and 0 < elapsed <= LONGEST_GAP_S and classes == self._classes:
            motion = Motion(self._anchor, scene) if scene.lines_up_with(self._anchor) else None
        # After a flash, the motion is taken from the last frame before it.
        if not (motion and motion.veiled and time - self._anchored_at < OLDEST_OUTLINE_S):
            self._anchor, self._anchored_at = scene, time
        self._time, self._classes = time, classes

        if motion is None or motion.cut:
            self._traces = list(map(_Trace.first, planes, classes))
            return planes, ()
        size = planes.shape[2], planes.shape[1]
        sources, visible = motion.sources(size), motion.visible(size)
        self._traces = [
            trace.next(plane * visible, tissue, sources, elapsed)
            for trace, plane, tissue in zip(self._traces, planes, classes, strict=True)
        ]
        held = (Held(n, *region) for n, trace in enumerate(self._traces) for region in trace.held())
        return np.array([trace.steadied for trace in self._traces], np.float32), tuple(held)


def _kept_up(
    fused: Plane, before: Plane, shown: Plane, unseen: Plane, tissue: TissueClass
) -> Plane:
    """Hysteresis: a region that was `shown` is lifted if it fades, and held if it vanishes."""
    wanted = min(_HEADROOM * tissue.threshold, (1 + tissue.threshold) / 2)
    steadied = fused
    for box, inside in _regions(shown):
        values, ages = fused[box.slices][inside], unseen[box.slices][inside]
        if (values > wanted).mean() > _CORE_SHARE:
            continue
        if not _is_unseen(ages):
            level = np.quantile(values, 1 - _CORE_SHARE)
            kept = fused * np.float32(wanted / max(level, _SUPPORT * tissue.threshold))
        elif _has_new_region(fused, shown, tissue):
            continue  # More likely the same lesion, which the motion has failed to follow.
        else:
            kept = before
        near = np.zeros_like(fused)
        near[box.slices] = inside
        # Its soft edge crosses the threshold where the outline was, so that it cannot creep.
        ceiling = np.minimum(2 * tissue.threshold * cv2.blur(near, _SOFT_EDGE), wanted)
        steadied = np.maximum(steadied, np.minimum(kept, ceiling) * (unseen < _LAPSED))
    return steadied


def _least_support(plane: Plane, tissue: TissueClass) -> float:
    """A model that doubts the whole view supports no part of it."""
    samples = plane[4::8, 4::8]
    usual = float(np.median(samples[samples > 0])) if samples.any() else 0.0
    return min(max(_SUPPORT * tissue.threshold, 2 * usual), tissue.threshold)


def _has_new_region(plane: Plane, shown: Plane, tissue: TissueClass) -> bool:
    found = _shown(plane, tissue)
    regions = _regions(found) if found is not None else ()
    return any(not shown[box.slices][inside].any() for box, inside in regions)


def _is_unseen(ages: Plane) -> bool:
    return int(np.count_nonzero(ages == 0)) < _SEEN_SHARE * len(ages)


def _shown(plane: Plane, tissue: TissueClass) -> Plane | None:
    region = without_specks(plane, tissue.threshold, tissue.min_area)
    return None if region is None else (region > tissue.threshold).view(np.uint8)


def _regions(shown: Plane) -> Iterator[tuple[Box, Plane]]:
    """The largest few: a model that speckles the view must not stall the video."""
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(shown)
    for label in 1 + np.argsort(-statistics[1:, cv2.CC_STAT_AREA])[:_MOST_REGIONS]:
        left, top, width, height = statistics[label, :4].tolist()
        box = Box(left, top, left + width, top + height)
        yield box, labels[box.slices] == label

"""Steadies a video's probabilities with those of its earlier frames."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Plane
from scopeline_calibration.field import Box
from scopeline_models.runtime.held import OLDEST_OUTLINE_S, Held
from scopeline_models.runtime.manifest import TissueClass
from scopeline_models.runtime.motion import Motion, Scene, remapped
from scopeline_models.runtime.regions import components, without_specks

_LAG_S = 0.12  # for a pixel at 0.5; the surer the model, the sooner it is followed
# Of the threshold: what counts as seeing a pixel that was lately above it, and as seeing any.
_FAINT_SUPPORT, _LASTING_SUPPORT = 0.04, 0.5
_PATIENCE_S = 1.0
_HEADROOM = 1.25  # a fading region is lifted until it stands so far above the threshold
# Of a region: the part whose level counts as its own, and the part that must be seen.
_CORE_SHARE, _SEEN_SHARE = 0.1, 0.2
_MOST_REGIONS = 12
_SOFT_EDGE = 3, 3
LONGEST_GAP_S = 0.5
_LAPSED = np.float32(OLDEST_OUTLINE_S - 1e-4)  # Frame times add up to 200 ms only roughly.


@dataclass(frozen=True)
class _Trace:
    """One class. For each pixel, `unseen` is the time since the model gave it any support, and
    `unfound` the time since it was above the threshold.
    """

    fused: Plane
    unseen: Plane
    unfound: Plane
    steadied: Plane
    shown: Plane | None

    @classmethod
    def first(cls, plane: Plane, tissue: TissueClass) -> "_Trace":
        unfound = np.float32(_PATIENCE_S) * (plane <= tissue.threshold)
        unseen = _LAPSED * ~_supported(plane, unfound, tissue)
        return cls(plane, unseen, unfound, plane, _shown(plane, tissue))

    def next(self, plane: Plane, tissue: TissueClass, sources: Plane, elapsed: float) -> "_Trace":
        unfound, unseen = (
            remapped(age, sources, outside=_PATIENCE_S) + elapsed
            for age in (self.unfound, self.unseen)
        )
        unfound *= plane <= tissue.threshold
        unseen *= ~_supported(plane, unfound, tissue)
        lag = _LAG_S * 4 * np.maximum(plane * (1 - plane), 1e-4)
        past = remapped(self.fused, sources, smooth=True) - plane
        fused = steadied = plane + past * np.exp(-elapsed / lag) * (unseen < _LAPSED)
        if self.shown is not None:
            before = remapped(self.steadied, sources, smooth=True)
            steadied = _kept_up(fused, before, remapped(self.shown, sources), unseen, tissue)
            fused = np.where(unseen > 0, steadied, fused)  # A lesion that was held is not new.
        return _Trace(fused, unseen, unfound, steadied, _shown(steadied, tissue))

    def held(self, tissue: int) -> Iterator[Held]:
        for box, inside in _regions(self.shown) if self.shown is not None else ():
            if _is_unseen(ages := self.unseen[box.slices][inside]):
                region = np.zeros(self.unseen.shape, bool)
                region[box.slices] = inside
                yield Held.of(tissue, region, round(float(ages.max()), 4))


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
        held = (region for n, trace in enumerate(self._traces) for region in trace.held(n))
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
            kept = fused * np.float32(wanted / max(level, _FAINT_SUPPORT * tissue.threshold))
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


def _supported(plane: Plane, unfound: Plane, tissue: TissueClass) -> Plane:
    samples = plane[4::8, 4::8]
    # A model that doubts the whole view supports no part of it.
    usual = float(lit[len(lit) // 2]) if len(lit := np.sort(samples[samples > 0])) else 0.0
    faint, lasting = (
        plane > min(max(share * tissue.threshold, 2 * usual), tissue.threshold)
        for share in (_FAINT_SUPPORT, _LASTING_SUPPORT)
    )
    return lasting | (faint & (unfound < _PATIENCE_S))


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
    window, labels, statistics = components(shown)
    for label in 1 + np.argsort(-statistics[1:, cv2.CC_STAT_AREA])[:_MOST_REGIONS]:
        left, top, width, height = statistics[label, :4].tolist()
        inside = labels[top : top + height, left : left + width] == label
        left, top = left + window.left, top + window.top
        yield Box(left, top, left + width, top + height), inside

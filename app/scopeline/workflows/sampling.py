"""Takes a few frames a second from a recording, cropped as the model sees them."""

from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from math import inf

import cv2
import numpy as np
from numpy.typing import NDArray

from scopeline.cases.case import Case
from scopeline.cases.marks import Marks
from scopeline.overlay.blanking import Blanking
from scopeline.video.decoded import Decoded
from scopeline.video.source import Source
from scopeline_calibration.arrays import Picture
from scopeline_calibration.view import Observer, Sight
from scopeline_models.datasets.signatures import SignatureIndex, signature

Times = NDArray[np.float64]
# Further ahead than this, starting again from a keyframe beats decoding all the way.
_SEEK_BEYOND_S = 6.0
_TIME_SLACK_S = 1e-3


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """`ranges` are pairs of seconds. `budget` is for all the recordings together."""

    fps: float = 5.0
    ranges: Sequence[tuple[float, float]] = ((0, inf),)
    budget: int | None = None
    skip_duplicates: bool = False
    skip_blank: bool = False

    def times(self, video: Source) -> Times:
        step, duration = 1 / min(self.fps, float(video.rate)), video.duration
        spans = ((start, min(end, duration) - _TIME_SLACK_S) for start, end in self.ranges)
        return np.unique(np.concatenate([np.arange(*span, step) for span in spans]))

    def quotas(self, available: Sequence[int]) -> list[int]:
        """Equal shares of the budget. What a short recording cannot use goes to the others."""
        quotas, left = list(available), sum(available) if self.budget is None else self.budget
        for done, index in enumerate(np.argsort(available, kind="stable").tolist()):
            quotas[index] = min(available[index], left // (len(available) - done))
            left -= quotas[index]
        return quotas


def sampled(
    case: Case, times: Times, quota: int, sampling: Sampling, skipped: Counter[str]
) -> Generator[tuple[float, Picture]]:
    """Up to `quota` BGR crops with their times: the first fit frame of each stretch."""
    observer, blanking = Observer(), Blanking(boxes=Marks.of(case).blanks)
    kept: SignatureIndex[bool] = SignatureIndex()
    filled, last_time = -1, -inf
    with case.video() as video, closing(_Reader(video)) as reader:
        for number, time in enumerate(times.tolist() if quota else ()):
            if (stretch := number * quota // len(times)) == filled:
                continue
            if (decoded := reader.at(time)) is None:
                return
            if decoded.time == last_time:
                continue
            last_time, picture = decoded.time, decoded.picture()
            seen = observer.update(picture, decoded.time)
            if decoded.damaged:
                skipped["damaged"] += 1
            elif seen.field is None:
                skipped["with no scope picture"] += 1
            elif sampling.skip_blank and observer.glimpsed is not Sight.CLEAR:
                skipped["blank"] += 1
            elif sampling.skip_duplicates and kept.find(signed := signature(picture, seen.field)):
                skipped["like an earlier one"] += 1
            else:
                if sampling.skip_duplicates:
                    kept.add(signed, True)
                filled, crop = stretch, blanking.applied(picture, seen.field)[seen.field.box.slices]
                yield decoded.time, cv2.cvtColor(crop, cv2.COLOR_BGRA2BGR)


class _Reader:
    def __init__(self, video: Source) -> None:
        video.read_ahead(cores_kept=0)
        self._video, self._frames = video, video.frames()
        self._current: Decoded | None = None

    def at(self, time: float) -> Decoded | None:
        """The frame that shows at `time`. Times must rise."""
        if time - (self._current.time if self._current else 0) > _SEEK_BEYOND_S:
            self._frames.close()
            self._frames, self._current = self._video.frames(time), None
        time += _TIME_SLACK_S
        while self._current is None or self._current.time + self._current.duration <= time:
            if (following := next(self._frames, None)) is None:
                return None
            self._current = following
        return self._current

    def close(self) -> None:
        self._frames.close()

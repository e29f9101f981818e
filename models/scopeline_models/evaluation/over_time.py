"""How an outline behaves over a video: flicker, delay, misses and false alarms."""

from bisect import bisect
from collections.abc import Sequence
from itertools import groupby, pairwise
from math import inf
from statistics import fmean, median
from typing import NamedTuple

from scopeline_models.evaluation.results import VideoFigures

_SHORTEST_GAP = 3  # frames; a shorter one in the truth is a labelling slip
_GRACE_S = 0.5


class Glance(NamedTuple):
    """One frame. It is a `hit` if the outline touches the lesion."""

    time: float
    lesion: bool
    outlined: bool
    hit: bool


def video_figures(stretches: Sequence[Sequence[Glance]]) -> VideoFigures | None:
    """None if no stretch has two frames."""
    minutes, flickers, alarms, lesions = 0.0, 0, 0, 0
    waits: list[tuple[float, int]] = []
    for frames in (stretch for stretch in stretches if len(stretch) > 1):
        minutes += (frames[-1].time - frames[0].time) * len(frames) / (len(frames) - 1) / 60
        truth = _without_gaps([frame.lesion for frame in frames])
        outlined = [frame.outlined for frame in frames]
        flickers += _needless_changes(outlined, truth)
        alarms += len(_runs(_misplaced(frames)))
        for run in _runs(truth):
            lesions += 1
            if (first := next((index for index in run if frames[index].hit), None)) is not None:
                waits.append((frames[first].time - frames[run.start].time, first - run.start))
    if not minutes:
        return None
    return VideoFigures(
        minutes=minutes,
        flicker_a_minute=flickers / minutes,
        false_alarms_a_minute=alarms / minutes,
        lesions=lesions,
        lesions_found=len(waits),
        first_outline_s=median(seconds for seconds, _ in waits) if waits else None,
        mean_first_outline_s=fmean(seconds for seconds, _ in waits) if waits else None,
        first_outline_frames=median(count for _, count in waits) if waits else None,
    )


def _runs(states: Sequence[bool]) -> list[range]:
    groups = (list(run) for on, run in groupby(range(len(states)), states.__getitem__) if on)
    return [range(run[0], run[-1] + 1) for run in groups]


def _misplaced(frames: Sequence[Glance]) -> list[bool]:
    """Outlines that touch no lesion, other than just before or after one that does."""
    hits = [-inf, *(frame.time for frame in frames if frame.hit), inf]
    nexts = (bisect(hits, frame.time) for frame in frames)
    return [
        frame.outlined and min(frame.time - hits[n - 1], hits[n] - frame.time) > _GRACE_S
        for frame, n in zip(frames, nexts, strict=True)
    ]


def _without_gaps(truth: list[bool]) -> list[bool]:
    for before, after in pairwise(_runs(truth)):
        if (gap := after.start - before.stop) < _SHORTEST_GAP:
            truth[before.stop : after.start] = [True] * gap
    return truth


def _needless_changes(outlined: Sequence[bool], truth: Sequence[bool]) -> int:
    """Each change of the truth excuses one of the outline in the same direction, early or late."""
    shown, true = [False, *outlined], [False, *truth]
    needless = sum(before != after for before, after in pairwise(shown))
    turns = [index for index in range(1, len(true)) if true[index] != true[index - 1]]
    searched = 1
    for number, turn in enumerate(turns):
        start = max(searched, turns[number - 1] if number else 1)
        end = turns[number + 1] if number + 1 < len(turns) else len(true)
        alike = (n for n in range(start, end) if shown[n - 1] != shown[n] == true[turn])
        if (excused := next(alike, None)) is not None:
            needless, searched = needless - 1, excused + 1
    return needless

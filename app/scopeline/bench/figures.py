"""From a run's raw times to its figures."""

from statistics import median
from typing import Any

import numpy as np

from scopeline.bench.measurement import STATES, Times
from scopeline.pipeline.trace import Stage
from scopeline_models.runtime.held import OLDEST_OUTLINE_S

Figures = dict[str, Any]
PERCENTILES = {"p50": 50, "p90": 90, "p95": 95, "p99": 99, "p99.9": 99.9, "max": 100}


def spread(seconds: np.ndarray) -> dict[str, float | None]:
    """In milliseconds. Each is a value that occurred, so that one stall is never averaged away."""
    if not len(seconds):
        return dict.fromkeys(PERCENTILES)
    values = np.percentile(1000 * seconds, [*PERCENTILES.values()], method="inverted_cdf")
    return dict(zip(PERCENTILES, values.round(3).tolist(), strict=True))


def first_paints(times: Times, what: str) -> tuple[np.ndarray, np.ndarray]:
    """The arrivals of each "frame" or "mask" first painted during the run, and their delays."""
    paints = times.paints[~np.isnan(times.paints[what])]
    first = paints[np.unique(paints[what], return_index=True)[1]]
    first = first[first["at"] > times.start]
    return first[what], first["at"] - first[what]


def timing_figures(times: Times, *, has_model: bool) -> Figures:
    seconds = times.end - times.start
    (_, video), (_, overlay) = first_paints(times, "frame"), first_paints(times, "mask")
    paints = times.paints[times.paints["at"] > times.start]
    spans = times.spans[times.spans["ended"] > times.start]
    not_shown, not_segmented = times.counts["not shown"], times.counts["not segmented"]
    lapses = _lapses(times) if has_model else None
    return {
        "seconds": round(seconds, 3),
        "shown_fps": round(len(video) / seconds, 2),
        "mask_fps": round(len(overlay) / seconds, 2),
        "video_delay_ms": spread(video),
        "frames_not_shown": not_shown,
        "overlay_delay_ms": spread(overlay),
        "frames_not_segmented": not_segmented,
        "overlay_age_ms": spread((paints["at"] - paints["mask"])[~np.isnan(paints["mask"])]),
        "stage_ms": {
            stage.key: spread((spans["ended"] - spans["began"])[spans["stage"] == stage])
            for stage in Stage
        },
        "longest_still_ms": round(1000 * _longest_still(times), 1),
        "without_mask_s": None if lapses is None else round(float(lapses.sum()), 3),
        "longest_without_mask_ms": None if lapses is None else round(1000 * lapses.max(), 1),
        "state_share": _state_share(times),
        "cpu_cores_used": round(times.cpu_s / seconds, 2),
    }


def median_of(runs: list[Any]) -> Any:
    """Figure by figure. One that any run lacks is lacking, and a state that a run lacks is 0."""
    if isinstance(runs[0], dict):
        keys = dict.fromkeys(key for run in runs for key in run)
        return {key: median_of([run.get(key, 0) for run in runs]) for key in keys}
    if None in runs:
        return None
    is_number = isinstance(runs[0], int | float) and not isinstance(runs[0], bool)
    return round(median(runs), 4) if is_number else runs[0]


def _on_screen(times: Times) -> tuple[np.ndarray, np.ndarray]:
    """From when until when each paint stood, within the run."""
    edges = np.append(times.paints["at"], times.end).clip(times.start, times.end)
    return edges[:-1], edges[1:]


def _lapses(times: Times) -> np.ndarray:
    """The length of each stretch with no mask up, or one that a stall has left up too long."""
    since, until = _on_screen(times)
    expiry = np.nan_to_num(times.paints["mask"] + OLDEST_OUTLINE_S).clip(since, until)
    stretch = np.cumsum(expiry > since)
    return np.bincount(stretch, until - expiry)


def _longest_still(times: Times) -> float:
    arrivals, delays = first_paints(times, "frame")
    return float(np.diff([times.start, *(arrivals + delays), times.end]).max())


def _state_share(times: Times) -> dict[str, float]:
    since, until = _on_screen(times)
    spent = np.bincount(times.paints["state"].astype(int), until - since)
    return {
        STATES[state].key: round(float(spent[state] / spent.sum()), 4)
        for state in np.argsort(-spent)
        if spent[state]
    }

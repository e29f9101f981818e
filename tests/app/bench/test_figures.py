"""On a made-up clock, so that every figure has one right value."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline import ScopelineError
from scopeline.bench.budget import Limit
from scopeline.bench.figures import median_of, spread, timing_figures
from scopeline.bench.measurement import PAINT, STATES, Times
from scopeline.bench.setting import Format
from scopeline.pipeline.state import State
from scopeline.pipeline.trace import SPAN


def figures(paints):
    """A paint is its moment, and the arrivals behind its picture and its mask."""
    rows = [(*p, STATES.index(State.TOO_SLOW if np.isnan(p[2]) else State.FOUND)) for p in paints]
    times = Times(10, 20, np.zeros(0, SPAN), np.array(rows, PAINT), Counter(), 5, 0, 0)
    return timing_figures(times, has_model=True)


def steady(arrivals):
    """Each frame is painted after 4 ms with the last mask, and after 12 ms with its own."""
    return [p for a in arrivals for p in ((a + 0.004, a, a - 0.02), (a + 0.012, a, a))]


def test_only_first_paints_within_the_run_count():
    got = figures(steady(np.arange(450, 1000) / 50)[1:])
    assert (got["shown_fps"], got["cpu_cores_used"]) == (50, 0.5)
    assert set(got["video_delay_ms"].values()) == {4}
    assert (got["overlay_delay_ms"]["p50"], got["overlay_age_ms"]["max"]) == (12, 24)
    assert (got["without_mask_s"], got["longest_still_ms"]) == (0, 20)


def test_a_mask_that_a_frozen_window_leaves_up_stops_being_valid():
    got = figures([(9.99, 9.98, 9.98), (10.5, 10.49, np.nan), (11, 10.99, 10.99)])
    assert got["longest_without_mask_ms"] == pytest.approx(1000 * (20 - 11.19))
    assert got["without_mask_s"] == pytest.approx((11 - 10.18) + (20 - 11.19))
    assert got["state_share"] == {"found": 0.95, "too_slow": 0.05}


@given(st.lists(st.integers(0, 5000), min_size=1))
def test_percentiles_rise_and_are_values_that_occurred(milliseconds):
    values = [*spread(np.divide(milliseconds, 1000)).values()]
    assert values == sorted(values)
    assert set(values) <= set(milliseconds)
    assert values[-1] == max(milliseconds)


def test_the_median_is_taken_figure_by_figure():
    runs = [
        {"fps": fps, "ms": {"p99": ms}, "states": states, "model": "a"}
        for fps, ms, states in ((60, 3, {"x": 1}), (30, None, {"y": 1}), (50, 9, {"x": 1}))
    ]
    expected = {"fps": 50, "ms": {"p99": None}, "states": {"x": 1, "y": 0}, "model": "a"}
    assert median_of(runs) == expected


@pytest.mark.parametrize(
    ("text", "values", "met"),
    [
        ("shown_fps=59", [60, 59], True),
        (" Shown_FPS >= 59 ", [60, 58.9, 60], False),
        ("video_delay_ms.p99.9=5,75", [5.75, 3], True),
        ("video_delay_ms.p99.9<=5.75", [3, 3, 5.8], False),
        ("video_delay_ms.p99.9=5.75", [3, None], False),
    ],
)
def test_a_budget_holds_for_every_run(text, values, met):
    runs = [{"shown_fps": value, "video_delay_ms": {"p99.9": value}} for value in values]
    assert Limit.parse(text).verdict(runs)["met"] is met


@pytest.mark.parametrize(
    "text", ["", "shown_fps", "fps=59", "shown_fps<=59", "overlay_delay_ms=3", "peak_rss_mb=1,000"]
)
def test_a_budget_that_could_be_misread_is_refused(text):
    with pytest.raises(ScopelineError, match="budget"):
        Limit.parse(text)


@pytest.mark.parametrize("text", ["1280x720@29.97", "1280 × 720 @ 29,97", "1280X720p29.97"])
def test_a_size_is_read_as_people_type_it(text):
    assert Format.parse(text) == Format((1280, 720), 29.97)


@pytest.mark.parametrize("text", ["720", "9000x720", "1280x720@0", "8x8"])
def test_an_impossible_size_is_refused(text):
    with pytest.raises(ScopelineError, match="not a size"):
        Format.parse(text)

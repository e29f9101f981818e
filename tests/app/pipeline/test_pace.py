from itertools import groupby

import numpy as np
import pytest

from scopeline.pipeline.messages import OUTLINE_LIFE_S
from scopeline.pipeline.pace import Pace
from scopeline.pipeline.state import State


def verdicts(runs_ms, *, waits_ms=8):
    """The verdicts in turn, for a model that starts again at once on a frame `waits_ms` old."""
    pace, now, expiry, seen = Pace(), 0.0, np.inf, []
    for run, wait in np.broadcast(np.divide(runs_ms, 1000), np.divide(waits_ms, 1000)):
        pace.observe(now + run, run, expiry - (now + run))
        expiry = now - wait + OUTLINE_LIFE_S
        seen.append(pace.verdict)
        now += max(run, 1 / 60)
    return [verdict for verdict, _ in groupby(seen)]


@pytest.mark.parametrize("run_ms", [5, 67])
def test_a_model_of_15_fps_or_more_is_fast_enough(run_ms):
    assert verdicts([run_ms] * 200, waits_ms=40) == [None]


@pytest.mark.parametrize("run_ms", [110, 190, 400])
def test_a_slow_model_is_too_slow_from_its_first_mask(run_ms):
    assert verdicts([run_ms] * 50) == [State.TOO_SLOW]


@pytest.mark.parametrize("seed", range(5))
def test_a_borderline_model_does_not_blink(seed):
    runs = np.random.default_rng(seed).normal(91, 4, 2000)
    assert verdicts(runs)[-2:] in ([None, State.TOO_SLOW], [State.TOO_SLOW])
    assert len(verdicts(runs)) <= 2


def test_one_stall_is_no_verdict():
    assert verdicts([8] * 50 + [500] + [8] * 50) == [None]


def test_a_model_that_is_fast_again_comes_back():
    assert verdicts([8] * 9 + [400] * 5 + [8] * 200) == [None, State.TOO_SLOW, None]


def test_late_video_is_not_blamed_on_the_model():
    assert verdicts(8, waits_ms=([10] * 20 + [250]) * 9) == [None, State.VIDEO_LATE]


def test_a_source_too_slow_for_an_outline_does_not_make_it_blink():
    pace = Pace()
    for frame in range(20):
        pace.observe(frame / 4, 0.005, OUTLINE_LIFE_S - 1 / 4)
        assert pace.verdict is (State.VIDEO_LATE if frame >= 2 else None)


def test_a_slow_start_is_forgotten_at_the_second_mask():
    pace = Pace()
    pace.observe(0.15, 0.15, np.inf)
    assert pace.verdict is State.TOO_SLOW
    pace.observe(0.16, 0.01, 0.03)
    assert pace.verdict is None

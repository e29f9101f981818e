"""A delay of known size, put into the real pipeline, must come out at that size.

A busy machine can only add to it, so the upper bounds are set against what really passed.
"""

from itertools import count
from time import perf_counter, sleep

import numpy as np
import pytest

from scopeline.bench import measurement
from scopeline.bench.figures import first_paints
from scopeline.bench.run import run_once
from scopeline.bench.setting import Setting
from scopeline.overlay.canvas import Canvas
from scopeline.video.decoded import Decoded
from scopeline_models.runtime.engine import Engine


@pytest.fixture
def timed_with(monkeypatch, model):
    """Gives a run, and the milliseconds that each delayed call really took."""
    monkeypatch.setattr(measurement, "WARM_UP_S", 0.1)

    def run(source, owner, name, seconds, *, only=None, **choices):
        real, calls, taken = getattr(owner, name), count(), []

        def delayed(*arguments):
            began, chosen = perf_counter(), only in (None, next(calls))
            sleep(seconds * chosen)
            result = real(*arguments)
            taken.extend([1000 * (perf_counter() - began)] * chosen)
            return result

        monkeypatch.setattr(owner, name, delayed)
        setting = Setting(source=str(source), seconds=2, model=str(model), display=False, **choices)
        return run_once(setting), taken

    return run


@pytest.mark.parametrize("paced", [True, False])
def test_a_slow_model_delays_the_overlay_by_as_much(timed_with, clip, paced):
    run, taken = timed_with(clip, Engine, "run", 0.025, paced=paced)
    stages = run.figures["stage_ms"]
    assert stages["infer"]["p50"] == pytest.approx(np.median(taken), abs=3)
    assert run.figures["overlay_delay_ms"]["p50"] >= stages["infer"]["p50"] >= 25
    assert max(stages[other]["p50"] for other in stages if other != "infer") < 25
    if paced:
        assert run.figures["video_delay_ms"]["p50"] <= run.figures["overlay_delay_ms"]["p50"] - 24


@pytest.mark.parametrize(
    ("owner", "name", "stage"), [(Decoded, "picture", "decode"), (Canvas, "show_frame", "paint")]
)
def test_one_stall_shows_whole(timed_with, clip, owner, name, stage):
    run, (stall,) = timed_with(clip, owner, name, 0.5, only=20)
    figures = run.figures
    assert figures["stage_ms"][stage]["max"] == pytest.approx(stall, rel=0.1)
    assert stall <= figures["video_delay_ms"]["max"] < 1.4 * stall
    assert stall <= figures["longest_still_ms"] < 1.4 * stall
    assert stall - 200 <= figures["longest_without_mask_ms"] < 1.4 * stall
    assert figures["frames_not_shown"] >= 8
    assert figures["video_delay_ms"]["p50"] < stall / 4


def test_frames_that_queued_up_in_a_stream_count_as_late(timed_with, feed):
    run, _ = timed_with(feed.source, Decoded, "picture", 0.5, only=20)
    arrivals, delays = first_paints(run.times, "frame")
    # The frames behind the stalled one kept arriving while it was held up.
    stalled = run.times.spans[np.argmax(run.times.spans["ended"] - run.times.spans["began"])]
    waited = (run.times.spans["arrival"] > stalled["began"]) & (
        run.times.spans["arrival"] < stalled["ended"] - 0.1
    )
    assert len(set(run.times.spans["arrival"][waited])) >= 8
    assert delays.max() >= 0.4
    assert run.figures["frames_not_shown"] >= 5
    assert np.all(np.diff(arrivals) > 0)

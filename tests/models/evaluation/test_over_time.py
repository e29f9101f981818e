import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline_models.evaluation.over_time import Glance, video_figures


def figures(truth, outline):
    """Three frames a second. "#" is on, and an "x" is an outline that misses the lesion."""
    frames = [
        Glance(time / 3, true == "#", shown != ".", true == shown == "#")
        for time, (true, shown) in enumerate(zip(truth, outline, strict=True))
    ]
    return video_figures([frames])


@pytest.mark.parametrize(
    ("truth", "outline", "flickers", "alarms", "lesions", "found", "wait"),
    [
        ("..######....", "....#####...", 0, 0, 1, 1, 2),
        ("..######....", ".######.....", 0, 0, 1, 1, 0),
        ("..######....", "..##.###....", 2, 0, 1, 1, 0),
        ("###..###....", "########....", 0, 0, 1, 1, 0),
        ("###..###....", "###..###....", 2, 0, 1, 1, 0),
        ("###...###...", "###...###...", 0, 0, 2, 2, 0),
        ("###......###", "#.#.........", 2, 0, 2, 1, 0),
        ("............", "..#..##.....", 4, 2, 0, 0, None),
        (".....##.....", "############", 0, 2, 1, 1, 0),
        ("..######....", "..xxx.......", 0, 1, 1, 0, None),
    ],
)
def test_counts(truth, outline, flickers, alarms, lesions, found, wait):
    result = figures(truth, outline)
    assert result.minutes == pytest.approx(1 / 15)
    rates = result.flicker_a_minute, result.false_alarms_a_minute
    assert rates == pytest.approx((15 * flickers, 15 * alarms))
    assert (result.lesions, result.lesions_found, result.first_outline_frames) == (
        lesions,
        found,
        wait,
    )


@given(st.lists(st.integers(3, 6), min_size=1, max_size=8), st.integers(0, 2))
def test_an_outline_that_only_lags_has_no_flicker(runs, lag):
    truth = "".join(".#"[number % 2] * length for number, length in enumerate(runs))
    result = figures(truth, ("." * lag + truth)[: len(truth)])
    assert result.flicker_a_minute == 0
    assert result.lesions_found == result.lesions == len(runs) // 2
    assert result.first_outline_frames == (lag if result.lesions else None)

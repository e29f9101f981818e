import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer import BadParameter

from scopeline import ScopelineError
from scopeline.workflows.sampling import Sampling
from support.clips import write_clip
from support.command import failure_line, printed_by, scopeline
from support.scenes import CENTRE, RADIUS, alive, disc, load, scene


def times(folder):
    return [int(path.stem[-10:-2]) for path in sorted(folder.iterdir())]


@pytest.fixture(scope="module")
def long_clip(tmp_path_factory):
    """Twenty seconds at 10 FPS: a new view each second, but darkness in the fourth."""
    pictures = [scene(seed=n // 10) for n in range(200)]
    for picture in pictures[30:40]:
        picture[disc(CENTRE, RADIUS)] //= 16
    path = tmp_path_factory.mktemp("long") / "Cas opéré #1.mp4"
    return write_clip(path, pictures, rate=10, options={"g": "25"})


def test_frames_are_five_a_second_and_hold_nothing_but_the_field(clip, tmp_path):
    printed_by("frames", clip, "--out", tmp_path, "--format", "png")
    assert times(tmp_path / "case") == [*range(0, 2000, 200)]
    picture = load(tmp_path / "case/case_00000400ms.png")
    assert picture.shape == pytest.approx((2 * RADIUS, 2 * RADIUS, 3), abs=4)
    assert not picture[:25, :25].any()
    # Frame 10 has its lesion at x = 250, and the crop starts at 155.
    assert np.argwhere(picture[..., 1] > 150).mean(0) == pytest.approx((125, 95), abs=2.5)


def test_ranges_far_apart_give_their_own_frames(long_clip, tmp_path):
    ranges = ("--range", "0:01-0:02", "--range", "18.5-", "--range", "1.5–2.5")
    printed_by("frames", long_clip, "--out", tmp_path, "--fps", 2, *ranges)
    assert times(tmp_path / "Cas_opéré_1") == [1000, 1500, 2000, 18500, 19000, 19500]
    with pytest.raises(BadParameter, match="later end"):
        printed_by("frames", long_clip, "--out", tmp_path, "--range", "9-3")


def test_blank_and_repeated_frames_can_be_skipped(long_clip, tmp_path):
    options = ("--skip-blank", "--skip-duplicates", "--range", "0-6", "--case", "../p7")
    summary = printed_by("frames", long_clip, "--out", tmp_path, *options)
    assert [time // 1000 for time in times(tmp_path / "p7")] == [0, 1, 2, 4, 5]
    assert "blank" in summary


def test_a_budget_is_spread_over_cases_and_time(long_clip, clip, tmp_path):
    printed_by("frames", long_clip, clip, "--out", tmp_path, "--budget", 8)
    assert times(tmp_path / "Cas_opéré_1") == [0, 5000, 10000, 15000]
    assert len(times(tmp_path / "case")) == 4


@given(st.lists(st.integers(0, 50), min_size=1, max_size=8), st.integers(1, 200))
def test_a_budget_is_used_up_and_never_passed(available, budget):
    quotas = Sampling(budget=budget).quotas(available)
    assert sum(quotas) == min(budget, sum(available))
    assert all(quota <= most for quota, most in zip(quotas, available, strict=True))


def test_videos_of_one_name_never_share_a_case(tmp_path):
    for ward in ("a", "b"):
        write_clip(tmp_path / "in" / ward / "VIDEO.mp4", [alive(scene(), n) for n in range(5)])
    printed_by("frames", tmp_path / "in", "--out", tmp_path / "out")
    names = sorted(path.name for path in tmp_path.glob("out/*/*"))
    assert names == ["a_VIDEO_00000000ms.jpg", "b_VIDEO_00000000ms.jpg"]
    with pytest.raises(ScopelineError, match="another --case, or pass --force"):
        printed_by("frames", tmp_path / "in/a", "--case", "B_video", "--out", tmp_path / "out")


def test_a_bad_video_does_not_stop_the_rest(clip, tmp_path):
    (tmp_path / "bad.mp4").write_bytes(b"not a video")
    run = scopeline("frames", tmp_path / "bad.mp4", clip, "--out", tmp_path / "out")
    assert "bad.mp4" in failure_line(run)
    assert len(times(tmp_path / "out/case")) == 10

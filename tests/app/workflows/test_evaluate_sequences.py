import json

import numpy as np
import pytest
from typer import BadParameter

from scopeline import ScopelineError
from support.command import printed_by
from support.panning import lesion_after, panned
from support.scenes import save

FRAMES = 12


def write_video(folder, name):
    """The lesion is there throughout, but the model is in doubt on every fourth frame."""
    for n in range(FRAMES):
        save(folder / "images" / f"{name(n)}.png", panned(2 * n, 0.3 if n % 4 == 2 else 0.9))
        save(folder / "masks" / f"{name(n)}.png", lesion_after(2 * n).astype(np.uint8))
    return folder


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("set"), lambda n: f"Vidéo 1/frame{n}")


def evaluated(data, model, out, *options):
    summary = printed_by("evaluate", data, "--model", model, "--out", out, *options)
    return summary, json.loads((out / "results.json").read_bytes())["models"][0]["classes"][
        "tumour"
    ]


def test_a_sequence_is_scored_with_memory_beside_each_frame_alone(data, model, tmp_path):
    summary, tumour = evaluated(data, model, tmp_path, "--sequence", "--fps", "VIDÉO 1=12,5")
    video, stills = tumour["video"], tumour["as_stills"]
    assert video["minutes"] == pytest.approx(FRAMES / 12.5 / 60)
    assert (video["flicker_a_minute"], video["lesions_found"], video["lesions"]) == (0, 1, 1)
    assert stills["video"]["flicker_a_minute"] == pytest.approx(6 / video["minutes"])
    assert tumour["dice"]["mean"] > 0.9 > 0.75 > stills["dice"]["mean"]
    assert "1 of 1 lesion found, after 0.00 s; a minute has 0.0 flickers" in summary
    assert "each frame alone" in (tmp_path / "report.html").read_text()


def test_without_the_option_pictures_are_stills_and_are_told_apart_by_size(data, model, tmp_path):
    _, tumour = evaluated(data, model, tmp_path)
    assert tumour["video"] is None
    assert tumour["dice_by_size"] == {"medium": tumour["dice"]}


@pytest.mark.parametrize("name", ["a_{ms:08d}ms", "a/frame_{frame}"])
def test_times_or_numbers_in_the_names_count_and_a_long_gap_is_left_out(model, tmp_path, name):
    frames = [5 * n + 250 * (n >= 6) for n in range(FRAMES)]
    data = write_video(tmp_path / "set", lambda n: name.format(ms=40 * frames[n], frame=frames[n]))
    video = evaluated(data, model, tmp_path / "out", "--sequence")[1]["video"]
    assert (video["minutes"], video["lesions"]) == (pytest.approx(FRAMES / 5 / 60), 2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--fps", "5"), "only with --sequence"),
        (("--sequence", "--fps", "0"), "not a rate"),
        (("--sequence", "--fps", "a=fast"), "not a rate"),
        (("--sequence", "--fps", "other=5"), "names the video other"),
        (("--sequence", "--fps", "1"), "No two pictures"),
    ],
)
def test_a_wrong_rate_is_refused(data, model, tmp_path, options, cause):
    with pytest.raises((ScopelineError, BadParameter), match=cause):
        evaluated(data, model, tmp_path, *options)

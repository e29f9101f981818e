import csv
import json
import shutil

import pytest

from scopeline_models.runtime.bundle import load_bundle
from scopeline_models.runtime.engines.nvidia import first_gpu
from support.bundles import edit_manifest
from support.command import failure_line, scopeline

QUICK = ("--seconds", 0.5, "--no-display")


@pytest.fixture(scope="module")
def swept(clip, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bancs d'essai")
    other = shutil.copytree(model, folder / "other")
    edit_manifest(other, lambda fields: fields.update(name="<script>alert(1)</script>"))
    named = shutil.copy(clip, folder / "ROE Jane.mp4")
    sweep = ["--model", model, "--compare", other, "--feed", "source", "--feed", "raw"]
    limits = ["--budget", "shown_fps=1", "--budget", "video_delay_ms.p50=0.001"]
    options = [*QUICK, *sweep, *limits, "--size", "640x360@40", "--out", folder / "out"]
    return scopeline("bench", named, *options), folder / "out"


def test_a_sweep_times_every_combination(swept, model):
    report = json.loads((swept[1] / "bench.json").read_text())
    assert [entry["pixel_format"] for entry in report["settings"]] == ["h264", "yuyv422"] * 2
    for entry in report["settings"]:
        assert (entry["frame_size"], entry["window_size"]) == ([640, 360], None)
        assert entry["model_checksum"] == load_bundle(model).manifest.checksum
        assert all(0 < stage["p50"] <= stage["max"] for stage in entry["stage_ms"].values())
        assert 0 < entry["warm_up_s"]["model"] < entry["warm_up_s"]["first_mask"]
    assert report["machine"]["timer_jitter_ms"]["max"] > 0
    assert "numpy" in report["machine"]["versions"]


def test_a_missed_budget_fails_and_is_still_reported(swept):
    run, out = swept
    report = json.loads((out / "bench.json").read_text())
    assert (run.returncode, report["accepted"]) == (1, False)
    assert [verdict["met"] for verdict in report["settings"][0]["budget"]] == [True, False]
    assert "MISSED: video_delay_ms.p50 at most 0.001" in run.stderr


def test_the_table_and_the_trace_hold_the_frames_behind_the_figures(swept):
    report = json.loads((swept[1] / "bench.json").read_text())
    with (swept[1] / "frames.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["setting"] == "1"]
    assert len(rows) == pytest.approx(40 * report["seconds"], abs=6)
    delays = [float(row["video_delay_ms"]) for row in rows if row["video_delay_ms"]]
    assert min(delays) <= report["video_delay_ms"]["p50"] <= max(delays)
    events = json.loads((swept[1] / "trace.json").read_text())["traceEvents"]
    runs = {
        e["args"]["arrival_ms"]: e["dur"] for e in events if (e["pid"], e["name"]) == (1, "infer")
    }
    row = next(row for row in rows if row["infer_ms"])
    assert runs[float(row["arrival_ms"])] / 1000 == pytest.approx(float(row["infer_ms"]), abs=0.002)


def test_the_report_keeps_names_as_text_and_leaves_out_the_files(swept):
    page = (swept[1] / "report.html").read_text()
    assert page.count("<svg") == 12
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert not any("ROE" in file.read_text() for file in swept[1].iterdir())


def test_repeated_unpaced_runs_in_a_window_drop_nothing(clip, model, tmp_path):
    options = ["--unpaced", "--runs", 2, "--seconds", 0.5, "--json", tmp_path / "figures.json"]
    limit = ["--budget", "frames_not_shown=0"]
    run = scopeline("bench", clip, "--model", model, *options, *limit, display="offscreen")
    assert run.returncode == 0, run.stderr
    report = json.loads((tmp_path / "figures.json").read_text())
    rates = [each["mask_fps"] for each in report["settings"][0]["runs"]]
    assert report["mask_fps"] == report["shown_fps"] == pytest.approx(sum(rates) / 2)
    assert (len(rates), report["accepted"], report["window_system"]) == (2, True, "offscreen")


@pytest.mark.skipif(first_gpu(), reason="the GPU may really work")
def test_an_engine_that_cannot_run_is_named_and_the_others_are_timed(clip, model):
    run = scopeline("bench", clip, *QUICK, "--model", model, "--engine", "cuda", "--engine", "cpu")
    assert "The CUDA engine cannot run" in failure_line(run)
    assert "on CPU" in run.stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--runs", 2], "only once"),
        (["--unpaced"], "need a file"),
        (["--engine", "cpu"], "--model"),
    ],
)
def test_what_a_pipe_cannot_do_is_refused_at_once(options, cause):
    assert cause in failure_line(scopeline("bench", "-", *QUICK, *options))

import shutil
import subprocess
from pathlib import Path

import pytest
from distributed import LocalCluster

from scopeline import ScopelineError, segment_to_folder
from scopeline.workflows import crews
from support.clips import read_clip, write_clip
from support.command import COMMAND
from support.feeds import eventually
from support.scenes import lesion_at, moving_lesion, save, scene

VIDEOS, FRAMES = 6, sum(range(10, 16)) + 1


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archives opérées")
    for number in range(VIDEOS):
        write_clip(folder / f"202{number % 2}" / f"case {number}.mp4", moving_lesion(10 + number))
    save(folder / "still.png", scene(lesion_at(0)))
    return folder


@pytest.fixture(scope="module")
def expected(archive, model, tmp_path_factory):
    out = tmp_path_factory.mktemp("one at a time")
    segment_to_folder(archive, out, model=model, jobs=1)
    return contents(out)


def contents(out):
    files = (path for path in out.rglob("*") if path.is_file())
    return {
        path.relative_to(out): len(read_clip(path)) if path.suffix == ".mp4" else path.read_bytes()
        for path in files
    }


def stamps(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("overlay/*/*.mp4")}


def test_several_at_once_give_the_same_files(archive, model, expected, tmp_path):
    assert segment_to_folder(archive, tmp_path, model=model, jobs=3).frames == FRAMES
    assert contents(tmp_path) == expected


def test_a_killed_run_goes_on_where_it_was(archive, model, expected, tmp_path):
    command = [*COMMAND, "segment", archive, "--out", tmp_path, "--model", model, "--jobs", "1"]
    with subprocess.Popen(command) as run:
        eventually(lambda: len(stamps(tmp_path)) >= 3)
        run.kill()
    before = stamps(tmp_path)
    summary = segment_to_folder(archive, tmp_path, model=model)
    assert (summary.frames, summary.failures) == (FRAMES, [])
    assert 1 <= summary.resumed == len(before.items() & stamps(tmp_path).items()) < VIDEOS
    assert contents(tmp_path) == expected


@pytest.fixture
def unfinished(archive, model, tmp_path):
    """A copy of the archive, segmented but for one bad file."""
    copy, out = shutil.copytree(archive, tmp_path / "copy"), tmp_path / "out"
    (copy / "2020/case 0.mp4").write_text("half a download")
    summary = segment_to_folder(copy, out, model=model)
    assert (summary.frames, len(summary.failures)) == (FRAMES - 10, 1)
    assert "case 0.mp4" in summary.failures[0]
    shutil.copy(archive / "2020/case 0.mp4", copy / "2020")
    return copy, out


def test_only_what_was_mended_changed_or_lost_is_done_again(unfinished, model):
    copy, out = unfinished
    write_clip(copy / "2021/case 1.mp4", moving_lesion(5))
    (out / "masks/2020/case 2/000003.png").unlink()
    summary = segment_to_folder(copy, out, model=model)
    assert (summary.frames, summary.resumed, summary.failures) == (FRAMES - 6, 4, [])
    assert [len([*out.glob(f"masks/*/case {n}/*")]) for n in range(3)] == [10, 5, 12]
    assert len((out / "table.csv").read_bytes().splitlines()) == 1 + 2 * summary.frames
    with pytest.raises(ScopelineError, match="--force"):
        segment_to_folder(copy, out, model=model)


def test_other_settings_never_resume(unfinished, model):
    with pytest.raises(ScopelineError, match="--force"):
        segment_to_folder(*unfinished, model=model, threshold=0.7)
    assert segment_to_folder(*unfinished, model=model, threshold=0.7, force=True).resumed == 0


def test_resuming_overwrites_nothing_of_anyone_elses(unfinished, model):
    copy, out = unfinished
    save(copy / "new.png", scene())
    (out / "masks/new.png").write_text("drawn by hand")
    with pytest.raises(ScopelineError, match=r"new\.png exists"):
        segment_to_folder(copy, out, model=model)


def test_a_cluster_gives_the_same_files(archive, model, expected, tmp_path, monkeypatch):
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        segment_to_folder(archive, tmp_path / "all", model=model, cluster=address)
        monkeypatch.chdir(tmp_path)  # The workers stay where they were.
        shutil.copy(archive / "2020/case 0.mp4", "good.mp4")
        Path("bad.png").write_text("not a picture")
        summary = segment_to_folder(["good.mp4", "bad.png"], "two", model=model, cluster=address)
    assert contents(tmp_path / "all") == expected
    assert (summary.frames, ["bad.png" in line for line in summary.failures]) == (10, [True])
    assert Path("two/table.csv").read_bytes().splitlines()[1].startswith(b"good.mp4,0,")

    monkeypatch.setattr(crews, "_PATIENCE_S", 0.5)
    with pytest.raises(ScopelineError, match="No Dask scheduler"):
        segment_to_folder("good.mp4", "none", model=model, cluster=address)
    assert not Path("none").exists()


def test_other_inputs_do_not_resume_over_the_results(unfinished, model, tmp_path):
    copy, out = unfinished
    before = contents(out)
    for inputs in (copy / "2020/case 0.mp4", shutil.copytree(copy, tmp_path / "namesakes")):
        with pytest.raises(ScopelineError, match="--force"):
            segment_to_folder(inputs, out, model=model)
    assert contents(out) == before

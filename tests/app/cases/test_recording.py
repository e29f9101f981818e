"""What a recording keeps, and what it does when the disk or the program fails."""

import json
import resource
import shutil
import subprocess
import threading
from contextlib import closing
from time import perf_counter

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline import Segmenter
from scopeline.cases import spool, track
from scopeline.cases.case import VIDEO, Case
from scopeline.cases.history import History, RecordedOverlay
from scopeline.cases.mask_sheet import from_sheet, to_sheet
from scopeline.pipeline.state import State
from scopeline.video.clock import milliseconds
from scopeline.video.parts import PartWriter
from scopeline.video.tape import Tape
from scopeline_models.evaluation.metrics import dice
from support.clips import packets_of, read_clip, write_clip
from support.command import COMMAND, environment, scopeline
from support.feeds import Feed, eventually
from support.scenes import SIZE, alive, disc, lesion_at, moving_lesion, scene
from support.watching import frames_later, view_when


def decoded_frames(case):
    with case.video() as video:
        return list(video.frames())


def status(case):
    return case.recorder.status(perf_counter())


def test_compressed_video_is_kept_bit_for_bit(recorded):
    (part,) = (recorded.folder / "video").iterdir()
    assert packets_of(part) == packets_of(recorded.folder.with_name("ROE Jane.mp4"))
    assert recorded.manifest.tally.frames_recorded == len(read_clip(part)) == 75


def test_the_case_says_which_model_ran_and_names_no_file(recorded, model):
    text = (recorded.folder / "case.json").read_text()
    assert json.loads(text)["model"]["checksum"] in (model / "bundle.json").read_text()
    assert "ROE" not in text


@pytest.mark.parametrize("form", ["raw", "h264"])
def test_each_frame_replays_with_the_overlay_that_it_had(start_case, model, form):
    with Feed.on_loopback(form) as feed:
        case, shown = start_case(feed.source, Segmenter(model), record=True), {}
        pipeline = case.pipeline

        def watch(state):
            def note(view):
                if view.frame:
                    shown[milliseconds(view.frame.stamp.time)] = view
                return sum(seen.state is state for seen in shown.values()) > 4 + before

            before = sum(seen.state is state for seen in shown.values())
            view_when(pipeline, also=note)

        watch(State.FOUND)
        feed.picture = scene(lesion_at(5), disc((340, 135), 30))
        pipeline.shift_thresholds(0.3)
        pipeline.switch_class("tumour")
        watch(State.FOUND)
        pipeline.overlay_on = False
        watch(State.OVERLAY_OFF)
        feed.unplug()
        pipeline.overlay_on, feed.picture = True, scene()
        watch(State.NOTHING_FOUND)
        recording = case.close().case

    replayed = {milliseconds(decoded.time): decoded for decoded in decoded_frames(recording)}
    with closing(RecordedOverlay(History(recording))) as overlay:
        for time, view in shown.items():
            again = overlay(time / 1000, SIZE)
            assert cv2.absdiff(replayed[time].picture(), view.frame.pixels).mean() < 2
            assert again.state is view.state
            assert (again.segmentation is None) == (view.result is None)
            if view.result:
                assert again.segmentation.classes == view.segmentation.classes
                assert dice(again.segmentation.labels, view.segmentation.labels) > 0.995
                gaps = np.abs(again.segmentation.probabilities - view.segmentation.probabilities)
                # The stored rim is rounded, which moves the edge of a carried mask.
                rims = [
                    m.field.coverage(gaps.shape[:0:-1])
                    for m in (again.segmentation, view.segmentation)
                ]
                assert gaps[:, rims[0] == rims[1]].max() <= 0.002
                assert gaps.max() <= 0.02


@given(classes=st.integers(1, 12), height=st.integers(1, 9), width=st.integers(1, 9))
def test_every_channel_comes_back_from_its_sheet(classes, height, width):
    probabilities = np.random.default_rng(0).random((classes, height, width), np.float32)
    assert from_sheet(to_sheet(probabilities), classes) == pytest.approx(probabilities, abs=0.002)


@pytest.mark.parametrize("open_gop", [0, 1])
def test_no_frame_is_lost_where_one_part_ends_and_the_next_begins(tmp_path, monkeypatch, open_gop):
    monkeypatch.setattr(track, "LONGEST_PART_MS", 500)
    options = {"x264-params": f"keyint=10:open-gop={open_gop}:b-adapt=0:bframes=3:scenecut=0"}
    clip = write_clip(tmp_path / "clip.mp4", moving_lesion(50), options=options)
    case = Case.new(tmp_path / "case", "", None)
    case.keep()
    video = track.Track(case.folder / VIDEO, lossless=False)
    with Tape.joined([clip]) as source:
        original = [decoded.picture() for decoded in source.frames(tap=video.add)]
    video.close()
    assert len(list((case.folder / VIDEO).iterdir())) == 3
    assert np.array_equal([decoded.picture() for decoded in decoded_frames(case)], original)


@pytest.mark.parametrize("b_frames", ["0", "2"])
def test_a_clock_that_steps_back_a_little_leaves_masks_on_their_frames(tmp_path, b_frames):
    pieces = [
        write_clip(
            tmp_path / "piece.ts",
            moving_lesion(25),
            stamps=range(start, start + 1000, 40),
            options={"bf": b_frames},
        ).read_bytes()
        for start in (5000, 5400)
    ]
    (tmp_path / "stepping.ts").write_bytes(b"".join(pieces))
    video = track.Track(tmp_path / VIDEO, lossless=False)
    with Tape.joined([tmp_path / "stepping.ts"]) as source:
        shown = [decoded.time for decoded in source.frames(tap=video.add)]
    video.close()
    assert shown == pytest.approx(np.arange(50) / 25)
    assert [time for time, _ in read_clip(tmp_path / VIDEO / "000000000.mkv")] == pytest.approx(
        shown
    )


def test_a_stream_joined_between_keyframes_is_recorded_from_the_first(tmp_path):
    pictures = [alive(picture, n) for n, picture in enumerate(moving_lesion(50))]
    options = {"g": "25", "bf": "0", "sc_threshold": "0"}
    data = write_clip(tmp_path / "whole.ts", pictures, options=options).read_bytes()
    late = data[188 * (len(data) // 188 // 6) :]
    run = subprocess.run(
        [*COMMAND, "live", "-", "--record", tmp_path / "case", "--seconds", "2"],
        input=late,
        env=environment(QT_QPA_PLATFORM="offscreen"),
    )
    assert run.returncode == 0
    assert len(decoded_frames(Case.open(tmp_path / "case"))) == 25


@pytest.mark.parametrize("form", ["h264", "raw"])
def test_a_slow_disk_loses_counted_frames_and_never_the_picture(start_case, monkeypatch, form):
    disk, write = threading.Event(), PartWriter.write
    monkeypatch.setattr(PartWriter, "write", lambda part, take: disk.wait() and write(part, take))
    monkeypatch.setattr(track, "QUEUE_BYTES", 60_000 if form == "h264" else 2e6)
    disk.set()
    with Feed.on_loopback(form) as feed:
        case = start_case(feed.source, record=True)
        frames_later(case.pipeline, 5)
        disk.clear()
        view_when(case.pipeline, State.NO_MODEL, lambda view: case.recorder.video.lost > 12)
        assert "too slow to record" in status(case).warning
        disk.set()
        last = frames_later(case.pipeline, 25).frame.stamp
        outcome = case.close()
    frames = decoded_frames(outcome.case)
    assert len(frames) == outcome.tally.frames_recorded
    assert len(frames) + outcome.tally.frames_lost == round(30 * frames[-1].time) + 1
    assert frames[-1].time >= last.time - 0.001
    assert not any(decoded.damaged for decoded in frames)
    assert f"lost {outcome.tally.frames_lost} frames" in outcome.problems[0]


def test_quitting_does_not_wait_for_a_dead_disk(start_case, feed, monkeypatch):
    disk = threading.Event()
    monkeypatch.setattr(PartWriter, "write", lambda part, take: disk.wait())
    monkeypatch.setattr(spool, "GIVE_UP_AFTER_S", 0.3)
    case = start_case(feed.source, record=True)
    frames_later(case.pipeline, 5)
    outcome = case.close()
    disk.set()
    assert outcome.tally.frames_lost >= 5
    assert outcome.case.manifest.tally is None


def test_a_full_disk_stops_the_recording_until_there_is_room(start_case, feed, model, monkeypatch):
    usage, free = shutil.disk_usage("/"), [1e12]
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=free[0]))
    monkeypatch.setattr(track, "LOOK_AT_DISK_EVERY_S", 0.05)
    case = start_case(feed.source, Segmenter(model), record=True)
    frames_later(case.pipeline, 5)
    free[0] = 1e9
    view_when(case.pipeline, also=lambda view: "only 1.0 GB left" in status(case).warning)
    free[0] = 1e6
    view_when(case.pipeline, also=lambda view: not status(case).recording)
    view = frames_later(case.pipeline, 10, State.FOUND)
    assert status(case).warning.startswith("Not recording: the disk is full")
    assert case.notebook.bookmark(view, None)
    free[0] = 1e12
    view_when(case.pipeline, also=lambda view: status(case).recording)
    frames_later(case.pipeline, 5)
    outcome = case.close()
    assert len(decoded_frames(outcome.case)) == outcome.tally.frames_recorded
    assert len(list((outcome.case.folder / VIDEO).iterdir())) == 2
    assert outcome.tally.frames_lost >= 9


def test_a_write_that_the_system_refuses_leaves_a_playable_case(feed, tmp_path):
    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    options = ["--record", tmp_path / "case", "--seconds", 3]
    run = scopeline("live", feed.source, *options, display="offscreen", preexec_fn=small_files_only)
    case = Case.open(tmp_path / "case")
    assert run.returncode == 1
    assert f"The recording lost {case.manifest.tally.frames_lost} frames" in run.stderr
    assert len(decoded_frames(case)) == case.manifest.tally.frames_recorded > 0
    assert History(case).end > 2


@pytest.mark.parametrize("form", ["h264", "raw"])
def test_after_kill_9_at_most_the_last_second_is_missing(tmp_path, model, form):
    folder = tmp_path / "case"
    with Feed.on_loopback(form) as feed:
        command = [*COMMAND, "live", feed.source, "--record", folder, "--model", model]
        with subprocess.Popen(command, env=environment(QT_QPA_PLATFORM="offscreen")) as process:
            try:
                eventually(lambda: feed.sent > 100)
            finally:
                process.kill()
            sent = feed.sent
    case = Case.open(folder)
    frames, history = decoded_frames(case), History(case)
    assert case.manifest.tally is None
    assert len(frames) >= sent - 30
    assert history.end >= (sent - 30) / 30
    with closing(RecordedOverlay(history)) as overlay:
        assert any(overlay(frame.time, SIZE).state is State.FOUND for frame in frames[sent - 40 :])
    assert scopeline("report", folder).returncode == 0
    assert "did not end in good order" in (folder / "report.html").read_text()


@given(share=st.floats(0, 1))
def test_a_case_cut_at_any_byte_opens(recorded, tmp_path_factory, share):
    folder = shutil.copytree(recorded.folder, tmp_path_factory.mktemp("cut"), dirs_exist_ok=True)
    for path in (folder / "events.jsonl", folder / "paints.csv", *folder.glob("masks/*")):
        path.write_bytes(path.read_bytes()[: round(share * path.stat().st_size)])
    (folder / VIDEO / "000009000.mkv").touch()
    case = Case.open(folder)
    with closing(RecordedOverlay(History(case))) as overlay, case.video() as video:
        assert video.duration == pytest.approx(3)
        for time in (0.4, 2.6):
            shown = overlay(time, SIZE)
            assert shown.state.looking == (shown.segmentation is not None)
    assert sum(span.end - span.start for span in History(case).spans(3)) <= 3.001


def test_without_recording_nothing_is_written_until_a_bookmark(start_case, feed):
    untouched = start_case(feed.source)
    frames_later(untouched.pipeline, 2)
    assert untouched.close().case is None
    assert not untouched.notebook.case.folder.exists()
    case = start_case(feed.source)
    case.notebook.bookmark(frames_later(case.pipeline, 2), None)
    assert not case.close().case.has_video
    assert scopeline("report", case.notebook.case.folder).returncode == 0

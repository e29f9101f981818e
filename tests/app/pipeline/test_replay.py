from time import perf_counter

import numpy as np
import pytest

from scopeline import Segmenter, segment
from scopeline.pipeline.replay import ReplayPipeline
from scopeline.pipeline.state import State
from scopeline.video.tape import Tape
from scopeline_models.evaluation.metrics import dice
from support.bundles import GatedSegmenter
from support.clips import write_clip
from support.scenes import lesion_at, moving_lesion
from support.watching import frames_later, view_when


@pytest.fixture
def replay():
    pipelines = []

    def start(paths, segmenter, *, paused=False, **options):
        pipelines.append(pipeline := ReplayPipeline(Tape.joined(paths), segmenter, **options))
        pipeline.playback.pause(paused)
        pipeline.start()
        return pipeline

    yield start
    for pipeline in pipelines:
        pipeline.stop()


def settled_on(pipeline, frame):
    """Waits for that frame of a 25 FPS clip, and checks that its own mask is up."""
    view = view_when(pipeline, State.FOUND, lambda view: round(25 * view.frame.stamp.time) == frame)
    assert view.result.stamp == view.frame.stamp
    assert dice(view.segmentation.labels, lesion_at(frame)) > 0.97
    return view


def test_a_paused_frame_gets_its_own_mask_and_keeps_it(replay, clip, model):
    segmenter = GatedSegmenter(model)
    pipeline = replay([clip], segmenter, loop=True)
    view_when(pipeline, State.FOUND)
    segmenter.gate.clear()
    view_when(pipeline, State.TOO_SLOW)
    pipeline.playback.pause(True)
    assert view_when(pipeline, State.COMPUTING).result is None
    segmenter.gate.set()
    paused = view_when(pipeline, State.FOUND)
    assert paused.result.stamp == paused.frame.stamp
    assert paused.valid_until is None


def test_a_paused_frame_has_the_mask_that_segment_gives_it_alone(replay, clip, model):
    *_, last = segment(clip, model=model, memory=False)
    pipeline = replay([clip], Segmenter(model))
    assert np.array_equal(settled_on_end(pipeline).segmentation.labels, last.segmentation.labels)


def settled_on_end(pipeline):
    view_when(pipeline, also=lambda view: pipeline.playback.ended)
    return settled_on(pipeline, 49)


def test_seeking_and_stepping_land_on_the_very_frame(replay, clip, model):
    pipeline = replay([clip], Segmenter(model), paused=True)
    settled_on(pipeline, 0)
    pipeline.seek(1.5)
    settled_on(pipeline, 37)
    for step, frame in ((1, 38), (-1, 37), (-1, 36), (1, 37)):
        pipeline.playback.step(step)
        settled_on(pipeline, frame)
    for time, frame in ((99, 49), (0.21, 5), (-3, 0)):
        pipeline.seek(time)
        settled_on(pipeline, frame)


def test_a_far_seek_shows_its_keyframe_first(clip):
    pipeline, shown = ReplayPipeline(Tape.joined([clip]), None), []
    pipeline.playback._deliver = lambda frame: shown.append(frame.stamp.time)
    pipeline.playback.pause(True)
    pipeline.seek(1.6)
    pipeline.start()
    view_when(pipeline, also=lambda view: len(shown) == 2)
    pipeline.stop()
    assert shown == pytest.approx([0, 1.6])


def test_split_files_play_and_step_as_one(replay, tmp_path, model):
    pictures = moving_lesion(50)
    parts = [write_clip(tmp_path / f"{n}.mp4", pictures[n : n + 25]) for n in (0, 25)]
    pipeline = replay(parts, Segmenter(model), paused=True)
    assert pipeline.duration == pytest.approx(2)
    pipeline.seek(1.0)
    settled_on(pipeline, 25)
    pipeline.playback.step(-1)
    settled_on(pipeline, 24)
    pipeline.playback.pause(False)
    settled_on_end(pipeline)


def test_it_plays_again_from_the_start_after_its_end(replay, clip, model):
    pipeline = replay([clip], Segmenter(model))
    pipeline.change_speed(9)
    ended = settled_on_end(pipeline)
    pipeline.playback.pause(False)
    again = view_when(pipeline, State.FOUND, lambda view: view.frame.stamp.time < 1.9)
    assert again.frame.stamp.generation > ended.frame.stamp.generation


def test_slow_motion_paces_the_frames_and_keeps_their_outline(replay, clip, model):
    pipeline = replay([clip], Segmenter(model), paused=True)
    pipeline.change_speed(-2)
    pipeline.playback.pause(False)
    stamps = [frames_later(pipeline, 1).frame.stamp for _ in range(7)]
    paces = np.diff([stamp.arrival for stamp in stamps]) / np.diff([stamp.time for stamp in stamps])
    assert np.median(paces) == pytest.approx(4)
    view_when(pipeline, State.FOUND, lambda view: view.valid_until is None)
    assert pipeline.view(perf_counter()).state is not State.VIDEO_LATE

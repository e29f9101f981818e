"""The outline between one mask and the next, live and as recorded."""

from contextlib import closing
from time import perf_counter

import pytest

from scopeline import Segmenter
from scopeline.cases.case import Case
from scopeline.cases.history import History, RecordedOverlay
from scopeline.cases.recorder import Recorder
from scopeline.pipeline.live import LivePipeline
from scopeline.pipeline.messages import Frame, Result, Stamp
from scopeline.pipeline.state import State
from scopeline.video.address import parse_source
from scopeline_models.evaluation.metrics import dice
from support.panning import flash, lesion_after, panned
from support.scenes import SIZE, bgra


class Clockwork:
    """A live pipeline with no threads: the test says when each frame and each mask comes."""

    def __init__(self, model, clip, folder):
        self._segmenter, self._start, self._frames = Segmenter(model), perf_counter(), 0
        self.recorder = Recorder(Case.new(folder, "test", self._segmenter.identity))
        self._pipeline = LivePipeline(
            parse_source(str(clip)), self._segmenter, listener=self.recorder
        )
        self._pipeline.connection.tend = lambda now: None

    def show(self, time, picture, *, masked=False, compute_s=0.005):
        self._frames += 1
        frame = Frame(Stamp(0, self._frames, time, self._start + time), bgra(picture))
        self._pipeline._deliver(frame)
        if masked:
            mask = self._segmenter.frame(frame.pixels, time)
            self._pipeline._inference.worker.results.put(Result(frame.stamp, mask, compute_s))
        return self.at(time + 0.005)

    def at(self, time):
        self._pipeline.painted(view := self._pipeline.view(self._start + time), self._start + time)
        return view

    def replayed(self, *times):
        self.recorder.close(frames_not_shown=0, frames_not_segmented=0)
        with closing(RecordedOverlay(History(self.recorder.case))) as overlay:
            return [overlay(time, SIZE) for time in times]


@pytest.fixture
def live(model, clip, tmp_path):
    yield (clockwork := Clockwork(model, clip, tmp_path / "case"))
    clockwork.replayed()


def test_a_mask_follows_the_tissue_until_it_is_200_ms_old(live):
    live.show(0.0, panned(), masked=True)
    for time, shift in ((0.06, 9), (0.12, 18), (0.18, 27)):
        assert dice(live.show(time, panned(shift)).segmentation.labels, lesion_after(shift)) > 0.95
    assert live.at(0.2).segmentation is None
    (again,) = live.replayed(0.12)
    assert dice(again.segmentation.labels, lesion_after(18)) > 0.95


def test_a_held_outline_comes_down_200_ms_after_it_was_last_seen(live):
    seen = live.show(0.0, panned(), masked=True)
    bridged = live.show(0.1, flash(), masked=True)
    assert (bridged.state, len(bridged.segmentation.held)) == (State.FOUND, 1)
    assert bridged.valid_until == pytest.approx(seen.valid_until)
    assert live.show(0.15, flash()).found
    assert not live.at(0.195).found
    held, lapsed = (shown.segmentation for shown in live.replayed(0.1, 0.15))
    assert held.is_held(0, *held.outlines[0])
    assert not lapsed.found


def test_a_frame_that_was_never_painted_replays_without_what_had_lapsed_by_then(live):
    live.show(0.0, panned(), masked=True)
    assert live.show(0.12, panned(0, 0), masked=True).found
    assert [shown.state for shown in live.replayed(0.16, 0.24)] == [
        State.FOUND,
        State.NOTHING_FOUND,
    ]


def test_an_outline_is_not_drawn_on_another_scene(live):
    live.show(0.0, panned(), masked=True)
    view = live.show(0.04, panned(seed=1))
    assert (view.state, view.segmentation) == (State.VIEW_CHANGED, None)
    assert live.replayed(0.04)[0].state is State.VIEW_CHANGED


@pytest.mark.parametrize(("compute_s", "first_moved"), [(0.04, 2), (0.01, 3)])
def test_at_60_fps_an_outline_is_moved_on_every_second_frame(live, compute_s, first_moved):
    live.show(0.0, panned(), masked=True, compute_s=compute_s)
    for number in range(1, 11):
        labels = live.show(number / 60, panned(3 * number)).segmentation.labels
        placed_on = 0 if number < first_moved else number - (number - first_moved) % 2
        assert dice(labels, lesion_after(3 * placed_on)) > 0.95

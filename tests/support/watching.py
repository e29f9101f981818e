"""Drives a pipeline as a window does, without one."""

from time import perf_counter

from scopeline.pipeline.live import LivePipeline
from scopeline.pipeline.state import State
from support.feeds import eventually


def look(pipeline):
    """One refresh, which also holds every test to the rules of the outline."""
    view = pipeline.view(now := perf_counter())
    pipeline.painted(view, now)
    assert view.state.looking <= (view.result is not None or view.state is State.VIEW_CHANGED)
    if view.result:
        assert view.result.stamp.generation == view.frame.stamp.generation
        if isinstance(pipeline, LivePipeline):
            assert now - view.result.stamp.arrival < 0.2
    return view


def view_when(pipeline, state=None, also=lambda view: True):
    def matching():
        view = look(pipeline)
        return view if state in (None, view.state) and also(view) else None

    return eventually(matching)


def frames_later(pipeline, count, state=None):
    """The view after `count` more frames."""
    seen = set()

    def enough(view):
        seen.update([view.frame.stamp] if view.frame else [])
        return len(seen) > count

    return view_when(pipeline, state, enough)

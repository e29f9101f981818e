"""Finds where a model outlines something in a recording, for its timeline."""

import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from scopeline.cases.case import Case
from scopeline.cases.findings import Span
from scopeline.pipeline.priority import yield_to_video
from scopeline.pipeline.state import State
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.segmenter import Segmenter

LOOKS_A_SECOND = 5


def scan(
    case: Case, segmenter: Segmenter, spans: list[Span], *, alone: bool = False
) -> Iterator[float]:
    """Extends `spans` as it goes, and gives the time that it has reached.

    When it runs `alone`, decoding may take every core.
    """
    next_look = 0.0
    with case.video() as video, closing(video.frames()) as frames:
        if alone:
            video.read_ahead(cores_kept=0)
        for decoded in frames:
            start, end = decoded.time, decoded.time + decoded.duration
            if start >= next_look:
                next_look = start + 1 / LOOKS_A_SECOND - 1e-3
                mask = segmenter.frame(decoded.picture(), start)
                seen = State.of(mask), mask.found, mask.captions
            last = spans[-1] if spans else None
            if last and (last.state, last.found, last.captions) == seen and start - last.end < 0.5:
                spans[-1] = replace(last, end=end)
            else:
                spans.append(Span(start, end, *seen))
            yield end


class BackgroundScan(threading.Thread):
    """Uses the time that playing leaves over. Other threads may read `spans` as it grows."""

    def __init__(self, case: Case, segmenter: Segmenter) -> None:
        super().__init__(name="scan", daemon=True)
        self.spans: list[Span] = []
        self.failure: str | None = None
        self._case, self._segmenter, self._stopping = case, segmenter.renewed(), False

    def stop(self) -> None:
        self._stopping = True
        self._segmenter.engine.cancel()

    def run(self) -> None:
        yield_to_video()
        try:
            for _ in scan(self._case, self._segmenter, self.spans):
                if self._stopping:
                    return
        except (ScopelineError, OSError) as error:
            self.failure = str(error)

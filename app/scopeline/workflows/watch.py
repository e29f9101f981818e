"""A live case from beginning to end: its source, model, recording and bookmarks."""

from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

import cv2

from scopeline.cases.case import Case, Tally, is_case
from scopeline.cases.notebook import Notebook
from scopeline.cases.recorder import Recorder
from scopeline.pipeline.live import LivePipeline
from scopeline.pipeline.trace import Trace
from scopeline.video.address import Address, Kind
from scopeline.video.cameras.listing import claimed_modes, identified, in_mode
from scopeline.video.cameras.mode import CameraMode
from scopeline.video.cameras.trial import best_mode
from scopeline.video.source import Source
from scopeline.video.tape import open_source
from scopeline_models.errors import ScopelineError
from scopeline_models.parallel import spare_cores
from scopeline_models.runtime.bundle import STARTER
from scopeline_models.runtime.engines.names import EngineName
from scopeline_models.runtime.ensemble import Models
from scopeline_models.runtime.profile import Profile
from scopeline_models.runtime.segmenter import Segmenter

_SOURCE_WORDS = {Kind.FILE: "a file", Kind.NAMED_PIPE: "a pipe"}


@dataclass(frozen=True)
class Outcome:
    """`case` is None if nothing was kept. `problems` has a line for each thing that was lost."""

    case: Case | None
    tally: Tally | None
    problems: list[str]

    @property
    def summary(self) -> str:
        frames = f"{self.tally.frames_recorded} frames" if self.tally else "no video"
        return f"The case is in {self.case.folder}, with {frames}." if self.case else ""


class LiveCase:
    """With `record` off, `folder` is made only if someone takes a snapshot or sets a bookmark.

    With `connect` off, the window opens at once and says "no signal" until the source answers.
    A `source` is read in place of the address.
    """

    def __init__(
        self,
        address: Address,
        segmenter: Segmenter | None,
        folder: Path,
        *,
        record: bool,
        connect: bool = True,
        loop: bool = False,
        source: Source | None = None,
        trace: Trace | None = None,
        profile: Profile | None = None,
    ) -> None:
        # A file's name often holds the patient's.
        label = _SOURCE_WORDS.get(address.kind, address.label)
        case = Case.new(folder, label, segmenter.identity if segmenter else None).with_profile(
            profile
        )
        source = source or (opened(address) if connect else None)
        self.recorder = Recorder(case) if record else None
        self.notebook = Notebook(case)
        self.pipeline = LivePipeline(
            address, segmenter, source=source, listener=self.recorder, loop=loop, trace=trace
        )

    def close(self) -> Outcome:
        pipeline, case, tally, problems = self.pipeline, self.notebook.case, None, []
        pipeline.stop()
        if self.recorder:
            tally = self.recorder.close(
                frames_not_shown=pipeline.frames_not_shown,
                frames_not_segmented=pipeline.frames_not_segmented,
            )
            case = self.recorder.case
            if tally.frames_lost or not case.manifest.tally:
                cause = self.recorder.video.trouble or "the disk or processor was too slow"
                problems.append(f"The recording lost {tally.frames_lost} frames: {cause}.")
        problems += filter(None, [self.notebook.close()])
        kept = self.recorder is not None or bool(self.notebook.marks.model_fields_set)
        return Outcome(case if kept else None, tally, problems)


def live_segmenter(
    model: Models | None,
    threshold: float | None,
    engine: EngineName = EngineName.AUTO,
    profile: Profile | None = None,
) -> Segmenter | None:
    """Load it before the source opens, since a stream would build up a backlog meanwhile."""
    # The three threads already fill a small machine, where OpenCV's own would only contend.
    threads = spare_cores(kept=2)
    cv2.setNumThreads(threads)
    if model is None:
        return None
    return Segmenter(
        model, threshold=threshold, threads=threads, engine=engine, live=True, profile=profile
    )


def default_model(address: Address) -> str | None:
    """A file gets the starter. Any other source may be a patient, and gets none."""
    return STARTER if address.file else None


def tuned(address: Address, mode: CameraMode | None) -> Address:
    """A camera in `mode`, or else in the best that it really delivers."""
    if address.kind is not Kind.CAMERA:
        if mode:
            raise ScopelineError(f"{address.label} is not a camera; leave out --camera-mode.")
        return address
    camera = identified(address)
    if mode is None and (modes := claimed_modes(camera)):
        mode = best_mode(camera, modes).asked
    return in_mode(camera, mode)


def new_case_folder(parent: Path) -> Path:
    name = f"{datetime.now():%Y-%m-%d %H.%M.%S}"
    folders = (parent / (f"{name} ({number})" if number > 1 else name) for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def open_file(address: Address) -> Source:
    if address.file and is_case(address.file):
        return Case.open(address.file).video()
    return open_source(address)


def opened(address: Address) -> Source | None:
    # A pipe's sender may not have started yet, and cannot be mistyped like an address.
    waits = address.kind in (Kind.STANDARD_INPUT, Kind.NAMED_PIPE)
    return None if waits else open_file(address)

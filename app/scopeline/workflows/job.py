"""The work of `segment` on a few inputs, as one thread or one worker of a cluster does it."""

import threading
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from fractions import Fraction
from io import StringIO
from pathlib import Path

import cv2

from scopeline.overlay.blanking import Blanking
from scopeline.overlay.export import ExportRenderer
from scopeline.overlay.mode import Mode
from scopeline.video.writer import VideoWriter
from scopeline.workflows.inputs import Input, Video
from scopeline.workflows.outputs import Destination, Table, write_png
from scopeline.workflows.segment import segmented_frames
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.manifest import RESEARCH_ONLY
from scopeline_models.runtime.profile import Profile
from scopeline_models.runtime.segmenter import Segmenter


@dataclass(frozen=True)
class Job:
    """Paths are absolute, and those of inputs are below `folder`, where the command was given.

    Work stops once the file `lease` is gone.
    """

    folder: Path
    destination: Destination
    lease: Path
    models: tuple[str, ...]
    checksum: str
    threshold: float | None
    engine: str
    memory: bool
    mode: Mode
    keep_surround: bool
    profile: Profile | None


@dataclass
class Done:
    """What became of one input. `rows` are its part of the table."""

    frames: int = 0
    outlined: int = 0
    not_looked_at: int = 0
    misfits: int = 0
    rows: str = ""
    failure: str = ""


@dataclass
class Hand:
    """A segmenter, for one thread at a time. Any thread may read `frames`."""

    segmenter: Segmenter
    frames: int = field(default=0, init=False)

    def do(self, job: Job, item: Input, rate: Fraction | None) -> Done:
        done, rows = Done(), StringIO()
        table = Table(rows, self.segmenter.engine.frame_labels)
        try:
            with closing(self._write(job, item, rate, done, table)) as frames:
                for _ in frames:
                    self.frames += 1
                    if not job.lease.exists():
                        raise StoppedError
        except StoppedError:
            raise
        except ScopelineError as error:
            done.failure = str(error)
        except cv2.error as error:
            done.failure = f"{item.paths[0]} could not be segmented ({error.err}); check the file."
        done.rows = rows.getvalue()
        return done

    def _write(
        self, job: Job, item: Input, rate: Fraction | None, done: Done, table: Table
    ) -> Generator[None]:
        destination, model = job.destination, self.segmenter.identity
        renderer = ExportRenderer(job.mode, model, Blanking(job.keep_surround))
        comment = f"{model.caution} {RESEARCH_ONLY}".strip()
        here = item if job.folder == Path.cwd() else item.below(job.folder)
        given = dict(zip(here.paths, item.paths, strict=True))
        frames = segmented_frames(here, self.segmenter, job.profile)
        with ExitStack() as stack:
            video, damaged = None, None
            for frame in stack.enter_context(closing(frames)):
                if frame.index == 0 and isinstance(item, Video):
                    destination.clear(item)
                damaged = damaged or (frame if frame.damaged else None)
                if "masks" in destination.kinds:
                    path = destination.path("masks", frame.name, ".png")
                    write_png(path, frame.segmentation.labels, comment)
                if "overlay" in destination.kinds:
                    picture = renderer.render(frame.picture, frame.segmentation)
                    if rate is None or frame.time is None:
                        path = destination.path("overlay", frame.name, ".png")
                        write_png(path, cv2.cvtColor(picture, cv2.COLOR_BGRA2BGR), comment)
                    else:
                        path = destination.path("overlay", item.name, ".mp4")
                        video = video or stack.enter_context(VideoWriter(path, rate))
                        video.write(picture, frame.time)
                if "table" in destination.kinds:
                    table.add(given[frame.source], frame)
                done.frames += 1
                done.outlined += bool(frame.segmentation.found)
                done.not_looked_at += not frame.segmentation.looked
                done.misfits += bool(frame.segmentation.misfit)
                yield
        if damaged:
            raise ScopelineError(
                f"{damaged.source} is damaged from {damaged.time:.1f} s in, so frames and "
                "masks after that may be wrong or missing; copy or export the recording again."
            )


class StoppedError(ScopelineError):
    def __init__(self, message: str = "Another run has taken over the output folder.") -> None:
        super().__init__(message)


Share = Sequence[tuple[Input, Fraction | None]]
"""Inputs with their rates."""
_worker_thread = threading.local()


def do_on_cluster(job: Job, share: Share) -> list[Done]:
    if not job.lease.exists():
        raise ScopelineError(
            f"A worker cannot see {job.destination.folder}; give every machine the inputs, models "
            "and output folder under the same paths."
        )
    if getattr(_worker_thread, "job", None) != job:
        segmenter = new_segmenter(job, threads=1)
        if segmenter.identity.checksum != job.checksum:
            raise ScopelineError("A worker has another model; install the same release everywhere.")
        _worker_thread.job, _worker_thread.hand = job, Hand(segmenter)
    return [_worker_thread.hand.do(job, *work) for work in share]


def new_segmenter(job: Job, threads: int | None) -> Segmenter:
    return Segmenter(
        job.models, threshold=job.threshold, threads=threads, memory=job.memory, engine=job.engine
    )

"""`segment` from paths to an output folder."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from pathlib import Path

import cv2

from scopeline.overlay.blanking import Blanking
from scopeline.overlay.export import ExportRenderer
from scopeline.overlay.mode import Mode
from scopeline.video.writer import VideoWriter
from scopeline.workflows.ahead import one_ahead
from scopeline.workflows.inputs import Input, Video, gather
from scopeline.workflows.outputs import KINDS, Destination, Table, write_png
from scopeline.workflows.segment import AnyPath, as_paths, segmented_frames
from scopeline_models.errors import ScopelineError
from scopeline_models.progress import Progress, silent
from scopeline_models.runtime.bundle import STARTER
from scopeline_models.runtime.ensemble import Models
from scopeline_models.runtime.manifest import RESEARCH_ONLY
from scopeline_models.runtime.segmenter import Segmenter


@dataclass
class Summary:
    """`failures` has a line for each input that could not be finished."""

    frames: int = 0
    outlined: int = 0
    not_looked_at: int = 0
    failures: list[str] = field(default_factory=list)
    caution: str = ""


def segment_to_folder(
    inputs: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    *,
    write: Collection[str] = KINDS,
    model: Models = STARTER,
    threshold: float | None = None,
    mode: Mode | str = Mode.OUTLINE,
    sequence_fps: float | None = None,
    memory: bool = True,
    keep_surround: bool = False,
    force: bool = False,
    progress: Progress = silent,
) -> Summary:
    """Write masks, overlays and a table as the command does. A bad file does not stop the rest."""
    destination = Destination(Path(out), [write] if isinstance(write, str) else write)
    own_folders = [destination.folder / kind for kind in KINDS]
    found = gather(as_paths(inputs), sequence_fps=sequence_fps, skipping=own_folders)
    destination.check(found, force=force)
    segmenter = Segmenter(model, threshold=threshold, memory=memory)
    new_renderer = partial(ExportRenderer, Mode(mode), segmenter.identity, Blanking(keep_surround))

    with ExitStack() as files:
        batch = _Batch(destination, segmenter, files, new_renderer)
        batch.run(found, progress)
    return batch.summary


class _Batch:
    def __init__(
        self,
        destination: Destination,
        segmenter: Segmenter,
        files: ExitStack,
        new_renderer: Callable[[], ExportRenderer],
    ) -> None:
        self.summary = Summary(caution=segmenter.identity.caution)
        self._destination, self._segmenter = destination, segmenter
        self._files, self._new_renderer = files, new_renderer
        self._comment = f"{segmenter.identity.caution} {RESEARCH_ONLY}".strip()
        self._table: Table | None = None

    def run(self, inputs: list[Input], progress: Progress) -> None:
        readable, total = [], 0
        for item in inputs:
            try:
                count, rate = item.measure()
            except ScopelineError as error:
                self.summary.failures.append(str(error))
            else:
                readable.append((item, rate))
                total += count or 0
        for item, rate in readable:
            try:
                for _ in self._write(item, rate):
                    done = self.summary.frames
                    progress("Segmenting frames", done, total if done <= total else None)
            except ScopelineError as error:
                if str(error) in self.summary.failures:
                    return  # The same fault twice is the model's, and would recur on every input.
                self.summary.failures.append(str(error))

    def _write(self, item: Input, rate: Fraction | None) -> Iterator[None]:
        destination, renderer = self._destination, self._new_renderer()
        with ExitStack() as stack:
            frames = stack.enter_context(
                closing(one_ahead(segmented_frames(item, self._segmenter)))
            )
            video, damaged = None, None
            for frame in frames:
                if frame.index == 0 and isinstance(item, Video):
                    destination.clear(item)
                damaged = damaged or (frame if frame.damaged else None)
                if "masks" in destination.kinds:
                    path = destination.path("masks", frame.name, ".png")
                    write_png(path, frame.segmentation.labels, self._comment)
                if "overlay" in destination.kinds:
                    picture = renderer.render(frame.picture, frame.segmentation)
                    if rate is None or frame.time is None:
                        path = destination.path("overlay", frame.name, ".png")
                        write_png(path, cv2.cvtColor(picture, cv2.COLOR_BGRA2BGR), self._comment)
                    else:
                        path = destination.path("overlay", item.name, ".mp4")
                        video = video or stack.enter_context(VideoWriter(path, rate))
                        video.write(picture, frame.time)
                if "table" in destination.kinds:
                    self._open_table().add(frame)
                self.summary.frames += 1
                self.summary.outlined += bool(frame.segmentation.found)
                self.summary.not_looked_at += not frame.segmentation.looked
                yield
        if damaged:
            raise ScopelineError(
                f"{damaged.source} is damaged from {damaged.time:.1f} s in, so frames and "
                "masks after that may be wrong or missing; copy or export the recording again."
            )

    def _open_table(self) -> Table:
        # Not before its first row, so that a run which fails at once can be repeated as it is.
        if self._table is None:
            path = self._destination.table
            path.parent.mkdir(parents=True, exist_ok=True)
            # Excel reads accents correctly only after a byte-order mark.
            file = path.open("w", encoding="utf-8-sig", errors="replace", newline="")
            self._table = Table(self._files.enter_context(file))
        return self._table

"""One or more files, played as one video."""

from bisect import bisect_right
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path

from scopeline.video.address import Address, file_address
from scopeline.video.decoded import Decoded
from scopeline.video.reader import VideoReader
from scopeline.video.source import Source
from scopeline.video.stills import SEQUENCE_FPS, FolderReader
from scopeline.video.takes import Tap
from scopeline_models.errors import ScopelineError

_HEADER_BYTES = 4096


def open_source(address: Address, *, fps: float = SEQUENCE_FPS, unfinished: bool = False) -> Source:
    """`fps` is the rate of a folder of pictures."""
    if address.file and address.file.is_dir():
        return FolderReader(address.file, fps)
    return VideoReader(address, unfinished=unfinished)


@dataclass(frozen=True)
class Part:
    path: Path
    start: float


class Tape(Source):
    """Each part plays from its `start` until the next one's. One file is open at a time.

    `unfinished` parts come from a recorder that may have been stopped at any moment.
    """

    def __init__(
        self, parts: Sequence[Part], *, fps: float = SEQUENCE_FPS, unfinished: bool = False
    ) -> None:
        self._parts, self._fps, self._unfinished = list(parts), fps, unfinished
        self._open: tuple[Part, Source] | None = None
        self._cores_kept: int | None = None
        while True:
            try:
                last = self._source(self._parts[-1])
                break
            except ScopelineError:
                if not (unfinished and _is_stub(self._parts[-1])) or len(self._parts) == 1:
                    raise
                self._parts.pop()
        self.rate, self.pixel_format = last.rate, last.pixel_format
        self.frame_count = last.frame_count if len(self._parts) == 1 else None
        self._duration = self._parts[-1].start + last.duration

    @classmethod
    def joined(cls, paths: Sequence[Path], *, fps: float = SEQUENCE_FPS) -> "Tape":
        parts = [Part(paths[0], 0.0)]
        for path in paths[1:]:
            with open_source(file_address(parts[-1].path), fps=fps) as earlier:
                parts.append(Part(path, parts[-1].start + earlier.duration))
        return cls(parts, fps=fps)

    @property
    def duration(self) -> float:
        return self._duration

    def frames(
        self,
        start: float = 0.0,
        *,
        origin: float = 0.0,
        tap: Tap | None = None,
    ) -> Generator[Decoded]:
        starts = [part.start for part in self._parts]
        for index in range(max(bisect_right(starts, start + 1e-4) - 1, 0), len(starts)):
            part, end = self._parts[index], origin + [*starts, inf][index + 1]
            try:
                for decoded in self._source(part).frames(
                    start - part.start, origin=origin + part.start, tap=tap
                ):
                    if decoded.time >= end - 1e-4:
                        break
                    yield decoded
            except ScopelineError:
                if not self._may_be_empty(part):
                    raise

    def read_ahead(self, *, cores_kept: int = 2) -> None:
        self._cores_kept = cores_kept
        self.close()

    def damaged_parts(self) -> list[Part]:
        damaged = []
        for part in self._parts:
            try:
                self._source(part)
            except ScopelineError:
                damaged += [] if self._may_be_empty(part) else [part]
        return damaged

    def _may_be_empty(self, part: Part) -> bool:
        """The recorder may have been stopped before a part held a whole frame."""
        return self._unfinished and (_is_stub(part) or part == self._parts[-1])

    def close(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None

    def _source(self, part: Part) -> Source:
        if self._open is None or self._open[0] != part:
            self.close()
            address = file_address(part.path)
            self._open = part, open_source(address, fps=self._fps, unfinished=self._unfinished)
            if self._cores_kept is not None:
                self._open[1].read_ahead(cores_kept=self._cores_kept)
        return self._open[1]


def _is_stub(part: Part) -> bool:
    return part.path.stat().st_size < _HEADER_BYTES

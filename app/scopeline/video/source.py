"""What every source of frames offers."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from fractions import Fraction
from typing import Self

from scopeline.video.decoded import Decoded
from scopeline.video.takes import Tap


class Source(ABC):
    """Belongs to one thread at a time; no other may close it."""

    rate: Fraction
    frame_count: int | None
    pixel_format: str

    @property
    @abstractmethod
    def duration(self) -> float:
        """Of a file, in seconds. Ask before reading frames."""

    @abstractmethod
    def frames(
        self,
        start: float = 0.0,
        *,
        origin: float = 0.0,
        tap: Tap | None = None,
    ) -> Generator[Decoded]:
        """From the last keyframe at or before `start`, which only a file can go back to.

        Each frame is read only when it is asked for. What cannot be decoded is passed over, and the
        next frame is marked as damaged. `origin` is added to every time, and `tap` is given all
        that a recorder needs.
        """

    def read_ahead(self, *, cores_kept: int = 2) -> None:  # noqa: B027 - most gain nothing
        """Before reading a whole file: trade each frame's delay for more frames a second.

        `cores_kept` are left to the work on the frames.
        """

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

"""What passes between the threads. Moments are in seconds on `time.perf_counter`."""

from dataclasses import dataclass

from scopeline.pipeline.state import State
from scopeline_calibration.arrays import Picture
from scopeline_models.runtime.held import OLDEST_OUTLINE_S
from scopeline_models.runtime.motion import Move
from scopeline_models.runtime.segmentation import Segmentation

# An outline is taken down early enough for the repaint to finish inside the limit.
OUTLINE_LIFE_S = OLDEST_OUTLINE_S - 0.008


@dataclass(frozen=True)
class Stamp:
    """Identifies a frame. `time` is its place in the video or case.

    `generation` rises at each restart, seek and reconnection.
    """

    generation: int
    number: int
    time: float
    arrival: float


@dataclass(frozen=True)
class Shown:
    """What the screen held over a frame while a case was recorded."""

    state: State
    segmentation: Segmentation | None = None
    detail: str = ""
    captions: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Frame:
    """`pixels` is BGRA and shared between threads, so nobody writes to it.

    A `paused` frame is outlined alone, so that it looks the same however it was reached.
    """

    stamp: Stamp
    pixels: Picture
    recorded: Shown | None = None
    paused: bool = False


@dataclass(frozen=True, eq=False)
class Result:
    stamp: Stamp
    segmentation: Segmentation
    compute_s: float = 0.0


@dataclass(frozen=True, eq=False)
class Carry:
    """A result's mask as it is shown, after `Segmentation.carried(move, later)`."""

    segmentation: Segmentation
    move: Move
    later: float


@dataclass(frozen=True)
class View:
    """`result` is set only when it may be drawn. Ask again by `valid_until` at the latest.

    `captions` are None unless a model with frame labels is looking.
    """

    frame: Frame | None
    state: State
    result: Result | None = None
    valid_until: float | None = None
    detail: str = ""
    carry: Carry | None = None
    captions: tuple[str, ...] | None = None

    @property
    def segmentation(self) -> Segmentation | None:
        shown = self.carry or self.result
        return shown.segmentation if shown else None

    @property
    def found(self) -> tuple[str, ...]:
        return self.segmentation.found if self.segmentation else ()

"""The lines of `events.jsonl`. Each holds from its `time_ms` until the next of its kind."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field as Constraint
from pydantic import TypeAdapter

from scopeline.pipeline.messages import View
from scopeline.pipeline.state import State
from scopeline_calibration.field import Field
from scopeline_models.runtime.held import Held
from scopeline_models.runtime.manifest import TissueClass
from scopeline_models.stored import Record

EVENTS_FILE, PAINTS_FILE = "events.jsonl", "paints.csv"
PAINT_COLUMNS = "time_ms,mask_ms,video_delay_ms,overlay_delay_ms,later_ms,a,b,x,y,unsure"


class StateEvent(Record):
    """`clock_s` is the workstation's own time since the first frame."""

    kind: Literal["state"] = "state"
    time_ms: int
    clock_s: float
    state: Annotated[str, Constraint(pattern=f"^({'|'.join(state.key for state in State)})$")]
    found: tuple[str, ...] = ()
    detail: str = ""
    captions: tuple[str, ...] | None = None

    @classmethod
    def of(cls, view: View, time_ms: int, clock_s: float) -> Self:
        return cls(
            time_ms=time_ms,
            clock_s=round(clock_s, 3),
            state=view.state.key,
            found=view.found,
            detail=view.detail,
            captions=view.captions,
        )


class ClassesEvent(Record):
    kind: Literal["classes"] = "classes"
    time_ms: int
    classes: tuple[TissueClass, ...]
    hidden: tuple[str, ...] = ()


class FieldEvent(Record):
    """Keyed on the time of the masks that span it."""

    kind: Literal["field"] = "field"
    time_ms: int
    frame_size: tuple[int, int]
    outline: tuple[tuple[float, float], ...] = Constraint(min_length=3)

    def field(self) -> Field:
        return Field.around(np.array(self.outline), self.frame_size, sure=True)


class HeldEvent(Record):
    """Keyed on the time of the masks that have these regions."""

    kind: Literal["held"] = "held"
    time_ms: int
    regions: tuple[Held, ...]


class LossEvent(Record):
    """`frames_lost` counts from the start of the case."""

    kind: Literal["loss"] = "loss"
    time_ms: int
    frames_lost: int


Event = StateEvent | ClassesEvent | FieldEvent | HeldEvent | LossEvent
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Constraint(discriminator="kind")])

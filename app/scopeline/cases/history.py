"""Reads back what the screen showed while a case was recorded."""

import io
from bisect import bisect_right
from collections import deque
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from scopeline.cases import events
from scopeline.cases.case import Case
from scopeline.cases.findings import Span
from scopeline.cases.mask_sheet import from_sheet
from scopeline.pipeline.messages import Shown
from scopeline.pipeline.state import State
from scopeline.video.clock import milliseconds
from scopeline.video.cursor import Cursor
from scopeline.video.parts import stored_plane
from scopeline_calibration.arrays import Size
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.held import OLDEST_OUTLINE_S
from scopeline_models.runtime.motion import STILL, Move
from scopeline_models.runtime.segmentation import Segmentation


class History:
    """Any thread may read it. A file that stops in mid-line is read up to that line."""

    def __init__(self, case: Case) -> None:
        self.case = case
        path = case.folder / events.EVENTS_FILE
        try:
            logged = [
                events.EVENT.validate_json(line)
                for line in _lines(path).splitlines()
                if line.strip()
            ]
        except ValueError:
            raise _damaged(path) from None
        self.states = [event for event in logged if event.kind == "state"]
        self.classes = [event for event in logged if event.kind == "classes"]
        self.fields = [event for event in logged if event.kind == "field"]
        self.held = [event for event in logged if event.kind == "held"]
        self.losses = [event for event in logged if event.kind == "loss"]

    @cached_property
    def paints(self) -> np.ndarray:
        """Rows of `events.PAINT_COLUMNS`."""
        path = self.case.folder / events.PAINTS_FILE
        rows, width = _lines(path).partition(b"\n")[2], len(events.PAINT_COLUMNS.split(","))
        try:
            table = np.loadtxt(io.BytesIO(rows), delimiter=",", ndmin=2) if rows else np.empty(0)
            if self.case.manifest.format_version == 1:  # Its masks were never carried.
                table = np.column_stack([table, np.tile((0, *STILL, 0), (len(table), 1))])
            table = np.asfortranarray(table.reshape(len(table), width))
        except ValueError:
            raise _damaged(path) from None
        in_order = (np.diff(table[:, 0], prepend=0) >= 0).all()
        if np.isinf(table).any() or np.isnan(table[:, 4:]).any() or not in_order:
            raise _damaged(path)
        return table

    @property
    def end(self) -> float:
        return float(self.paints[-1, 0]) / 1000 if len(self.paints) else 0.0

    def spans(self, duration: float) -> list[Span]:
        """Past the last paint on record, nothing is known."""
        known = duration if duration - self.end < OLDEST_OUTLINE_S else self.end
        starts = [min(event.time_ms / 1000, known) for event in self.states]
        return [
            Span(start, end, State[event.state.upper()], event.found, event.captions or ())
            for event, (start, end) in zip(self.states, pairwise([*starts, known]), strict=True)
            if end > start
        ]


class RecordedOverlay:
    """Gives the last overlay that each frame had. Use it from one thread, and close it."""

    def __init__(self, history: History) -> None:
        self._history, self._times = history, history.paints[:, 0]
        self._masks = history.case.masks()
        self._cursor = Cursor(self._masks) if self._masks else None
        self._field = lru_cache(maxsize=2)(events.FieldEvent.field)

    def close(self) -> None:
        if self._masks:
            self._masks.close()

    def __call__(self, time: float, size: Size) -> Shown:
        history, time_ms = self._history, milliseconds(time)
        # A frame that was dropped on its way to the screen takes the paint before it.
        row = int(self._times.searchsorted(time_ms, "right")) - 1
        noted = _at(history.states, self._times[row]) if row >= 0 else None
        if noted is None or time_ms - self._times[row] > 1000 * OLDEST_OUTLINE_S:
            return Shown(State.NOT_RECORDED)
        state, mask_ms = State[noted.state.upper()], history.paints[row, 1]
        fresh = time_ms - mask_ms <= 1000 * OLDEST_OUTLINE_S
        mask = self._mask(int(mask_ms), time_ms, size) if fresh else None
        if mask is None and state in (State.FOUND, State.NOTHING_FOUND):
            return Shown(State.NOT_RECORDED)
        if mask:
            later_ms, a, b, x, y, unsure = history.paints[row, 4:].tolist()
            later = (later_ms + time_ms - self._times[row]) / 1000
            mask = mask.carried(Move((a, b, x, y), bool(unsure)), later)
            state = State.of(mask) if state is State.FOUND else state
            _ = mask.outlines  # Traced here, to spare the thread that paints.
        return Shown(state, mask, noted.detail, noted.captions)

    def _mask(self, mask_ms: int, time_ms: int, size: Size) -> Segmentation | None:
        field, style = _at(self._history.fields, mask_ms), _at(self._history.classes, time_ms)
        if self._cursor is None or field is None or style is None or field.frame_size != size:
            return None
        try:
            found = deque(self._cursor.seek(mask_ms / 1000), maxlen=1)
        except ScopelineError:
            return None
        if not found or milliseconds(found[0].time) != mask_ms:
            return None
        probabilities = from_sheet(stored_plane(found[0]), len(style.classes))
        noted = _at(self._history.held, mask_ms)
        held = (
            tuple(h for h in noted.regions if 0 <= h.tissue < len(probabilities)) if noted else ()
        )
        return Segmentation(
            size,
            self._field(field),
            probabilities,
            style.classes,
            hidden=frozenset(style.hidden),
            held=held,
        )


def _at[E: events.Event](logged: list[E], time_ms: float) -> E | None:
    index = bisect_right(logged, time_ms, key=lambda event: event.time_ms)
    return logged[index - 1] if index else None


def _lines(path: Path) -> bytes:
    return path.read_bytes().rpartition(b"\n")[0] if path.exists() else b""


def _damaged(path: Path) -> ScopelineError:
    return ScopelineError(f"{path} is damaged; restore it, or pass --model to do without it.")

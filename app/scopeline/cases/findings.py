"""Stretches of a case in one state, for timelines."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from scopeline.pipeline.state import State
from scopeline_models.errors import ScopelineError

# An outline that comes back within this time is the same finding.
_SAME_FINDING_S = 1.0
Lane = list[tuple[float, float]]


@dataclass(frozen=True)
class Span:
    start: float
    end: float
    state: State
    found: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()


def findings(spans: Iterable[Span]) -> list[Span]:
    """The stretches with an outline, each with every class that it showed."""
    merged: list[Span] = []
    for span in (span for span in spans if span.found):
        if merged and span.start - merged[-1].end <= _SAME_FINDING_S:
            found = tuple(dict.fromkeys(merged[-1].found + span.found))
            merged[-1] = replace(merged[-1], end=span.end, found=found)
        else:
            merged.append(span)
    return merged


def sightings(spans: Iterable[Span], names: Sequence[str]) -> dict[str, Lane]:
    """When each frame label was a caption. One that comes back at once is the same sighting."""
    seen: dict[str, Lane] = {name: [] for name in names}
    for span in spans:
        for name in filter(seen.__contains__, span.captions):
            _extend(seen[name], span, _SAME_FINDING_S)
    return seen


def next_finding(spans: Sequence[Span], time: float, direction: int) -> float | None:
    """Where an outline or a caption next begins."""
    named = sightings(spans, list({name for span in spans for name in span.captions})).values()
    starts = [finding.start for finding in findings(spans)]
    starts = sorted([*starts, *(start for lane in named for start, _ in lane)])
    if direction > 0:
        return next((start for start in starts if start > time + 0.05), None)
    # Half a second in still counts as the start, so that going back works during play.
    return next((start for start in reversed(starts) if start < time - 0.5), None)


def lanes(
    spans: Iterable[Span], names: Sequence[str], resolution: float
) -> tuple[dict[str, Lane], Lane, Lane]:
    """Where each class was outlined, where the model was looking, and where it was not.

    Gaps under `resolution` seconds are closed, which bounds the work of drawing a long case.
    """
    outlined: dict[str, Lane] = {name: [] for name in names}
    looking: Lane = []
    not_looking: Lane = []
    for span in spans:
        found = (outlined[name] for name in span.found if name in outlined)
        for lane in (looking if span.state.looking else not_looking, *found):
            _extend(lane, span, resolution)
    return outlined, looking, not_looking


def _extend(lane: Lane, span: Span, longest_gap: float) -> None:
    joins = lane and span.start - lane[-1][1] <= longest_gap
    lane.append((lane.pop()[0] if joins else span.start, span.end))


def parse_clock(text: str) -> float:
    if not re.fullmatch(r"(\d{1,6}:){0,2}\d{1,6}([.,]\d+)?", text := text.strip()):
        raise ScopelineError(f"'{text}' is not a time; write seconds, 4:05 or 1:04:05.5.")
    parts = reversed(text.replace(",", ".").split(":"))
    return sum(float(part) * 60**place for place, part in enumerate(parts))


def clock(seconds: float, *, decimals: int = 0) -> str:
    """Such as 4:05 or 1:04:05.2, rounded down like a player's."""
    whole, fraction = divmod(int(seconds * 10**decimals + 1e-3), 10**decimals)
    minutes, second = divmod(whole, 60)
    hours, minute = divmod(minutes, 60)
    text = f"{hours}:{minute:02d}:{second:02d}" if hours else f"{minute}:{second:02d}"
    return f"{text}.{fraction:0{decimals}d}" if decimals else text

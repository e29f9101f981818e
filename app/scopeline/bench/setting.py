"""What one benchmark run is made of."""

import re
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from pathlib import Path
from typing import Self

from scopeline.overlay.mode import Mode
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.engines.names import EngineName

_SIDES, _HIGHEST_RATE = range(64, 8193), 500


class Feed(StrEnum):
    SOURCE = "source"
    RAW = "raw"


@dataclass(frozen=True)
class Format:
    """With no `rate`, the source keeps its own."""

    size: tuple[int, int]
    rate: float | None

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(
            r"(\d+)[x×*](\d+)(?:[@p](\d+(?:[.,]\d+)?))?", "".join(text.lower().split())
        )
        if found:
            size, rate = (int(found[1]), int(found[2])), found[3] and found[3].replace(",", ".")
            if all(side in _SIDES for side in size) and 1 <= float(rate or 1) <= _HIGHEST_RATE:
                return cls(size, float(rate) if rate else None)
        raise ScopelineError(
            f"'{text}' is not a size; give one such as 1280x720 or 3840x2160@30, with sides from "
            f"{_SIDES[0]} to {_SIDES[-1]} and up to {_HIGHEST_RATE} frames a second."
        )


@dataclass(frozen=True, kw_only=True)
class Setting:
    """With no `model`, a file gets the starter and any other source none."""

    source: str
    seconds: float
    model: str | tuple[str, ...] | None = None
    threshold: float | None = None
    engine: EngineName = EngineName.AUTO
    mode: Mode = Mode.OUTLINE
    feed: Feed = Feed.SOURCE
    format: Format | None = None
    paced: bool = True
    display: bool = True
    record: Path | None = None
    camera_mode: str | None = None
    screen: str | None = None

    @property
    def wanted(self) -> tuple[tuple[int, int] | None, Fraction | None]:
        """The size and rate that the source is to be given."""
        size, rate = (self.format.size, self.format.rate) if self.format else (None, None)
        return size, Fraction(rate).limit_denominator(1001) if rate else None

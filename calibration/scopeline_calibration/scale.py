"""How many millimetres a pixel of an ultrasound picture spans."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot
from typing import NamedTuple

import numpy as np

from scopeline_calibration.arrays import Points
from scopeline_calibration.errors import ScopelineError
from scopeline_calibration.field import Box

FINEST_MM, COARSEST_MM = 0.005, 5.0
# A click is good to a pixel, and a volume goes with the cube of the scale.
SHORTEST_RULER_PX = 40
_NUMBER = r"(\d{0,6}[.,]?\d{1,20}(?:e-\d\d?)?)"


class Scale(NamedTuple):
    """Millimetres a pixel."""

    across: float
    down: float

    def __str__(self) -> str:
        across, down = (f"{side:.4g}" for side in self)
        return f"{down if across == down else f'{across} × {down}'} mm a pixel"

    @property
    def plausible(self) -> bool:
        return all(FINEST_MM <= side <= COARSEST_MM for side in self)

    def checked(self) -> "Scale":
        if not self.plausible:
            raise ScopelineError(
                f"No scanner has {self}; check the unit, and give {FINEST_MM:g} to "
                f"{COARSEST_MM:g} mm."
            )
        return self

    def length(self, ends: Points) -> float:
        return hypot(*(np.subtract(*ends) * self))


@dataclass(frozen=True)
class Pane:
    """A part of the screen that shows one view, with its scale if the file states it."""

    box: Box
    scale: Scale | None = None

    def halves(self, at: int, axis: int = 0) -> list["Pane"]:
        """Parted at a column or, on axis 1, a row."""
        left, top, right, bottom = self.box
        first = Box(left, top, right, at) if axis else Box(left, top, at, bottom)
        second = Box(left, at, right, bottom) if axis else Box(at, top, right, bottom)
        return [Pane(first, self.scale), Pane(second, self.scale)]


@dataclass(frozen=True)
class GivenScale:
    """Without `across`, pixels have the shape that their file says."""

    down: float
    across: float | None = None

    @classmethod
    def parse(cls, text: str) -> "GivenScale":
        """From such as "0.3", "0,3 mm", or "0.3x0.4" for across by down."""
        unit = r"\s*(?:mm(?:/px|/pixel)?)?\s*"
        parts = re.fullmatch(rf"\s*(?:{_NUMBER}{unit}[x×]\s*)?{_NUMBER}{unit}", text.casefold())
        if parts is None:
            raise ScopelineError("Give millimetres a pixel as 0.3, or as 0.3x0.4 across by down.")
        given = cls(_number(parts[2]), _number(parts[1]) if parts[1] else None)
        given.on(pixel_aspect=1)
        return given

    def on(self, pixel_aspect: float) -> Scale:
        """`pixel_aspect` is a pixel's width over its height."""
        across = self.down * pixel_aspect if self.across is None else self.across
        return Scale(across, self.down).checked()


@dataclass(frozen=True)
class RulerMarks:
    """Two points on the depth ruler, in pixels."""

    points: Sequence[Sequence[float]]
    distance_mm: float

    def on(self, pixel_aspect: float) -> Scale:
        if Scale(1, 1).length(ends := np.array(self.points)) < SHORTEST_RULER_PX:
            raise ScopelineError(
                f"The marks are under {SHORTEST_RULER_PX} pixels apart; mark the ruler's two ends."
            )
        return GivenScale(self.distance_mm / Scale(pixel_aspect, 1).length(ends)).on(pixel_aspect)


def parse_distance(text: str) -> float:
    """Millimetres. The unit is required, since rulers count in cm and calipers often in mm."""
    parts = re.fullmatch(rf"\s*{_NUMBER}\s*(mm|cm)\s*", text.casefold())
    if parts is None or not _number(parts[1]):
        raise ScopelineError("Give the distance between the marks with its unit, such as 10 cm.")
    return _number(parts[1]) * (10 if parts[2] == "cm" else 1)


def parse_marks(text: str) -> list[list[float]]:
    parts = re.fullmatch(r"\s*" + r"[\s,;]+".join([r"(\d{1,5}(?:\.\d*)?)"] * 4) + r"\s*", text)
    if parts is None:
        raise ScopelineError("Give the x and y of two ticks, such as 790,97,790,478.")
    return np.reshape([*map(float, parts.groups())], (2, 2)).tolist()


def _number(text: str) -> float:
    return float(text.replace(",", "."))

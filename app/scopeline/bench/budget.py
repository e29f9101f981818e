"""Limits that every run must keep."""

import re
from dataclasses import dataclass
from typing import Self

from scopeline.bench.figures import PERCENTILES, Figures
from scopeline.pipeline.trace import Stage
from scopeline_models.errors import ScopelineError

_RATES = ("shown_fps", "mask_fps", "recorded_fps")
_AMOUNTS = (
    *("frames_not_shown", "frames_not_segmented", "frames_not_recorded", "longest_still_ms"),
    *("without_mask_s", "longest_without_mask_ms", "cpu_cores_used", "peak_rss_mb"),
)
_SPREADS = (
    *("video_delay_ms", "overlay_delay_ms", "overlay_age_ms"),
    *(f"stage_ms.{stage.key}" for stage in Stage),
)
_PATHS = {name: (name,) for name in (*_RATES, *_AMOUNTS)} | {
    f"{name}.{level}": (*name.split("."), level) for name in _SPREADS for level in PERCENTILES
}


@dataclass(frozen=True)
class Limit:
    """The least for a rate, and the most for anything else."""

    name: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(
            r"([\w.]+)([<>]?)=(\d+(?:[.,]\d{1,2}|\.\d+)?)", "".join(text.lower().split())
        )
        if not found or found[1] not in _PATHS:
            raise ScopelineError(
                f"'{text}' is not a budget; name a figure of the JSON and its limit, as in "
                "overlay_delay_ms.p99=33 or shown_fps=59."
            )
        limit = cls(found[1], float(found[3].replace(",", ".")))
        if found[2] == ("<" if limit.name in _RATES else ">"):
            raise ScopelineError(f"'{text}' is the wrong way round; a budget says {limit}.")
        return limit

    def __str__(self) -> str:
        return f"{self.name} {'at least' if self.name in _RATES else 'at most'} {self.bound:g}"

    def verdict(self, runs: list[Figures]) -> Figures:
        """On the worst run. What was not measured has not passed."""
        values = [self._value(run) for run in runs]
        known, is_rate = [value for value in values if value is not None], self.name in _RATES
        worst = (min if is_rate else max)(known) if known == values else None
        met = worst is not None and (worst >= self.bound if is_rate else worst <= self.bound)
        return {"limit": str(self), "worst": worst, "met": met}

    def _value(self, figures: Figures) -> float | None:
        *outer, last = _PATHS[self.name]
        for key in outer:
            figures = figures[key]
        return figures[last]

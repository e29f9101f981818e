"""Plots of one method's measurements against a reference."""

from collections.abc import Sequence

from markupsafe import Markup

from scopeline.reports.plots import line_plot, round_range
from scopeline.studies.agreement import BlandAltman, OriginFit

type Pairs = Sequence[tuple[float, float]]
"""Reference, then measured."""


def origin_fit_plot(pairs: Pairs, fit: OriginFit, reference: str, method: str, unit: str) -> Markup:
    _, top = round_range([0, *(value for pair in pairs for value in pair)])
    end = top / max(fit.slope, 1)
    return line_plot(
        {f"slope {fit.slope:.3f}; dashed is equality": [(0, 0), (end, end * fit.slope)]},
        f"{reference}, {unit}",
        f"{method}, {unit}",
        limits=(top, top),
        diagonal=True,
        scatter=pairs,
    )


def bland_altman_plot(
    pairs: Pairs, spread: BlandAltman, reference: str, method: str, unit: str
) -> Markup:
    points = [((one + other) / 2, other - one) for one, other in pairs]
    left, right = round_range([0, *(x for x, _ in points)])
    low, high = round_range([0, *spread.limits, *(y for _, y in points)])
    levels = {"bias": spread.bias, "upper limit": spread.limits[1], "lower limit": spread.limits[0]}
    return line_plot(
        {f"{name} {y:+.1f} {unit}": [(left, y), (right, y)] for name, y in levels.items()},
        f"mean of {method} and {reference}, {unit}",
        f"{method} − {reference}, {unit}",
        origin=(left, low),
        limits=(right, high),
        scatter=points,
    )

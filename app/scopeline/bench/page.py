"""A benchmark as one HTML page with plots."""

from collections.abc import Mapping
from math import ceil, floor, log10
from pathlib import Path

import numpy as np
from markupsafe import Markup

from scopeline.bench import summary
from scopeline.bench.figures import first_paints
from scopeline.bench.run import Run
from scopeline.bench.sweep import Sweep
from scopeline.pipeline.trace import Stage
from scopeline.reports.pages import templates
from scopeline.reports.plots import line_plot
from scopeline_models.runtime.manifest import RESEARCH_ONLY

_DELAYS = {"video delay": "frame", "overlay delay": "mask"}
_POINTS = 150


def bench_page(sweep: Sweep) -> str:
    return (
        templates(Path(__file__).parent)
        .get_template("bench.html.jinja")
        .render(
            report=sweep.report,
            plots=[_plots(runs) for runs in sweep.runs],
            summary=summary,
            research_only=RESEARCH_ONLY,
        )
    )


def _plots(runs: list[Run]) -> dict[str, Markup]:
    delays = {
        name: np.concatenate([first_paints(run.times, what)[1] for run in runs])
        for name, what in _DELAYS.items()
    }
    spans = np.concatenate([r.times.spans[r.times.spans["ended"] > r.times.start] for r in runs])
    spent = spans["ended"] - spans["began"]
    stages = {stage.key.replace("_", "-"): spent[spans["stage"] == stage] for stage in Stage}
    return {
        "Delays, over all runs": _cumulative(delays),
        "Stages, over all runs": _cumulative(stages),
        "The worst delay, over time": _over_time(runs),
    }


def _cumulative(seconds: Mapping[str, np.ndarray]) -> Markup:
    shares = np.linspace(0, 100, _POINTS)
    lines = {
        name: np.column_stack([np.percentile(1000 * values, shares), shares]).tolist()
        for name, values in seconds.items()
        if len(values)
    }
    longest = max((line[-1][0] for line in lines.values()), default=1)
    return line_plot(lines, "ms", "% done within", limits=(_round_up(longest), 100))


def _over_time(runs: list[Run]) -> Markup:
    lengths = [run.times.end - run.times.start for run in runs]
    lines = {}
    for name, what in _DELAYS.items():
        worst = np.full(_POINTS, np.nan)
        for run, offset in zip(runs, np.cumsum([0, *lengths[:-1]]), strict=True):
            arrivals, delays = first_paints(run.times, what)
            shares = (offset + arrivals + delays - run.times.start) / sum(lengths)
            np.fmax.at(worst, (shares * _POINTS).astype(int).clip(0, _POINTS - 1), 1000 * delays)
        lines[name] = np.column_stack([np.linspace(0, sum(lengths), _POINTS), worst]).tolist()
    highest = np.nanmax([1, *(y for line in lines.values() for _, y in line)])
    return line_plot(lines, "s", "ms", limits=(_round_up(0.99 * sum(lengths)), _round_up(highest)))


def _round_up(value: float) -> float:
    step = 10 ** floor(log10(value)) / 2
    return step * ceil(value / step)

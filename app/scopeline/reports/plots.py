"""Line plots as SVG."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from math import ceil, floor, isfinite, log10
from pathlib import Path

from markupsafe import Markup

from scopeline.reports.pages import templates

Line = Sequence[Sequence[float]]
# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_SIDE, _TICKS = 300, 5


def line_plot(
    lines: Mapping[str, Line],
    across: str,
    up: str,
    *,
    origin: tuple[float, float] = (0, 0),
    limits: tuple[float, float] = (1, 1),
    diagonal: bool = False,
    dots: bool = False,
    scatter: Line = (),
) -> Markup:
    """Each axis runs from its `origin` to its limit. `scatter` are points on no line."""
    (left, low), width, height = origin, limits[0] - origin[0], limits[1] - origin[1]

    def placed(line: Line) -> Line:
        return [
            (round(_SIDE * (x - left) / width, 1), round(_SIDE * (1 - (y - low) / height), 1))
            for x, y in line
            if isfinite(y)
        ]

    shares = [tick / _TICKS for tick in range(_TICKS + 1)]
    return Markup(
        templates()
        .get_template("plot.svg.jinja")
        .render(
            lines={name: placed(line) for name, line in lines.items()},
            scatter=placed(scatter),
            ticks=[(_SIDE * s, left + s * width, round(low + s * height, 9)) for s in shares],
            side=_SIDE,
            colours=_COLOURS,
            across=across,
            up=up,
            diagonal=diagonal,
            dots=dots,
        )
    )


def round_range(values: Iterable[float]) -> tuple[float, float]:
    """The ends of an axis that holds `values` and has round ticks."""
    low, *_, high = sorted([*values] * 2)
    size = 10.0 ** floor(log10((high - low or 1) / _TICKS))
    steps = (size * factor for factor in (1, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20))
    step = next(step for step in steps if (floor(low / step) + _TICKS) * step >= high)
    return floor(low / step) * step, (floor(low / step) + _TICKS) * step


def write_training_curves(table: Path) -> None:
    """Beside `table`, under its name."""
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    lines = {
        column.replace("_", " ").replace("dice", "Dice"): [
            (float(row["epoch"]), float(row[column])) for row in rows
        ]
        for column in ("train_loss", "val_loss", "train_dice", "val_dice")
    }
    highest = max(1, *(y for line in lines.values() for _, y in line if isfinite(y)))
    limits = _TICKS * ceil(len(rows) / _TICKS), ceil(2 * highest) / 2
    plot = line_plot(lines, "epoch", "loss or Dice", limits=limits, dots=len(rows) < 15)
    table.with_suffix(".svg").write_text(plot, encoding="utf-8")

"""Line plots as SVG."""

import csv
from collections.abc import Mapping, Sequence
from math import ceil, isfinite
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
    limits: tuple[float, float] = (1, 1),
    diagonal: bool = False,
    dots: bool = False,
) -> Markup:
    """Both axes run from 0 to their limit."""
    placed = {
        name: [
            (round(_SIDE * x / limits[0], 1), round(_SIDE * (1 - y / limits[1]), 1))
            for x, y in line
            if isfinite(y)
        ]
        for name, line in lines.items()
    }
    shares = [tick / _TICKS for tick in range(_TICKS + 1)]
    return Markup(
        templates()
        .get_template("plot.svg.jinja")
        .render(
            lines=placed,
            ticks=[(_SIDE * share, share * limits[0], share * limits[1]) for share in shares],
            side=_SIDE,
            colours=_COLOURS,
            across=across,
            up=up,
            diagonal=diagonal,
            dots=dots,
        )
    )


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

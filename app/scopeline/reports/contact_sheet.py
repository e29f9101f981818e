"""One page, with a card for each scan of a batch, for checking outlines by eye.

Make each card while its scan is in memory; it keeps only small JPEGs:

    outlines = [Outline(gtv, "#00ccff"), Outline(lung, "#88bb00", context=True)]
    slices = outlined_slices(ct, outlines, window=SOFT_TISSUE_HU, margin_mm=60)
    card = Card.of("case 7", {"GTV": "31.2 ml"}, scan.warnings, slices)
    page = contact_sheet(
        "Targets",
        [card],
        legend={"GTV": "#00ccff", "lung": "#88bb00"},
        failures={"case 8": "Slices are missing; export the series again."},
        models=[model.manifest],
    )

`Outline` and `outlined_slices` are in `scopeline.overlay.slices`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from scopeline.reports.pages import inline_jpeg, templates
from scopeline_calibration.arrays import Picture
from scopeline_models.runtime.manifest import RESEARCH_ONLY


class NamedModel(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def checksum(self) -> str: ...
    @property
    def trained_on(self) -> str: ...
    @property
    def caution(self) -> str: ...


@dataclass(frozen=True)
class Card:
    """`figures` are in words, with their units."""

    title: str
    figures: Mapping[str, str]
    warnings: Sequence[str]
    sources: Sequence[str]

    @classmethod
    def of(
        cls,
        title: str,
        figures: Mapping[str, str],
        warnings: Sequence[str],
        slices: Iterable[Picture],
    ) -> Self:
        return cls(title, figures, warnings, [*map(inline_jpeg, slices)])


def contact_sheet(
    title: str,
    cards: Sequence[Card],
    *,
    legend: Mapping[str, str],
    failures: Mapping[str, str],
    models: Sequence[NamedModel] = (),
    note: str = "",
    table: Sequence[Sequence[str]] = (),
) -> str:
    """Cards stay in their order. `legend` has colours by name, and `failures` causes by scan.

    `table` stands above them, with its headings first and the `note` below.
    """
    return (
        templates()
        .get_template("contact_sheet.html.jinja")
        .render(
            title=title,
            cards=cards,
            legend=legend,
            failures=failures,
            models=models,
            note=note,
            table=table,
            research_only=RESEARCH_ONLY,
        )
    )

"""The options of every command that reads labels."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from scopeline_models.datasets.case_table import CaseTable, read_case_table
from scopeline_models.datasets.choices import AirwayFindings, Unlisted
from scopeline_models.datasets.rules import Rules

_PANEL = "Labels"
Data = Annotated[
    list[Path], Argument(help="Folders of pictures with their masks or exports, and export files.")
]
Classes = Annotated[
    list[str] | None,
    Option(
        "--class",
        metavar="NAME",
        help="Once for each class, in the order of the mask values.",
        rich_help_panel=_PANEL,
    ),
]
Renamed = Annotated[
    list[str] | None,
    Option(
        "--rename", metavar="LABEL=CLASS", help="Count a label as a class.", rich_help_panel=_PANEL
    ),
]
Ignored = Annotated[
    list[str] | None,
    Option("--ignore", metavar="LABEL", help="Leave out these outlines.", rich_help_panel=_PANEL),
]
UnlistedAre = Annotated[
    Unlisted | None,
    Option(
        "--unlisted",
        case_sensitive=False,
        help="What the pictures are that a case's labels leave out.",
        rich_help_panel=_PANEL,
    ),
]
SkipMissing = Annotated[
    bool,
    Option("--skip-missing", help="Go on without pictures that are gone.", rich_help_panel=_PANEL),
]
Cases = Annotated[
    Path | None,
    Option(
        "--cases",
        metavar="CSV",
        help="Each case's patient, split, scope and so on. Else: the folder's cases.csv.",
        rich_help_panel=_PANEL,
    ),
]
Airway = Annotated[
    AirwayFindings | None,
    Option(
        "--findings",
        case_sensitive=False,
        help="Which task of a set in BM-BronchoLC's layout.",
        rich_help_panel=_PANEL,
    ),
]


def label_rules(
    classes: list[str] | None = None,
    renamed: list[str] | None = None,
    ignored: list[str] | None = None,
    unlisted: Unlisted | None = None,
    skip_missing: bool = False,
    cases: Path | None = None,
    airway: AirwayFindings | None = None,
) -> Rules:
    pairs = [
        (old.strip(), new.strip()) for old, _, new in (r.rpartition("=") for r in renamed or ())
    ]
    if not all(map(all, pairs)):
        raise BadParameter("give LABEL=CLASS, such as UTUC=tumour", param_hint="--rename")
    return Rules(
        classes=tuple(name.strip() for name in classes or ()),
        renamed=tuple(pairs),
        ignored=tuple(ignored or ()),
        airway=airway,
        unlisted=unlisted,
        skip_missing=skip_missing,
        table=read_case_table(cases) if cases else CaseTable(),
    )

"""`scopeline kidney`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, Typer

from scopeline.cli.options import Force, JsonFile
from scopeline.cli.terminal import needing
from scopeline.cli.usual_command import WithUsualCommand
from scopeline_models.errors import ScopelineError

app = Typer(
    cls=WithUsualCommand,
    no_args_is_help=True,
    help="Measure kidney volume on MRI.\n\n"
    "`scopeline kidney SCAN... (--model BUNDLE | --mask M)` is short for `kidney measure`.",
)
PageFolder = Annotated[Path | None, Option(metavar="DIR", help="Write a page with plots.")]


@app.command()
def measure(
    scans: Annotated[
        list[Path], Argument(metavar="SCAN...", help="NIfTI files, DICOM series, or their folders.")
    ],
    model: Annotated[
        Path | None, Option(metavar="BUNDLE", help="A kidney bundle. None ships.")
    ] = None,
    mask: Annotated[
        Path | None,
        Option(
            "--mask", "--masks", metavar="M", help="Measure this; for a batch, a folder of them."
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write masks, a CSV and a contact sheet.")
    ] = None,
    json: JsonFile = None,
    force: Force = False,
) -> None:
    """Give the left, right and total kidney volume of each scan."""
    if model and mask:
        raise BadParameter("give it or --model, not both", param_hint="--mask")
    if not (model or mask):
        raise ScopelineError(
            "No kidney model ships; train one with `scopeline kidney train DATA --out BUNDLE` and "
            "give it as --model, or measure a mask with --mask."
        )
    with needing("scans"):
        from scopeline.cli import kidney_job
    kidney_job.measure(scans, model, mask, kidney_job.Outputs(out, json, force))


@app.command()
def rounds(
    folders: Annotated[
        list[Path], Argument(metavar="ROUND...", help="Each is the --out of a model's batch.")
    ],
    out: PageFolder = None,
    json: JsonFile = None,
    force: Force = False,
) -> None:
    """Show how much correction the masks of each round needed."""
    with needing("scans"):
        from scopeline.cli import kidney_job
    kidney_job.rounds(folders, kidney_job.Outputs(out, json, force))


@app.command()
def agreement(
    table: Annotated[Path, Argument(help="A CSV of subject, vendor, repeat and total_ml.")],
    volumes: Annotated[
        list[Path] | None,
        Option(metavar="BATCH", help="A batch's --out or CSV, for the table's `scan` column."),
    ] = None,
    out: PageFolder = None,
    json: JsonFile = None,
    force: Force = False,
) -> None:
    """Compare volumes between vendors and repeat scans: Bland–Altman, ANOVA and repeatability."""
    with needing("scans"):
        from scopeline.cli import kidney_job
    kidney_job.agreement(table, volumes or [], kidney_job.Outputs(out, json, force))

"""`scopeline targets`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Exit, Option, Typer

from scopeline.cli.options import Force, JsonFile
from scopeline.cli.structure_options import Structures, by_structure
from scopeline.cli.terminal import needing, progress_display, report_failure, say
from scopeline.cli.usual_command import WithUsualCommand

if TYPE_CHECKING:
    from scopeline.studies.targets import PatientTargets

app = Typer(
    cls=WithUsualCommand,
    no_args_is_help=True,
    help="Outline radiotherapy targets in CT and PET. `outline` is the default command.",
)

_ONE = "One patient's parts, in place of the folder's"


@app.command()
def outline(
    patients: Annotated[
        list[Path],
        Argument(metavar="PATIENT...", help="A patient's folder, a folder of them, or just a CT."),
    ],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write masks, DICOM, a table and a contact sheet.")
    ] = None,
    model: Annotated[
        list[Path] | None,
        Option(metavar="BUNDLE", help="A gtv, ctv or organs model; up to one of each. None ships."),
    ] = None,
    structure: Structures = None,
    pet: Annotated[
        Path | None, Option(metavar="SCAN", help="DICOM, or NIfTI in SUV.", rich_help_panel=_ONE)
    ] = None,
    pet_ct: Annotated[
        Path | None, Option(metavar="SCAN", help="The PET's own CT.", rich_help_panel=_ONE)
    ] = None,
    rtstruct: Annotated[
        Path | None, Option(metavar="FILE", help="Drawn on the planning CT.", rich_help_panel=_ONE)
    ] = None,
    mask: Annotated[
        list[str] | None,
        Option(metavar="NAME=FILE", help="Such as nodes=ln.nii.gz.", rich_help_panel=_ONE),
    ] = None,
    no_pet: Annotated[bool, Option("--no-pet", help="Go by the CT alone.")] = False,
    json: JsonFile = None,
    force: Force = False,
) -> None:
    """Align the PET, then outline the GTV, organs and CTV. With no model, measure those given."""
    chosen, masks = by_structure(structure, "--structure"), by_structure(mask, "--mask")
    for name, files in masks.items():
        if len(files) > 1 or name in chosen:
            raise BadParameter(f"{name} is given twice", param_hint="--mask")
    if no_pet and (pet or pet_ct):
        raise BadParameter("give it or --pet, not both", param_hint="--no-pet")
    if model and not (out or json):
        raise BadParameter("give a folder for what the models make", param_hint="--out")
    with needing("scans"):
        from scopeline.workflows.targets.batch import Batch
        from scopeline.workflows.targets.saving import PAGE
        from scopeline_models.runtime.manifest import RESEARCH_ONLY
        from scopeline_models.volumes.patients.files import Named

    # No shell expands the ~ in heart=~/heart.nii.gz for certain.
    mask_files = {name: Path(files[0]).expanduser() for name, files in masks.items()}
    named = Named(pet, pet_ct, rtstruct, mask_files)
    with progress_display() as progress:
        batch = Batch(
            patients,
            named,
            chosen,
            model or (),
            out=out,
            json=json,
            force=force,
            pet=not no_pet,
            progress=progress,
        )
        targets = batch.run(_say_patient, lambda name, cause: report_failure(f"{name}: {cause}"))
    if targets.patients:
        cautions = dict.fromkeys(filter(None, (used.caution for used in targets.models)))
        say(" ".join([*cautions, RESEARCH_ONLY, "Never for treatment."]))
        for path in filter(None, (json, out and out / PAGE)):
            say(f"Wrote {path}")
    elif out or json:
        say("Nothing was written.")
    if targets.failures:
        raise Exit(1)


def _say_patient(patient: "PatientTargets") -> None:
    from scopeline.studies.targets import title_of

    say(patient.name)
    say(f"  PET: {patient.pet_words}")
    for name, found in patient.structures.items():
        say(f"  {title_of(name)}: {found.amount} ({found.source})")
    if patient.gtv_suv_max is not None:
        say(f"  SUVmax in the GTV: {patient.gtv_suv_max:.5f}")
    for warning in patient.warnings:
        say(f"  {warning}")

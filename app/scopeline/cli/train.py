"""The commands that train a network: `train` and `distil`."""

from contextlib import nullcontext
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from scopeline.cli import label_options as labelling
from scopeline.cli.options import Caution, Force, NewBundle, ProfileFile, Side, positive
from scopeline.cli.terminal import needing, progress_display, say
from scopeline_models.datasets.choices import Unit
from scopeline_models.networks.architecture import Architecture, Encoder, Network
from scopeline_models.progress import silent
from scopeline_models.runtime.modality import Modality
from scopeline_models.training.recipe import (
    PRETRAINED_TRANSFORMER_RATE,
    RANDOM,
    STUDY,
    Hardware,
    Recipe,
    Task,
)


class Method(StrEnum):
    SCOPELINE = "scopeline"
    STUDY = "study"


Epochs = Annotated[
    int | None, Option(min=1, help=f"Passes over the pictures. Else: {Recipe.epochs}.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Seeds all randomness.")]
StartFrom = Annotated[
    str | None,
    Option("--start", metavar="FROM", help="A bundle, 'starter', 'imagenet' or 'random'."),
]


def train(
    data: labelling.Data,
    out: NewBundle,
    classes: labelling.Classes = None,
    renamed: labelling.Renamed = None,
    ignored: labelling.Ignored = None,
    unlisted: labelling.UnlistedAre = None,
    skip_missing: labelling.SkipMissing = False,
    cases: labelling.Cases = None,
    airway: labelling.Airway = None,
    profile: ProfileFile = None,
    modality: Annotated[
        Modality | None, Option(case_sensitive=False, help="Else: ultrasound if all is grey.")
    ] = None,
    task: Annotated[
        Task, Option(case_sensitive=False, help="Outline the classes, name them, or both.")
    ] = Task.SEGMENTATION,
    merged: Annotated[
        bool | None,
        Option("--merge/--no-merge", help="One outline for all classes, as BM-BronchoLC has."),
    ] = None,
    network: Annotated[Network | None, Option(case_sensitive=False, help="Else: small.")] = None,
    encoder: Annotated[
        Encoder | None, Option(help="A resnet for the U-Nets, a mit for esfpnet.")
    ] = None,
    method: Annotated[
        Method, Option("--recipe", help="The study's is a U-Net at 512 px for 100 epochs.")
    ] = Method.SCOPELINE,
    start: StartFrom = None,
    pretrained: Annotated[bool, Option(help="Without it: --start random.")] = True,
    side: Side = None,
    epochs: Epochs = None,
    batch: Annotated[int, Option(min=2, max=4096, help="Over all devices.")] = Recipe.batch,
    learning_rate: Annotated[float | None, Option(callback=positive, help="At its peak.")] = None,
    seed: Seed = Recipe.seed,
    unit: Annotated[
        Unit, Option("--split", help="By frame, as in the study, scores come out too high.")
    ] = Unit.CASE,
    test_share: Annotated[
        float | None, Option(min=0, max=0.5, help="Of the cases, kept for `evaluate`. Else: 0.15.")
    ] = None,
    folds: Annotated[
        int | None, Option(min=2, max=100, help="Test each case once, in so many runs.")
    ] = None,
    devices: Annotated[int, Option(min=1, max=64, help="GPUs, or CPU processes, a machine.")] = 1,
    machines: Annotated[int, Option(min=1, help="Each runs this same command.")] = 1,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Summarise the labels, split and time; train nothing.")
    ] = False,
    caution: Caution = "",
    force: Force = False,
) -> None:
    """Train a model on labelled pictures. Run it again to resume after an interruption."""
    if start and not pretrained:
        raise BadParameter("give it or --no-pretrained, not both", param_hint="--start")
    if folds and test_share is not None:
        raise BadParameter("with --folds, every case is tested", param_hint="--test-share")
    base = STUDY if method is Method.STUDY else Recipe()
    if network is Network.ESFPNET and pretrained and start != RANDOM:
        base = replace(base, learning_rate=PRETRAINED_TRANSFORMER_RATE)
    recipe = _changed(
        base,
        architecture=_architecture(base, network, encoder),
        task=task,
        merged=merged,
        start=start if pretrained else RANDOM,
        side=side,
        epochs=epochs,
        batch=batch,
        learning_rate=learning_rate,
        seed=seed,
    )
    from scopeline_models.datasets.labelled import read_set
    from scopeline_models.datasets.modality import with_modality
    from scopeline_models.datasets.profiled import with_profile
    from scopeline_models.datasets.splits import Splitting
    from scopeline_models.datasets.summary import set_lines
    from scopeline_models.runtime.profile import as_profile

    hardware = Hardware(devices, machines)
    tell = say if hardware.rank == 0 else lambda line: None
    rules = labelling.label_rules(classes, renamed, ignored, unlisted, skip_missing, cases, airway)
    labels = read_set(data, rules, test_labels=False).required(data)
    labels = with_profile(with_modality(labels, modality), as_profile(profile))
    for line in (*labels.remarks, *set_lines(labels)):
        tell(line)

    with needing("train"), nullcontext(silent) if hardware.rank else progress_display() as progress:
        from scopeline.workflows.training import train_and_plot
        from scopeline_models.training.job import Job
        from scopeline_models.training.publishing import Destination

        folders = (path.resolve() if path.is_dir() else path.resolve().parent for path in data)
        job = Job(
            labels=labels,
            source=", ".join(dict.fromkeys(folder.name for folder in folders)),
            out=Destination(out, caution, force),
            recipe=recipe,
            splitting=Splitting(unit=unit, test_share=test_share, folds=folds, seed=seed),
            hardware=hardware,
        )
        if train_and_plot(job, dry_run=dry_run, progress=progress, say=tell):
            say(f"Wrote {out}")


def distil(
    inputs: Annotated[list[Path], Argument(help="Unlabelled videos, cases or folders of frames.")],
    teachers: Annotated[
        list[str], Option("--model", "--teacher", metavar="BUNDLE", help="Once for each teacher.")
    ],
    out: NewBundle,
    budget: Annotated[int, Option(min=10, help="The most frames to learn from.")] = 3000,
    start: StartFrom = None,
    side: Side = None,
    epochs: Epochs = None,
    seed: Seed = Recipe.seed,
    cases: labelling.Cases = None,
    caution: Caution = "",
    force: Force = False,
) -> None:
    """Teach the small network what slow models know, without labels. Run it again to resume."""
    recipe = _changed(Recipe(), start=start, side=side, epochs=epochs, seed=seed)
    with needing("train"), progress_display() as progress:
        from scopeline.workflows.distil import distil as teach
        from scopeline_models.datasets.labelled import with_table
        from scopeline_models.training.publishing import Destination

        table = with_table(labelling.label_rules(cases=cases), inputs).table
        destination = Destination(out, caution, force)
        teach(inputs, teachers, destination, recipe, budget, table, progress=progress, say=say)
    say(f"Wrote {out}")


def _changed(recipe: Recipe, **choices: Any) -> Recipe:
    return replace(recipe, **{name: value for name, value in choices.items() if value is not None})


def _architecture(
    base: Recipe, network: Network | None, encoder: Encoder | None
) -> Architecture | None:
    if network is None and encoder is None:
        return None
    network = network or (base.architecture or Architecture()).network
    if encoder and encoder not in network.encoders:
        takers = " and ".join(other for other in Network if encoder in other.encoders)
        raise BadParameter(f"it applies only to --network {takers}", param_hint="--encoder")
    return Architecture(network, encoder)

"""`scopeline import`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from scopeline.cli import label_options as labelling
from scopeline.cli.options import Caution, Force, NewBundle, Side
from scopeline.cli.terminal import needing, progress_display, say
from scopeline_models.datasets.choices import Unlisted
from scopeline_models.errors import ScopelineError
from scopeline_models.networks.architecture import Output, Preprocess

_THE_STUDYS = (Preprocess.IMAGENET_BGR, Preprocess.RAW_BGR)


def import_model(
    checkpoint: Annotated[Path, Argument(help="A PyTorch state_dict, or an ONNX file.")],
    out: NewBundle,
    classes: Annotated[
        list[str], Option("--class", metavar="NAME", help="What it outlines; once for each output.")
    ],
    preprocess: Annotated[
        list[Preprocess] | None,
        Option(
            case_sensitive=False, help="What it is fed. Several are tried on --labels or --clip."
        ),
    ] = None,
    labels: Annotated[
        list[Path] | None, Option(metavar="DATA", help="Score the preprocessing on these pictures.")
    ] = None,
    clip: Annotated[
        Path | None,
        Option(metavar="VIDEO", help="Show each preprocessing on this; write no bundle."),
    ] = None,
    side: Side = None,
    output: Annotated[
        Output | None, Option(help="What an ONNX file gives, if it does not say.")
    ] = None,
    renamed: labelling.Renamed = None,
    ignored: labelling.Ignored = None,
    caution: Caution = "",
    force: Force = False,
) -> None:
    """Make a bundle of a U-Net or U-Net++ checkpoint, such as the study's, or of an ONNX file."""
    if labels and clip:
        raise BadParameter("give it or --labels, not both", param_hint="--clip")
    choices = list(dict.fromkeys(preprocess or _THE_STUDYS))
    if len(choices) > 1 and not (labels or clip):
        raise ScopelineError(
            f"{checkpoint} cannot say how its pictures were prepared; name one --preprocess "
            f"({' or '.join(choices)}), score them with --labels, or see them with --clip."
        )
    with needing("train"), progress_display() as progress:
        from scopeline.workflows import importing
        from scopeline_models.datasets.labelled import read_set
        from scopeline_models.importing.foreign import Foreign
        from scopeline_models.training.publishing import Destination

        destination, names = Destination(out, caution, force), [name.strip() for name in classes]
        destination.check(names)
        model = Foreign(checkpoint, names, side, output)
        if clip:
            sheet = importing.show_choices(model, choices, clip, destination, progress)
            say(f"No bundle yet. Look at {sheet}, and run this again with the --preprocess")
            say("whose heatmaps find the lesion, in place of --clip.")
            return
        if labels:
            rules = labelling.label_rules(None, renamed, ignored, Unlisted.UNLABELLED)
            truth = read_set(labels, replace(rules, mask_classes=tuple(names))).required(labels)
            choices = [importing.import_scored(model, choices, truth, destination, progress, say)]
        else:
            importing.import_named(model, choices[0], destination, progress)
    say(f"Wrote {out}: {model.architecture}, fed {choices[0]}.")

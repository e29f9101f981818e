"""The commands that make pictures to be labelled: `frames` and `prelabel`."""

import re
from enum import StrEnum
from math import inf
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from scopeline.cli import label_options as labelling
from scopeline.cli.options import Force, positive
from scopeline.cli.terminal import finish, progress_display, say
from scopeline_models.errors import ScopelineError


class Format(StrEnum):
    JPG = "jpg"
    PNG = "png"


def frames(
    inputs: Annotated[list[Path], Argument(help="Videos, cases, or folders of them.")],
    out: Annotated[Path, Option(metavar="DIR", help="It gets a folder for each case.")],
    fps: Annotated[float, Option(callback=positive, help="Frames a second.")] = 5.0,
    ranges: Annotated[
        list[str] | None,
        Option("--range", metavar="FROM-TO", help="Such as 1:30-2:10; may be repeated."),
    ] = None,
    budget: Annotated[
        int | None, Option(min=1, help="The most frames in all, spread evenly over cases and time.")
    ] = None,
    skip_duplicates: Annotated[
        bool, Option("--skip-duplicates", help="Leave out frames much like an earlier one.")
    ] = False,
    skip_blank: Annotated[
        bool, Option("--skip-blank", help="Leave out darkness, glare and red-out.")
    ] = False,
    case: Annotated[
        str | None, Option(metavar="ID", help="The inputs are this one case. Else: a video's name.")
    ] = None,
    kind: Annotated[
        Format, Option("--format", case_sensitive=False, help="Of the files.")
    ] = Format.JPG,
    force: Force = False,
) -> None:
    """Take frames from videos for labelling, cropped to the scope's field."""
    from scopeline.workflows.frames import extract, recordings
    from scopeline.workflows.sampling import Sampling
    from scopeline_models.datasets.names import counted

    sampling = Sampling(
        fps=fps,
        ranges=[_range(text) for text in ranges or ["0-"]],
        budget=budget,
        skip_duplicates=skip_duplicates,
        skip_blank=skip_blank,
    )
    if not (cases := recordings(inputs, case)):
        raise ScopelineError(f"{inputs[0]} holds no video; give videos, cases or folders of them.")
    with progress_display() as progress:
        results = list(
            extract(cases, out, sampling, suffix=f".{kind}", force=force, progress=progress)
        )
    for result in results:
        if result.files or not result.failure:
            skipped = ", ".join(f"{count} {why}" for why, count in result.skipped.items())
            written = f"{out / result.case}: {counted(len(result.files), 'frame')}"
            say(f"{written}; left out {skipped}." if skipped else f"{written}.")
    finish([result.failure for result in results if result.failure])


def prelabel(
    data: labelling.Data,
    models: Annotated[list[str], Option("--model", metavar="BUNDLE", help="May be repeated.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for pictures and outlines.")],
    count: Annotated[int, Option(min=1, help="How many pictures to hand out.")] = 100,
    classes: labelling.Classes = None,
    renamed: labelling.Renamed = None,
    ignored: labelling.Ignored = None,
    unlisted: labelling.UnlistedAre = None,
    skip_missing: labelling.SkipMissing = False,
    cases: labelling.Cases = None,
    force: Force = False,
) -> None:
    """Outline the most useful unlabelled pictures, for correction in MakeSense or CVAT."""
    from scopeline.workflows import prelabel as work
    from scopeline_models.datasets.exports.writing import COCO_FILE, CVAT_FILE
    from scopeline_models.datasets.labelled import read_set
    from scopeline_models.datasets.summary import size_of
    from scopeline_models.runtime.segmenter import Segmenter

    work.check_destination(out, force=force)
    labels = read_set(
        data, labelling.label_rules(classes, renamed, ignored, unlisted, skip_missing, cases)
    )
    with progress_display() as progress:
        chosen = work.prelabel(labels, Segmenter(models), out, count, progress)
    say(f"Wrote {size_of(chosen)} to {out}, with model-labelled outlines.")
    say(f"Import {COCO_FILE} in MakeSense or {CVAT_FILE} in CVAT, correct every picture, and")
    say("save the export in the same folder.")


def _range(text: str) -> tuple[float, float]:
    from scopeline.cases.findings import parse_clock

    try:
        first, last = re.split(r"[-–]", text)
        start, end = parse_clock(first or "0"), parse_clock(last) if last.strip() else inf
    except (ValueError, ScopelineError):
        start, end = 0, 0
    if not start < end:
        raise BadParameter("give a start and a later end, such as 1:30-2:10", param_hint="--range")
    return start, end

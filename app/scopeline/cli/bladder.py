"""`scopeline bladder`."""

from collections.abc import Callable, Sequence
from math import pi
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from scopeline.cli.options import (
    CameraModeText,
    Engine,
    Force,
    JsonFile,
    KeepSurround,
    Seconds,
    Threshold,
)
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.engines.names import EngineName

_TWICE = "Give it twice if the views differ."


def _coefficient(value: float | None) -> float | None:
    if value is not None and not 0.2 <= value <= 1.5:
        raise BadParameter("give a number from 0.2 to 1.5, such as 0.72")
    return value


def bladder(
    transverse: Annotated[
        Path | None, Argument(help="A picture, DICOM file or clip; alone if it has both panes.")
    ] = None,
    sagittal: Annotated[Path | None, Argument(help="The longitudinal view.")] = None,
    model: Annotated[
        str | None, Option(metavar="BUNDLE", help="An ultrasound bundle. None ships.")
    ] = None,
    masks: Annotated[
        tuple[Path, Path] | None, Option(metavar="A B", help="Measure these in place of a model's.")
    ] = None,
    mm_per_pixel: Annotated[
        list[str] | None,
        Option(metavar="X", help=f"Such as 0.3, or 0.3x0.4 across by down. {_TWICE}"),
    ] = None,
    ruler: Annotated[
        list[str] | None,
        Option(metavar="DISTANCE", help="Such as 10cm: click it on each depth ruler."),
    ] = None,
    marks: Annotated[
        list[str] | None, Option(metavar="X,Y,X,Y", help=f"Those two clicks, in pixels. {_TWICE}")
    ] = None,
    coefficient: Annotated[
        float | None,
        Option("--coefficient", "-k", callback=_coefficient, help="Of a × b × c. Else: π/6."),
    ] = None,
    swap: Annotated[
        bool, Option("--swap-panes", help="Of two panes, the first is the sagittal one.")
    ] = False,
    table: Annotated[
        Path | None,
        Option("--table", "--voided", metavar="CSV", help="Measure its scans against voided ml."),
    ] = None,
    live: Annotated[
        str | None, Option(metavar="SOURCE", help="A capture card; the pedal takes each view.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write a page and the pictures with calipers.")
    ] = None,
    json: JsonFile = None,
    threshold: Threshold = None,
    engine: Engine = EngineName.AUTO,
    keep_surround: KeepSurround = False,
    camera_mode: CameraModeText = None,
    seconds: Seconds = None,
    force: Force = False,
) -> None:
    """Estimate bladder volume from a transverse and a longitudinal ultrasound view."""
    pictures, k = [*filter(None, (transverse, sagittal))], coefficient or pi / 6
    if sum(map(bool, (pictures, table, live))) != 1:
        raise BadParameter("give TRANSVERSE and SAGITTAL, or --table, or --live")
    _refuse_unless(pictures, "pictures", masks=masks, ruler=ruler)
    _refuse_unless(live, "--live", camera_mode=camera_mode, seconds=seconds)
    _refuse_unless(not live, "pictures or --table", json=json)
    _refuse_unless(not table, "pictures or --live", keep_surround=keep_surround)
    _refuse_unless(ruler, "--ruler", marks=marks)
    _refuse_unless(model, "--model", threshold=threshold, engine=engine is not EngineName.AUTO)
    if masks and model:
        raise BadParameter("give it or --model, not both", param_hint="--masks")
    if ruler and mm_per_pixel:
        raise BadParameter("give it or --mm-per-pixel, not both", param_hint="--ruler")

    from scopeline.cli.bladder_job import BladderJob
    from scopeline.workflows.bladder.finders import HOW_TO_TRAIN
    from scopeline_calibration.scale import GivenScale, RulerMarks, parse_distance, parse_marks

    given = _each_view(mm_per_pixel, GivenScale.parse, "--mm-per-pixel", most=1 if live else 2)
    distances = _each_view(ruler, parse_distance, "--ruler")
    clicks = _each_view(marks, parse_marks, "--marks")
    if not (model or masks or table):
        raise ScopelineError(f"No bladder model ships; {HOW_TO_TRAIN}, then give it as --model.")
    job = BladderJob(model, threshold, engine, k, swap, out, json, keep_surround, force)
    if live:
        job.watch(live, given[0] if given else None, camera_mode, seconds)
    elif table:
        job.measure_table(table, given)
    else:
        ends = (0, -1)[: max(len(clicks), len(distances))]
        marked = [RulerMarks(clicks[end], distances[end]) for end in ends if clicks]
        job.measure_pictures(pictures, masks or (), marked or given, distances)


def _refuse_unless(applies: object, to_what: str, **options: object) -> None:
    for name, value in options.items():
        if value and not applies:
            hint = f"--{name.replace('_', '-')}"
            raise BadParameter(f"it applies only with {to_what}", param_hint=hint)


def _each_view[T](
    texts: Sequence[str] | None, parse: Callable[[str], T], option: str, most: int = 2
) -> list[T]:
    if len(texts or ()) > most:
        times = "once" if most == 1 else "once, or once for each view"
        raise BadParameter(f"give it {times}", param_hint=option)
    try:
        return [*map(parse, texts or ())]
    except ScopelineError as error:
        raise BadParameter(str(error), param_hint=option) from None

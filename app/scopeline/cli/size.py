"""`scopeline size`."""

from concurrent.futures import Future
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from scopeline.cli.options import Force, JsonFile, Model, Threshold, named_models
from scopeline.cli.terminal import say
from scopeline.cli.windows import start_qt
from scopeline_models.errors import ScopelineError


def size(
    picture: Annotated[Path, Argument(help="A still in which a fibre touches the lesion.")],
    profile: Annotated[Path, Option(metavar="FILE", help="With a lens calibrated under saline.")],
    width: Annotated[
        str | None, Option(help="The fibre's outer width, such as 0.42mm or 0.035in.")
    ] = None,
    edges: Annotated[
        str | None, Option(metavar="X,Y,X,Y", help="Its edges in pixels. Else: mark in a window.")
    ] = None,
    model: Model = None,
    threshold: Threshold = None,
    json: JsonFile = None,
    force: Force = False,
) -> None:
    """Estimate a lesion's longest diameter on a still, from a fibre of known width."""
    from scopeline.cases.outlines import Outlines
    from scopeline.workflows.calibrating.saving import check_new_file, write_figures
    from scopeline.workflows.sizing import measure, outlines_in
    from scopeline_calibration.arrays import Picture
    from scopeline_calibration.size import parse_width
    from scopeline_models.datasets.images import read_image
    from scopeline_models.runtime.ensemble import check_outlines
    from scopeline_models.runtime.manifest import RESEARCH_ONLY
    from scopeline_models.runtime.segmenter import Segmenter

    points = _points(edges) if edges else None
    try:
        width_mm = parse_width(width or "") if width or points else None
    except ScopelineError as error:
        raise BadParameter(str(error), param_hint="--width") from None
    check_new_file(json, "--json", force=force, keeping=[profile, picture])
    segmenter = Segmenter(named_models(model) or "starter", threshold=threshold, profile=profile)
    check_outlines(segmenter.engine.bundles)
    mask, caution = segmenter.still(pixels := read_image(picture)), segmenter.identity.caution
    if points and width_mm:
        measurement = measure(mask, points, width_mm=width_mm, profile=segmenter.profile)
    else:
        (outlines := outlines_in(mask, caution)).lens_for(segmenter.profile)
        start_qt("give --edges and --width")
        from scopeline.ui.application import event_loop
        from scopeline.ui.size_dialog import SizeDialog

        still: Future[tuple[Picture, Outlines]] = Future()
        still.set_result((pixels, outlines))
        dialog = SizeDialog(still, segmenter.profile, width_mm=width_mm)
        with event_loop() as loop:
            dialog.finished.connect(loop.quit)
            dialog.show()
            loop.exec()
        if not (dialog.result() and dialog.measurement):
            raise ScopelineError("No size was kept.")
        measurement = dialog.measurement
    say(f"{measurement}. {caution} {RESEARCH_ONLY}")
    if json:
        write_figures(json, measurement.model_dump(mode="json"))
        say(f"Wrote {json}")


def _points(text: str) -> list[list[float]]:
    from scopeline_calibration.scale import parse_marks

    try:
        return parse_marks(text)
    except ScopelineError:
        advice = "give four numbers, such as 912,640,951.5,652"
        raise BadParameter(advice, param_hint="--edges") from None

"""The commands on live video: `live` and `bench`."""

import json
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from scopeline.cli.options import (
    CameraModeText,
    DrawAs,
    Force,
    FullScreen,
    Seconds,
    Threshold,
    named_models,
    positive,
)
from scopeline.cli.terminal import finish
from scopeline.cli.windows import start_qt, user_settings
from scopeline.overlay.mode import Mode
from scopeline.workflows.demo import DEMO_CLIP
from scopeline_models.errors import ScopelineError

if TYPE_CHECKING:
    from scopeline.ui.live_window import LiveWindow

_SOURCE_HELP = "A camera (0, /dev/video0, video=NAME), a stream URL, - for a pipe, or a file."
ChosenModel = Annotated[
    list[str] | None,
    Option(metavar="BUNDLE", help="A folder or 'starter'; repeatable. Only a file has a default."),
]
Record = Annotated[Path | None, Option(metavar="DIR", help="Record the case in this new folder.")]
Screen = Annotated[
    str | None, Option(metavar="NAME", help="Show the surgeon's view on this screen, or number.")
]


def live(
    source: Annotated[str, Argument(help=_SOURCE_HELP)],
    record: Record = None,
    model: ChosenModel = None,
    threshold: Threshold = None,
    mode: DrawAs = Mode.OUTLINE,
    camera_mode: CameraModeText = None,
    screen: Screen = None,
    full_screen: FullScreen = False,
    seconds: Seconds = None,
) -> None:
    """Watch a camera, stream or pipe, or a file paced like a camera."""
    window = _open(source, record, model, threshold, mode, camera_mode, screen, timed=False)
    finish(_watch(window, full_screen, seconds))


def bench(
    source: Annotated[str | None, Argument(help=f"{_SOURCE_HELP} Else: the phantom.")] = None,
    seconds: Annotated[float, Option(callback=positive, help="How long to measure.")] = 10.0,
    json_file: Annotated[Path | None, Option("--json", help="Also write the figures here.")] = None,
    record: Record = None,
    model: ChosenModel = None,
    threshold: Threshold = None,
    mode: DrawAs = Mode.OUTLINE,
    camera_mode: CameraModeText = None,
    screen: Screen = None,
    force: Force = False,
) -> None:
    """Time the real window and pipeline. A file loops."""
    if json_file:
        if json_file.is_dir() or (json_file.exists() and not force):
            raise ScopelineError(f"{json_file} exists; choose another --json, or pass --force.")
        json_file.parent.mkdir(parents=True, exist_ok=True)
    source = source or str(DEMO_CLIP)
    window = _open(source, record, model, threshold, mode, camera_mode, screen, timed=True)

    from scopeline.bench.run import Bench
    from scopeline.bench.summary import summarise

    timing = Bench(window, seconds)
    problems = _watch(window)
    if timing.report is None:
        finish(problems or ["The window closed or the source ended too soon; lower --seconds."])
        return
    print(summarise(timing.report))
    if json_file:
        json_file.write_text(json.dumps(timing.report, indent=2) + "\n", encoding="utf-8")
    finish(problems)


def _open(
    source: str,
    record: Path | None,
    given: list[str] | None,
    threshold: float | None,
    mode: Mode,
    camera_mode: str | None,
    screen: str | None,
    *,
    timed: bool,
) -> "LiveWindow":
    from scopeline.video.address import parse_source
    from scopeline.video.cameras.mode import CameraMode
    from scopeline.workflows import watch

    address = parse_source(source)
    model = named_models(given) or watch.default_model(address)
    if model is None and threshold is not None:
        raise BadParameter("it applies only with --model", param_hint="--threshold")
    # FFmpeg keeps waiting for a silent source through the signals that Python would handle.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    segmenter, settings = watch.live_segmenter(model, threshold), user_settings()
    start_qt("run it under xvfb-run" if timed else "use `scopeline segment` on a recording")

    from scopeline.ui.live_window import LiveWindow
    from scopeline.ui.screens import find_screen

    monitor = None if screen is None else find_screen(screen)
    address = watch.tuned(address, CameraMode.parse(camera_mode) if camera_mode else None)
    folder = record or watch.new_case_folder(settings.cases)
    case = watch.LiveCase(address, segmenter, folder, record=record is not None, loop=timed)
    return LiveWindow(case, settings, mode, monitor)


def _watch(
    window: "LiveWindow", full_screen: bool = False, seconds: float | None = None
) -> list[str]:
    from scopeline.ui.application import run

    try:
        run(window, full_screen=full_screen, seconds=seconds)
    finally:
        outcome = window.case.close()
    if outcome.case:
        frames = f"{outcome.tally.frames_recorded} frames" if outcome.tally else "no video"
        print(f"The case is in {outcome.case.folder}, with {frames}.")
    return [*filter(None, [window.pipeline.failure]), *outcome.problems]

"""`scopeline bench`."""

from itertools import product
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scopeline.bench.setting import Feed, Format, Setting
from scopeline.cli.options import CameraModeText, DrawAs, Force, Threshold, named_models, positive
from scopeline.cli.terminal import LoggedProgress, finish
from scopeline.cli.watch import SOURCE_HELP, ChosenModel, Record, Screen, die_on_signals
from scopeline.cli.windows import check_qt, user_settings
from scopeline.overlay.mode import Mode
from scopeline.workflows.demo import DEMO_CLIP
from scopeline_models.errors import ScopelineError, one_line
from scopeline_models.overwriting import check_is_no_file, check_overwrite
from scopeline_models.runtime.engines.names import EngineName

_SWEEP = "Sweeps: repeat an option, and every combination is timed"


def bench(
    source: Annotated[str | None, Argument(help=f"{SOURCE_HELP} Else: the phantom.")] = None,
    seconds: Annotated[float, Option(callback=positive, help="How long to measure.")] = 10.0,
    runs: Annotated[int, Option(min=1, max=1000, help="Repeat, and give the median.")] = 1,
    json_file: Annotated[Path | None, Option("--json", help="Also write the figures here.")] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="For a report, the figures, each frame and a trace."),
    ] = None,
    budget: Annotated[
        list[str] | None,
        Option(metavar="FIGURE=LIMIT", help="Fail past it, as in overlay_delay_ms.p99=33."),
    ] = None,
    paced: Annotated[
        bool, Option("--paced/--unpaced", help="Like a camera, or every frame at full speed.")
    ] = True,
    display: Annotated[bool, Option(help="Paint a window, or only draw in memory.")] = True,
    record: Record = None,
    model: ChosenModel = None,
    threshold: Threshold = None,
    mode: DrawAs = Mode.OUTLINE,
    camera_mode: CameraModeText = None,
    screen: Screen = None,
    force: Force = False,
    compare: Annotated[
        list[str] | None,
        Option(metavar="BUNDLE", help="Another model to time.", rich_help_panel=_SWEEP),
    ] = None,
    engine: Annotated[
        list[EngineName] | None,
        Option(case_sensitive=False, help="Else: auto.", rich_help_panel=_SWEEP),
    ] = None,
    size: Annotated[
        list[str] | None,
        Option(metavar="WxH[@FPS]", help="Rescale a file's first frames.", rich_help_panel=_SWEEP),
    ] = None,
    feed: Annotated[
        list[Feed] | None,
        Option(case_sensitive=False, help="Raw is YUYV, as from a card.", rich_help_panel=_SWEEP),
    ] = None,
) -> None:
    """Time the real window and pipeline. A file loops."""
    from scopeline.bench import files
    from scopeline.bench.budget import Limit
    from scopeline.bench.summary import in_words, summarise, title
    from scopeline.bench.sweep import run_sweep
    from scopeline.video.address import parse_source

    limits = [Limit.parse(text) for text in budget or ()]
    sweeps = (
        [named_models(model), *(compare or ())],
        engine or [EngineName.AUTO],
        [Format.parse(text) if text else None for text in size or [""]],
        feed or [Feed.SOURCE],
    )
    settings = [
        Setting(
            source=source or str(DEMO_CLIP),
            seconds=seconds,
            model=own_model,
            threshold=threshold,
            engine=own_engine,
            mode=mode,
            feed=own_feed,
            format=own_format,
            paced=paced,
            display=display,
            record=record,
            camera_mode=camera_mode,
            screen=screen,
        )
        for own_model, own_engine, own_format, own_feed in dict.fromkeys(product(*sweeps))
    ]
    if json_file and (json_file.is_dir() or (json_file.exists() and not force)):
        raise ScopelineError(f"{json_file} exists; choose another --json, or pass --force.")
    if out:
        check_is_no_file(out)
        for name in files.NAMES:
            check_overwrite(out / name, force=force)
    if display:
        check_qt("run it under xvfb-run, or pass --no-display")
    for folder in filter(None, (out, json_file and json_file.parent)):
        folder.mkdir(parents=True, exist_ok=True)
    user_settings()
    if source and parse_source(source).file is None:
        die_on_signals()

    sweep = run_sweep(settings, runs, limits, LoggedProgress())  # A bar would disturb the timing.
    print("\n".join(summarise(sweep.report)))
    if json_file:
        files.write_json(sweep, json_file)
    if out:
        files.write_all(sweep, out)
        print(one_line(f"Wrote {out / files.PAGE_FILE}"))
    missed = [
        f"Budget {in_words(verdict)}, with {title(entry)}."
        for entry in sweep.report["settings"]
        for verdict in entry["budget"]
        if not verdict["met"]
    ]
    finish([*sweep.problems, *missed])

"""The `scopeline` command.

Each command imports its work when it runs, so that none pays for another's libraries.
"""

import io
import os
import signal
import sys
import threading
from importlib.metadata import version as release
from typing import Annotated

import typer

from scopeline.cli import (
    bench,
    bladder,
    calibrate,
    evaluate,
    importing,
    kidney,
    labelling,
    review,
    scan_models,
    segment,
    size,
    targets,
    train,
    watch,
    workstation,
)
from scopeline.cli.terminal import report_failure
from scopeline.cli.windows import start_qt
from scopeline.installation import bundle_folder
from scopeline.logs import log, logging_to_file
from scopeline_models.errors import ScopelineError

_MODELS = "Getting a model"

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for command in (
    *(review.demo, watch.live, review.replay, segment.segment, bench.bench),
    *(workstation.devices, workstation.doctor, review.report, review.export, size.size),
):
    app.command()(command)
app.add_typer(calibrate.app, name="calibrate")
app.command("import", rich_help_panel=_MODELS)(importing.import_model)
for step in (train.distil, labelling.frames, train.train, labelling.prelabel, evaluate.evaluate):
    app.command(rich_help_panel=_MODELS)(step)
app.command(rich_help_panel="Other studies")(bladder.bladder)
kidney.app.command("train")(scan_models.train_kidney)
kidney.app.command("evaluate")(scan_models.evaluate_kidney)
targets.app.command("train")(scan_models.train_target)
targets.app.command("evaluate")(scan_models.evaluate_target)
app.add_typer(kidney.app, name="kidney", rich_help_panel="Other studies")
app.add_typer(targets.app, name="targets", rich_help_panel="Other studies")


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the release.")] = False,
) -> None:
    """Outlines lesions on ureteroscopy video. A research tool, not a medical device.

    With no command, it opens the start window.
    """
    if version:
        print(f"Scopeline {release('scopeline')}")
        raise typer.Exit
    command = context.invoked_subcommand or "the start window"
    form = "workstation bundle" if bundle_folder() else "Python install"
    log.info("Scopeline %s (%s, %s) runs %s", release("scopeline"), form, sys.platform, command)
    if context.invoked_subcommand is None:
        start_qt("name a command from `scopeline --help`")
        from scopeline.ui.desk import Desk

        Desk().serve()


def main() -> None:
    # Through an exception, so that half-written files are removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A Windows pipe's code page has no π.
    with logging_to_file():
        status = _run_command()
        log.info("Exit status %d", status)
    # Lightning's tqdm leaves a harmless thread, and a semaphore that needs a proper exit.
    if any(thread.daemon and thread.name != "tqdm_monitor" for thread in threading.enumerate()):
        # An abandoned thread that woke inside FFmpeg or the model would crash Python's shutdown.
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status)


def _run_command() -> int:
    try:
        app(prog_name="scopeline")
    except SystemExit as request:
        return request.code if isinstance(request.code, int) else 1
    except (ScopelineError, OSError) as error:
        log.exception("The command failed")
        report_failure(error)
        return 1
    return 0

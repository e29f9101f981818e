"""Failures and progress on the terminal."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from typer import Exit

from scopeline.installation import how_to_get
from scopeline_models.errors import ScopelineError, SeveralFaults, one_line
from scopeline_models.progress import Progress

_LOG_EVERY_S = 10.0


def report_failure(error: Exception | str) -> None:
    for fault in error.faults if isinstance(error, SeveralFaults) else [error]:
        print(f"scopeline: {one_line(fault)}", file=sys.stderr)


def say(line: str) -> None:
    print(one_line(line), flush=True)


@contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ScopelineError(f"This needs {error.name}; {how_to_get(extra)}") from None


def finish(problems: Sequence[str]) -> None:
    for problem in problems:
        report_failure(problem)
    if problems:
        raise Exit(1)


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere, a line now and then for the log."""
    if not sys.stderr.isatty():
        yield LoggedProgress()
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    # Lines printed meanwhile go above the bar, unless they are meant for a file or a pipe.
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as display:

        def show(stage: str, done: int, total: int | None) -> None:
            if [task.description for task in display.tasks] != [stage]:
                for task in display.task_ids:
                    display.remove_task(task)
                display.add_task(stage, total=total, completed=done)
            display.update(display.task_ids[0], completed=done)

        yield show


class LoggedProgress:
    def __init__(self) -> None:
        self._logged_at = time.monotonic()

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if time.monotonic() - self._logged_at >= _LOG_EVERY_S:
            self._logged_at = time.monotonic()
            print(f"{stage}: {done}" + (f" of {total}" if total else ""), file=sys.stderr)

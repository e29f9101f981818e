"""Runs `scopeline` in a process of its own, as a user does."""

import os
import subprocess
import sys
from contextlib import redirect_stdout
from io import StringIO

from scopeline.cli.main import app

COMMAND = [sys.executable, "-m", "scopeline"]
_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def environment(**added):
    """With no display, unless one is added."""
    return {name: value for name, value in os.environ.items() if name not in _DISPLAYS} | added


def scopeline(*arguments, display=None, env=None, **options):
    """`display` is None, "offscreen" or "xvfb"."""
    added = {"QT_QPA_PLATFORM": "offscreen"} if display == "offscreen" else {}
    server = ["xvfb-run", "-a", "-s", "-screen 0 1280x720x24"] if display == "xvfb" else []
    return subprocess.run(
        [*server, *COMMAND, *map(str, arguments)],
        env=environment(**added, **env or {}),
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )


def printed_by(*arguments):
    """Runs a command in this process, which spares loading torch again. Failures are raised."""
    with redirect_stdout(StringIO()) as output:
        status = app([*map(str, arguments)], standalone_mode=False)
    assert not status
    return output.getvalue()


def failure_line(run):
    """The one line that a failure must print."""
    assert run.returncode == 1, run.stderr
    (line,) = run.stderr.splitlines()
    assert line.startswith("scopeline: ")
    return line

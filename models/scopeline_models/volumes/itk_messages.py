"""Keeps ITK's own warnings off the terminal."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

import SimpleITK as sitk

_STDERR = 2
_one_at_a_time = Lock()


@contextmanager
def itk_silenced() -> Iterator[None]:
    shown = sitk.ProcessObject.GetGlobalWarningDisplay()
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    try:
        yield
    finally:
        sitk.ProcessObject.SetGlobalWarningDisplay(shown)


@contextmanager
def stderr_closed() -> Iterator[None]:
    """For MetaImage's reader, which writes there by itself. Other threads' lines are lost too."""
    with _one_at_a_time, Path(os.devnull).open("wb") as nowhere:
        sys.stderr.flush()
        terminal = os.dup(_STDERR)
        os.dup2(nowhere.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(terminal, _STDERR)
            os.close(terminal)

"""What every engine can do."""

import re
import sys
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Picture

Probabilities = NDArray[np.float32]
IN_WORKSTATION_BUNDLE = hasattr(sys, "frozen")
# ONNX Runtime wraps a cause in C++ signatures, and ends it with the machine's name.
_WRAPPING = re.compile(r"\S+\.cc:\d+ [^(]*::\w+\([^)]*\)( \[with [^]]*\])? | ; GPU=.*")


class Runner(Protocol):
    """On a GPU, for one thread at a time. It raises whatever its library raises."""

    provider: str
    precision: str

    def run(self, frames: Picture) -> list[Probabilities]:
        """The manifest's `outputs`, in arrays that the caller may keep and change."""

    def cancel(self) -> None:
        """Any thread may call. Where it can, the run in progress fails, as do all later ones."""


class UnusableError(Exception):
    """Why an engine cannot run here, in a few words."""


def lacking(extra: str) -> UnusableError:
    if IN_WORKSTATION_BUNDLE:
        return UnusableError("this workstation bundle was built without it")
    return UnusableError(f"it needs Scopeline's `{extra}` extra")


def are_probabilities(output: Probabilities) -> bool:
    # NaN fails both comparisons, and would otherwise pass for "nothing found".
    return bool(output.min() >= -0.001 and output.max() <= 1.001)


def first_line(error: BaseException) -> str:
    line = str(error).strip().partition("\n")[0].rpartition(" : ")[2]
    return _WRAPPING.sub("", line)[:160]

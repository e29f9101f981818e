"""A GPU engine in a process of its own, for live video.

ONNX Runtime holds the GIL while it builds an engine, which can take minutes, and a run that hangs
on the GPU can be ended only with its process.
"""

import multiprocessing
import signal
import weakref
from collections.abc import Sequence
from contextlib import suppress
from math import prod
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from scopeline_calibration.arrays import Picture
from scopeline_models.runtime.bundle import Bundle
from scopeline_models.runtime.engines.names import EngineName
from scopeline_models.runtime.engines.runner import Probabilities, UnusableError, first_line
from scopeline_models.runtime.engines.trial import first_working
from scopeline_models.runtime.manifest import Tensor

_ENDED = "its process ended"


class RunnerApart:
    """Builds the first of `names` that works. `provider` is empty until then, or if none does."""

    provider = precision = ""

    def __init__(self, bundle: Bundle, names: Sequence[EngineName]) -> None:
        context = multiprocessing.get_context("spawn")
        shared = [
            context.RawArray("B", prod(tensor.shape) * np.dtype(tensor.dtype).itemsize)
            for tensor in _tensors(bundle)
        ]
        self.passed_over = {name.provider: _ENDED for name in names}
        self._frames, *self._outputs = _arrays(bundle, shared)
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(bundle, names, shared, theirs), name="engine", daemon=True
        )
        self._process.start()
        theirs.close()
        weakref.finalize(self, self._process.kill)

    def settled(self, wait_s: float) -> bool:
        """Whether the build is over. Once it is, do not ask again."""
        with suppress(EOFError, OSError):
            if not self._pipe.poll(wait_s):
                return False
            self.provider, self.precision, self.passed_over = self._pipe.recv()
        return True

    def run(self, frames: Picture) -> list[Probabilities]:
        self._frames[:] = frames
        try:
            self._pipe.send(None)
            fault = self._pipe.recv()
        except (EOFError, OSError):
            fault = _ENDED
        if fault is not None:
            raise UnusableError(fault)
        return [output.copy() for output in self._outputs]

    def cancel(self) -> None:
        self._process.kill()


def _tensors(bundle: Bundle) -> tuple[Tensor, ...]:
    return bundle.manifest.graph.inputs[0], *bundle.manifest.outputs


def _arrays(bundle: Bundle, shared: Sequence[Any]) -> list[np.ndarray]:
    pairs = zip(shared, _tensors(bundle), strict=True)
    return [np.frombuffer(memory, tensor.dtype).reshape(tensor.shape) for memory, tensor in pairs]


def _serve(
    bundle: Bundle, names: Sequence[EngineName], shared: Sequence[Any], pipe: Connection
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the window's to handle.
    frames, *outputs = _arrays(bundle, shared)
    runner, passed_over = first_working(bundle, names)
    with suppress(EOFError, OSError):  # The window has gone.
        pipe.send((*((runner.provider, runner.precision) if runner else ("", "")), passed_over))
        while runner:
            pipe.recv()
            try:
                for output, answer in zip(outputs, runner.run(frames), strict=True):
                    output[:] = answer
            except Exception as error:
                pipe.send(first_line(error))
            else:
                pipe.send(None)

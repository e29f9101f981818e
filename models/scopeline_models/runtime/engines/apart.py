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

_ENDED = "its process ended"


class RunnerApart:
    """Builds the first of `names` that works. `provider` is empty until then, or if none does."""

    provider = precision = ""

    def __init__(self, bundle: Bundle, names: Sequence[EngineName]) -> None:
        context, graph = multiprocessing.get_context("spawn"), bundle.manifest.graph
        shared = [
            context.RawArray("B", prod(tensor.shape) * size)
            for tensor, size in ((graph.inputs[0], 1), (graph.outputs[0], 4))
        ]
        self.passed_over = {name.provider: _ENDED for name in names}
        self._frames, self._output = _arrays(bundle, shared)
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

    def run(self, frames: Picture) -> Probabilities:
        self._frames[:] = frames
        try:
            self._pipe.send(None)
            fault = self._pipe.recv()
        except (EOFError, OSError):
            fault = _ENDED
        if fault is not None:
            raise UnusableError(fault)
        return self._output.copy()

    def cancel(self) -> None:
        self._process.kill()


def _arrays(bundle: Bundle, shared: Sequence[Any]) -> tuple[Picture, Probabilities]:
    graph = bundle.manifest.graph
    return (
        np.frombuffer(shared[0], np.uint8).reshape(graph.inputs[0].shape),
        np.frombuffer(shared[1], np.float32).reshape(graph.outputs[0].shape),
    )


def _serve(
    bundle: Bundle, names: Sequence[EngineName], shared: Sequence[Any], pipe: Connection
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the window's to handle.
    frames, output = _arrays(bundle, shared)
    runner, passed_over = first_working(bundle, names)
    with suppress(EOFError, OSError):  # The window has gone.
        pipe.send((*((runner.provider, runner.precision) if runner else ("", "")), passed_over))
        while runner:
            pipe.recv()
            try:
                output[:] = runner.run(frames)
            except Exception as error:
                pipe.send(first_line(error))
            else:
                pipe.send(None)

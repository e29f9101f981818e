"""Runs a bundle's graph on the engine that was asked for, or the fastest that really works."""

import logging
from typing import NamedTuple

import numpy as np

from scopeline_calibration.arrays import Picture
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.bundle import Bundle
from scopeline_models.runtime.engines.apart import RunnerApart
from scopeline_models.runtime.engines.names import CPU, PROVIDER_NAMES, EngineName
from scopeline_models.runtime.engines.nvidia import first_gpu
from scopeline_models.runtime.engines.ort import CpuRunner
from scopeline_models.runtime.engines.processor import gains_from_int8, processor_name
from scopeline_models.runtime.engines.runner import (
    Probabilities,
    Runner,
    are_probabilities,
    first_line,
)
from scopeline_models.runtime.engines.trial import first_working
from scopeline_models.runtime.manifest import Tensor

_GPU_ENGINES = (EngineName.TENSORRT, EngineName.CUDA, EngineName.TORCH)
_log = logging.getLogger("scopeline.engine")


class Answer(NamedTuple):
    """Probabilities: `planes` is `(classes, height, width)`, and `labels` `(frame labels,)`."""

    planes: Probabilities
    labels: Probabilities


class Engine:
    """`passed_over` says why each GPU provider that was tried is not in use.

    With `live`, a GPU engine is built while the caller goes on. Until then `auto` runs on the CPU,
    and an engine that was named is not `ready`.
    """

    def __init__(
        self, bundle: Bundle, name: EngineName, *, threads: int, live: bool = False
    ) -> None:
        self._bundle, self._name = bundle, name
        self.passed_over: dict[str, str] = {}
        self._runner: Runner | None = None
        self._building: RunnerApart | None = None
        wanted = gpu_engines_for(name)
        if name.provider != CPU and first_gpu() is None:
            self._adopt(*first_working(bundle, wanted))  # Refused at once, with the reason.
        elif wanted and live:
            self._building = RunnerApart(bundle, wanted)
        elif wanted:
            self._adopt(*first_working(bundle, wanted))
        if self._runner is None and name.provider == CPU:
            self._start_on_cpu(threads)

    @property
    def provider(self) -> str:
        return self._runner.provider if self._runner else self._name.provider

    @property
    def precision(self) -> str:
        return self._runner.precision if self._runner else ""

    @property
    def building(self) -> bool:
        return self._building is not None

    def ready(self, wait_s: float = 0.0) -> bool:
        """For the thread that runs it. Takes a GPU engine into use once it is built."""
        if (built := self._building) and built.settled(0.0 if self._runner else wait_s):
            self._building = None
            self._adopt(built if built.provider else None, built.passed_over)
        return self._runner is not None

    def run(self, frame: Picture) -> Answer:
        """For one prepared frame."""
        if not self.ready() or self._runner is None:
            raise ScopelineError(f"The {self._name} engine is not ready.")
        try:
            outputs = self._runner.run(frame[None])
        except Exception as error:  # The libraries' errors have no narrower common base.
            if self.provider != CPU:
                raise self._unusable(first_line(error)) from None
            raise self._bundle.damaged(f"its model does not run ({first_line(error)})") from None
        manifest = self._bundle.manifest
        checked = list(map(self._checked, outputs, manifest.outputs))
        return Answer(
            checked[0] if manifest.classes else np.zeros((0, 1, 1), np.float32),
            checked[-1] if manifest.frame_labels else np.zeros(0, np.float32),
        )

    def cancel(self) -> None:
        """Any thread may call. The run in progress fails at its next step, as do all later ones."""
        for runner in filter(None, (self._building, self._runner)):
            runner.cancel()

    def _checked(self, output: Probabilities, listed: Tensor) -> Probabilities:
        if output.shape != listed.shape:
            raise self._bundle.damaged(f"its model gives shape {output.shape}, not the one listed")
        if not are_probabilities(output):
            raise self._bundle.damaged("its model gives values that are not probabilities")
        return output[0].astype(np.float32, copy=False)

    def _adopt(self, runner: Runner | None, passed_over: dict[str, str]) -> None:
        self._runner, self.passed_over = runner or self._runner, passed_over
        if passed_over:  # Not the causes, which may hold a path.
            _log.info("Passed over %s", ", ".join(passed_over))
        if runner:
            _log.info("Engine: %s, %s", runner.provider, runner.precision)
        if runner is None and self._name is not EngineName.AUTO:
            raise self._unusable(passed_over[self._name.provider])

    def _start_on_cpu(self, threads: int) -> None:
        chosen = {EngineName.CPU_INT8: True, EngineName.CPU_FLOAT32: False}
        int8 = chosen.get(self._name, gains_from_int8(processor_name()))
        try:
            self._runner = CpuRunner(self._bundle, threads=threads, int8=int8)
        except Exception as error:
            raise self._bundle.damaged(f"its model does not load ({first_line(error)})") from None
        if self._name is EngineName.CPU_INT8 and self.precision != "int8":
            raise self._unusable("its bundle has no INT8 graph")
        _log.info("Engine: %s, %s, threads: %d", CPU, self.precision, threads)
        # The first run is slow, and shows at once whether the model works at all.
        self.run(np.zeros((*self._bundle.manifest.input_size[::-1], 3), np.uint8))

    def _unusable(self, cause: str) -> ScopelineError:
        return ScopelineError(
            f"The {PROVIDER_NAMES[self.provider]} engine cannot run this model: {cause}; "
            "choose another --engine."
        )


def gpu_engines_for(name: EngineName) -> tuple[EngineName, ...]:
    """Those to try, in order."""
    if name is EngineName.AUTO:
        return _GPU_ENGINES if first_gpu() else ()
    return (name,) if name in _GPU_ENGINES else ()

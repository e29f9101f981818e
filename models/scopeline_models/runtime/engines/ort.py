"""ONNX Runtime, and its engine for the CPU."""

import os
from pathlib import Path
from typing import Any

from scopeline_calibration.arrays import Picture
from scopeline_models.runtime.bundle import Bundle
from scopeline_models.runtime.engines.names import CPU
from scopeline_models.runtime.engines.runner import Probabilities

QUANTISED_FROM = "scopeline.quantised_from"
"""The key under which an INT8 file holds the checksum of the graph that it was made from."""
_FATAL_ONLY = 4


class CpuRunner:
    """With `int8`, runs the bundle's INT8 graph if it has one."""

    provider = CPU

    def __init__(self, bundle: Bundle, *, threads: int, int8: bool) -> None:
        self._input = bundle.manifest.graph.inputs[0].name
        self._outputs = [output.name for output in bundle.manifest.outputs]
        self._run_options = import_runtime().RunOptions()
        if int8 and bundle.int8_path:
            self._session, self.precision = cpu_session(bundle.int8_path, threads), "int8"
            # Someone may have put another model in the bundle, and left this file behind.
            facts = self._session.get_modelmeta().custom_metadata_map
            if facts.get(QUANTISED_FROM) == bundle.manifest.checksum:
                return
        self._session, self.precision = cpu_session(bundle.graph_path, threads), "float32"

    def run(self, frames: Picture) -> list[Probabilities]:
        return self._session.run(self._outputs, {self._input: frames}, self._run_options)

    def cancel(self) -> None:
        self._run_options.terminate = True


def cpu_session(model: Path, threads: int) -> Any:
    return import_runtime().InferenceSession(str(model), session_options(threads), providers=[CPU])


def session_options(threads: int) -> Any:
    options = import_runtime().SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    options.intra_op_num_threads = threads
    # Idle threads would otherwise spin on the cores that the video needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options


def write_simplified(model: Path, simplified: Path) -> None:
    """Constants and batch norms folded, in standard operators only."""
    runtime, options = import_runtime(), session_options(1)
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(simplified)
    runtime.InferenceSession(str(model), options, providers=[CPU])


def import_runtime() -> Any:
    # ONNX Runtime reports to Microsoft unless this is set before its import.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    return onnxruntime

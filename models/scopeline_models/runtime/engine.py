"""Runs a bundle's graph in ONNX Runtime, on the fastest provider that really works."""

import ctypes
import importlib
import io
import os
import sys
from contextlib import redirect_stdout, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from scopeline_calibration.arrays import Picture
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.bundle import Bundle

TENSORRT = "TensorrtExecutionProvider"
CUDA = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"
PROVIDER_NAMES = {TENSORRT: "TensorRT", CUDA: "CUDA", CPU: "CPU"}
_FATAL_ONLY = 4


class Engine:
    """TensorRT, else CUDA, else the CPU. `provider` is the one that the session reports.

    `passed_over` says why each GPU provider that was tried is not in use.
    ONNX Runtime holds the GIL while it builds a session, so build engines before video starts.
    """

    def __init__(self, bundle: Bundle, *, threads: int, gpu: bool = True) -> None:
        self._bundle = bundle
        runtime = import_runtime()
        self._run_options = runtime.RunOptions()
        self.passed_over: dict[str, str] = {}
        for provider in _gpu_providers(runtime) if gpu else ():
            # A missing library can fail the session, fall back quietly, or fail only the first run.
            try:
                self._start(runtime, provider, threads)
            except ScopelineError as error:
                self.passed_over[provider] = first_line(error.__context__ or error)
                continue
            if self.provider == provider:
                return
            self.passed_over[provider] = "its libraries did not load"
        self._start(runtime, CPU, threads)

    @property
    def provider(self) -> str:
        return self._session.get_providers()[0]

    def run(self, frame: Picture) -> NDArray[np.float32]:
        """Probabilities `(classes, height, width)` for one prepared frame."""
        graph = self._bundle.manifest.graph
        try:
            (output,) = self._session.run(
                [graph.outputs[0].name], {graph.inputs[0].name: frame[None]}, self._run_options
            )
        except Exception as error:  # ONNX Runtime's errors have no narrower common base.
            raise self._bundle.damaged(f"its model does not run ({first_line(error)})") from None
        if output.shape != graph.outputs[0].shape:
            raise self._bundle.damaged(f"its model gives shape {output.shape}, not the one listed")
        # NaN fails both comparisons, and would otherwise pass for "nothing found".
        if not (output.min() >= -0.001 and output.max() <= 1.001):
            raise self._bundle.damaged("its model gives values that are not probabilities")
        return output[0].astype(np.float32, copy=False)

    def cancel(self) -> None:
        """Any thread may call. The run in progress fails at its next step, as do all later ones."""
        self._run_options.terminate = True

    def _start(self, runtime: Any, provider: str, threads: int) -> None:
        options = runtime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        options.intra_op_num_threads = threads
        # Idle threads would otherwise spin on the cores that the video needs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        chain = list(PROVIDER_NAMES)[list(PROVIDER_NAMES).index(provider) :]
        try:
            self._session = runtime.InferenceSession(
                str(self._bundle.graph_path),
                options,
                providers=[(name, self._options(runtime, name)) for name in chain],
                enable_fallback=0,
            )
        except Exception as error:
            raise self._bundle.damaged(f"its model does not load ({first_line(error)})") from None
        # The first run is slow, and shows at once whether the model works at all.
        self.run(np.zeros((*self._bundle.manifest.input_size[::-1], 3), np.uint8))

    def _options(self, runtime: Any, provider: str) -> dict[str, str]:
        if provider != TENSORRT:
            return {}
        manifest = self._bundle.manifest
        key = f"{manifest.checksums[manifest.graph.file][:16]}-{runtime.__version__}"
        cache = user_cache_path("scopeline") / "tensorrt" / key
        cache.mkdir(parents=True, exist_ok=True)
        return {"trt_engine_cache_enable": "True", "trt_engine_cache_path": str(cache)}


def has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def import_runtime() -> Any:
    # ONNX Runtime reports to Microsoft unless this is set before its import.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    return onnxruntime


def _gpu_providers(runtime: Any) -> list[str]:
    # GPU builds list their providers even where there is no GPU.
    built = [name for name in (TENSORRT, CUDA) if name in runtime.get_available_providers()]
    if not built or not has_nvidia_driver():
        return []
    with redirect_stdout(io.StringIO()):  # It prints a line for each library that it misses.
        runtime.preload_dlls()
    # Importing NVIDIA's wheel loads TensorRT, which `preload_dlls` leaves out.
    with suppress(ImportError):
        importlib.import_module("tensorrt_libs")
    return built


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].rpartition(" : ")[2][:160]

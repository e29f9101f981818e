"""ONNX Runtime's TensorRT and CUDA engines: FP16, fixed buffers on the GPU, and a CUDA graph."""

import hashlib
import importlib
import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from scopeline_calibration.arrays import Picture
from scopeline_models.runtime.bundle import Bundle
from scopeline_models.runtime.engines.names import CUDA, TENSORRT
from scopeline_models.runtime.engines.nvidia import Gpu
from scopeline_models.runtime.engines.ort import import_runtime, session_options
from scopeline_models.runtime.engines.runner import (
    IN_WORKSTATION_BUNDLE,
    Probabilities,
    UnusableError,
    lacking,
)

# ONNX Runtime keeps a CUDA graph for each thread, and fails a capture beside any other GPU work.
_gpu_thread = ThreadPoolExecutor(1, "gpu")


class BoundRunner:
    """Runs a session between buffers that never move, as a CUDA graph needs."""

    precision = "float16"

    def __init__(self, session: Any, bundle: Bundle, device: str) -> None:
        runtime, graph = import_runtime(), bundle.manifest.graph
        self.provider: str = session.get_providers()[0]
        self._session, self._binding = session, session.io_binding()
        self._run_options = runtime.RunOptions()
        self._input, *self._outputs = (
            runtime.OrtValue.ortvalue_from_numpy(np.zeros(tensor.shape, tensor.dtype), device, 0)
            for tensor in (graph.inputs[0], *bundle.manifest.outputs)
        )
        self._binding.bind_ortvalue_input(graph.inputs[0].name, self._input)
        for tensor, buffer in zip(bundle.manifest.outputs, self._outputs, strict=True):
            self._binding.bind_ortvalue_output(tensor.name, buffer)

    def run(self, frames: Picture) -> list[Probabilities]:
        return _gpu_thread.submit(self._run, frames).result()

    def _run(self, frames: Picture) -> list[Probabilities]:
        self._input.update_inplace(np.ascontiguousarray(frames))
        self._session.run_with_iobinding(self._binding, self._run_options)
        return [np.array(output.numpy()) for output in self._outputs]

    def cancel(self) -> None:
        self._run_options.terminate = True


def open_gpu_runner(bundle: Bundle, provider: str, gpu: Gpu) -> BoundRunner:
    runtime = import_runtime()
    if provider not in runtime.get_available_providers():
        raise UnusableError("this build of ONNX Runtime lacks it")
    with redirect_stdout(io.StringIO()):  # It prints a line for each library that it misses.
        runtime.preload_dlls()
    # Importing NVIDIA's wheel loads TensorRT, which `preload_dlls` leaves out.
    try:
        importlib.import_module("tensorrt_libs")
    except ImportError:
        if provider == TENSORRT and IN_WORKSTATION_BUNDLE:
            raise lacking("tensorrt") from None
    cache = cache_folder(bundle, provider, gpu)
    model = str(bundle.graph_path) if provider == TENSORRT else _in_float16(bundle)

    def start(*, captured: bool) -> BoundRunner:
        providers = provider_options(provider, cache, captured=captured)
        session = runtime.InferenceSession(
            model, session_options(1), providers=providers, enable_fallback=0
        )
        # A missing library can fail the session, fall back quietly, or fail only the first run.
        if session.get_providers()[0] != provider:
            raise UnusableError("its libraries did not load")
        runner = BoundRunner(session, bundle, "cuda")
        runner.run(np.zeros(bundle.manifest.graph.inputs[0].shape, np.uint8))
        return runner

    try:
        return start(captured=True)
    except UnusableError:
        raise
    except Exception:  # A model with a step that stays on the CPU cannot be captured.
        return start(captured=False)


def provider_options(
    provider: str, cache: Path, *, captured: bool
) -> list[tuple[str, dict[str, str]]]:
    if provider == CUDA:
        return [(CUDA, {"enable_cuda_graph": str(int(captured)), "prefer_nhwc": "1"})]
    cache.mkdir(parents=True, exist_ok=True)
    options = {
        "trt_fp16_enable": "True",
        "trt_cuda_graph_enable": str(captured),
        "trt_engine_cache_enable": "True",
        "trt_engine_cache_path": str(cache),
        "trt_timing_cache_enable": "True",
        "trt_timing_cache_path": str(cache),
    }
    return [(TENSORRT, options), (CUDA, {})]


def cache_folder(bundle: Bundle, provider: str, gpu: Gpu) -> Path:
    """A built engine suits only the model, GPU, driver and libraries that it was built with."""
    libraries = sorted(
        (package.name, package.version)
        for package in distributions()
        if package.name.lower().startswith(("tensorrt", "nvidia", "onnxruntime"))
    )
    facts = bundle.manifest.checksum, provider, gpu, libraries
    key = hashlib.sha256(repr(facts).encode()).hexdigest()[:24]
    return user_cache_path("scopeline", appauthor=False) / "engines" / key


def _in_float16(bundle: Bundle) -> bytes:
    try:
        from scopeline_models.runtime.engines.float16 import in_float16
    except ImportError:
        raise lacking("cuda") from None
    return in_float16(bundle.graph_path)

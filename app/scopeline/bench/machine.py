"""The hardware, drivers and libraries behind a benchmark, and how steady the machine is."""

import os
import platform
import re
import sys
from dataclasses import asdict
from importlib.metadata import distributions
from time import perf_counter, sleep

import numpy as np

from scopeline.bench.figures import Figures, spread
from scopeline.video.hardware import FFMPEG_VERSION
from scopeline_models.parallel import usable_cores
from scopeline_models.runtime.engines.nvidia import first_gpu
from scopeline_models.runtime.engines.processor import processor_name

_LIBRARIES = r"scopeline|av|numpy|opencv.*|onnxruntime.*|pyqt6|torch|tensorrt.*|nvidia.cudnn.*"
_NAPS, _NAP_S = 1000, 0.0005


def describe_machine() -> Figures:
    """Ask before any run, while the machine is idle. It holds no host or user name."""
    gpu = first_gpu()
    libraries = {
        package.name: package.version
        for package in distributions()
        if re.fullmatch(_LIBRARIES, package.name, re.IGNORECASE)
    }
    return {
        "system": platform.platform(),
        "processor": processor_name(),
        "cores": usable_cores(),
        "memory_gb": round(_memory_bytes() / 1e9, 1),
        "gpu": gpu and asdict(gpu),
        "versions": {"Python": platform.python_version(), "FFmpeg": FFMPEG_VERSION}
        | dict(sorted(libraries.items())),
        "timer_jitter_ms": spread(np.array([_overslept() for _ in range(_NAPS)])),
    }


def _overslept() -> float:
    began = perf_counter()
    sleep(_NAP_S)
    return perf_counter() - began - _NAP_S


def _memory_bytes() -> int:
    if sys.platform == "win32":
        import psutil

        return psutil.virtual_memory().total
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")

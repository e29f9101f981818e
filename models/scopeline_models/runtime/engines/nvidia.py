"""The NVIDIA GPU, as its driver describes it."""

import ctypes
import sys
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Gpu:
    """`cuda` is the newest CUDA that the driver supports, and `driver` its own version."""

    name: str
    cuda: str
    driver: str


@cache
def first_gpu() -> Gpu | None:
    windows = sys.platform == "win32"
    try:
        driver = ctypes.CDLL("nvcuda.dll" if windows else "libcuda.so.1")
    except OSError:
        return None
    device, version, name = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(256)
    if driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(device), 0):
        return None
    driver.cuDeviceGetName(name, len(name), device)
    driver.cuDriverGetVersion(ctypes.byref(version))
    cuda = f"{version.value // 1000}.{version.value % 1000 // 10}"
    manager = "nvml.dll" if windows else "libnvidia-ml.so.1"
    return Gpu(name.value.decode(), cuda, _driver_version(manager))


def _driver_version(library: str) -> str:
    try:
        manager = ctypes.CDLL(library)
    except OSError:
        return "unknown"
    version = ctypes.create_string_buffer(80)
    if not manager.nvmlInit_v2():
        manager.nvmlSystemGetDriverVersion(version, len(version))
        manager.nvmlShutdown()
    return version.value.decode() or "unknown"

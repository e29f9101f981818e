"""What engines are called. Loads without NumPy, for the command line."""

from enum import StrEnum

TENSORRT = "TensorrtExecutionProvider"
CUDA = "CUDAExecutionProvider"
TORCH = "TorchCUDA"
CPU = "CPUExecutionProvider"
PROVIDER_NAMES = {TENSORRT: "TensorRT", CUDA: "CUDA", TORCH: "torch", CPU: "CPU"}
"""Fastest first."""


class EngineName(StrEnum):
    AUTO = "auto"
    TENSORRT = "tensorrt"
    CUDA = "cuda"
    TORCH = "torch"
    CPU = "cpu"
    CPU_INT8 = "cpu-int8"
    CPU_FLOAT32 = "cpu-float32"

    @property
    def provider(self) -> str:
        return {"tensorrt": TENSORRT, "cuda": CUDA, "torch": TORCH}.get(self, CPU)

"""The torch engine: a bundle's ONNX graph in FP16, replayed as one CUDA graph.

It reads the graph and not the weights, so it also runs models that were imported as ONNX.
"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from torch import Tensor

from scopeline_calibration.arrays import Picture
from scopeline_models.runtime.bundle import Bundle
from scopeline_models.runtime.engines.names import TORCH
from scopeline_models.runtime.engines.ort import write_simplified
from scopeline_models.runtime.engines.runner import Probabilities, UnusableError
from scopeline_models.runtime.engines.torch_steps import Step


class TorchGraph:
    """An ONNX graph as a function from frames to its outputs."""

    def __init__(self, bundle: Bundle, device: str, dtype: torch.dtype) -> None:
        with TemporaryDirectory() as folder:
            write_simplified(bundle.graph_path, simplified := Path(folder) / "model.onnx")
            graph = onnx.load(simplified).graph
        constants = {c.name: onnx.numpy_helper.to_array(c) for c in graph.initializer}
        self._values: dict[str, Tensor] = {}
        like = torch.empty(0, device=device, dtype=dtype)
        self._steps = _fused([Step(node, constants, self._values, like) for node in graph.node])
        self._input = bundle.manifest.graph.inputs[0].name
        self._outputs = [output.name for output in bundle.manifest.outputs]

    @torch.no_grad()
    def __call__(self, frames: Tensor) -> list[Tensor]:
        self._values[self._input] = frames
        for step in self._steps:
            step.run()
        return [self._values[name].float() for name in self._outputs]


class TorchRunner:
    provider, precision = TORCH, "float16"

    def __init__(self, bundle: Bundle) -> None:
        if not torch.cuda.is_available():
            raise UnusableError("this build of torch cannot use the GPU")
        listed = bundle.manifest.graph
        self._frames = torch.zeros(listed.inputs[0].shape, dtype=torch.uint8, pin_memory=True)
        self._outputs = [torch.zeros(o.shape, pin_memory=True) for o in bundle.manifest.outputs]
        # Kept, because the CUDA graph holds only the addresses of its weights.
        self._function = TorchGraph(bundle, "cuda", torch.float16)
        self._stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        with torch.backends.cudnn.flags(enabled=True, benchmark=True):
            with torch.cuda.stream(self._stream):
                for _ in range(2):
                    self._host_to_host()
            self._stream.synchronize()
            with torch.cuda.graph(
                self._graph, stream=self._stream, capture_error_mode="thread_local"
            ):
                self._host_to_host()

    def run(self, frames: Picture) -> list[Probabilities]:
        self._frames.numpy()[:] = frames
        with torch.cuda.stream(self._stream):
            self._graph.replay()
        self._stream.synchronize()
        return [output.numpy().copy() for output in self._outputs]

    def cancel(self) -> None:
        """A CUDA graph cannot be stopped. Live video runs it in a process that can."""

    def _host_to_host(self) -> None:
        answers = self._function(self._frames.cuda(non_blocking=True))
        for output, answer in zip(self._outputs, answers, strict=True):
            output.copy_(answer.contiguous(), non_blocking=True)


def _fused(steps: list[Step]) -> list[Step]:
    """Each ReLU that alone reads a convolution becomes part of it."""
    readers = Counter(name for step in steps for name in step.inputs)
    convolutions = {step.outputs[0]: step for step in steps if step.kind == "Conv"}
    kept = []
    for step in steps:
        source = convolutions.get(step.inputs[0])
        if step.kind == "Relu" and source and readers[step.inputs[0]] == 1:
            source.then_relu, source.outputs = True, step.outputs
        else:
            kept.append(step)
    return kept

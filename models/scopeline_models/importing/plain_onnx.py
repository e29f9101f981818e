"""Puts a bundle's input and output around someone else's ONNX graph."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper, numpy_helper

from scopeline_calibration.arrays import Size
from scopeline_models.errors import ScopelineError
from scopeline_models.networks.architecture import Output, Preprocess
from scopeline_models.runtime.engines.names import CPU
from scopeline_models.runtime.engines.ort import import_runtime
from scopeline_models.runtime.engines.runner import first_line
from scopeline_models.runtime.manifest import FRAME, PROBABILITIES

_OLDEST_OPSET = 11
_ONLY_MOVES = frozenset({"Identity", "Cast", "Reshape", "Squeeze", "Unsqueeze", "Transpose"})


class PlainOnnx:
    """A graph from one picture, channels first or last, to one map for each class."""

    def __init__(self, path: Path) -> None:
        try:
            self._model = onnx.load(path, format="protobuf")
        except (DecodeError, onnx.checker.ValidationError, ValueError):
            raise ScopelineError(
                f"{path} is damaged, or lacks the file with its weights; export it again."
            ) from None
        graph, self._path = self._model.graph, path
        constants = {tensor.name for tensor in graph.initializer}
        inputs = [value for value in graph.input if value.name not in constants]
        shape = _shape(inputs[0]) if len(inputs) == 1 and len(graph.output) == 1 else []
        if len(shape) != 4 or 3 not in (shape[1], shape[3]) or shape[0] > 1:
            raise self._unfit("does not take one colour picture and give one output")
        versions = [entry.version for entry in self._model.opset_import if not entry.domain]
        if max(versions, default=0) < _OLDEST_OPSET:
            raise self._unfit(f"has an opset below {_OLDEST_OPSET}")
        self._input, self._channels_first = inputs[0], shape[1] == 3
        height, width = shape[2:] if self._channels_first else shape[1:3]
        self.fixed_size: Size | None = (width, height) if width and height else None

    @property
    def gives_probabilities(self) -> bool:
        return self._last_step in ("Sigmoid", "Softmax")

    @property
    def _last_step(self) -> str:
        makers = {name: node for node in self._model.graph.node for name in node.output}
        node = makers.get(self._model.graph.output[0].name)
        while node is not None and node.op_type in _ONLY_MOVES:
            node = makers.get(node.input[0])
        return node.op_type if node else ""

    def wrap(
        self, file: Path, preprocess: Preprocess, size: Size, output: Output, classes: int
    ) -> Size:
        """Write the bundle's graph, and return the size of its probabilities."""
        model = onnx.compose.add_prefix(self._model, "given/")
        graph, inner = model.graph, f"given/{self._input.name}"
        kind = self._input.type.tensor_type.elem_type
        if kind == TensorProto.UINT8 and not preprocess.startswith("raw"):
            raise ScopelineError(f"{self._path} takes bytes; pass --preprocess raw-rgb or raw-bgr.")
        order = np.array([2, 1, 0] if preprocess.is_bgr else [0, 1, 2], np.int64)
        layout = (0, 3, 1, 2) if self._channels_first else (0, 1, 2, 3)
        before = _Chain(graph, FRAME)
        before.add("Cast", to=TensorProto.FLOAT)
        before.add("Gather", order, axis=3)
        before.add("Sub", np.array(preprocess.mean, np.float32))
        before.add("Div", np.array(preprocess.deviation, np.float32))
        before.add("Transpose", perm=layout)
        before.add("Cast", name=inner, to=kind)
        nodes = [*before.nodes, *graph.node]
        del graph.node[:], graph.input[:], graph.value_info[:]
        graph.node.extend(nodes)
        graph.input.append(
            helper.make_tensor_value_info(FRAME, TensorProto.UINT8, (1, *size[::-1], 3))
        )
        model.ir_version = max(model.ir_version, 4)  # Older ones list every weight as an input.

        size = self._finish(model, output, classes)
        onnx.save(model, file)
        return size

    def _finish(self, model: onnx.ModelProto, output: Output, classes: int) -> Size:
        after = _Chain(model.graph, model.graph.output[0].name)
        shape = self._output_shape(model)
        after.add("Cast", to=TensorProto.FLOAT)
        if len(shape) == 3:
            shape.insert(1, 1)
        elif len(shape) == 4 and shape[3] < shape[1]:
            after.add("Transpose", perm=(0, 3, 1, 2))
            shape = [shape[axis] for axis in (0, 3, 1, 2)]
        if len(shape) != 4 or min(shape[2:]) < 8:
            raise self._unfit(f"gives shape {tuple(shape)}, and no map of the picture")
        after.add("Reshape", np.array(shape, np.int64))
        channels, with_background = (
            shape[1],
            output is Output.SOFTMAX or self._last_step == "Softmax",
        )
        if channels != classes + with_background:
            raise ScopelineError(
                f"{self._path} gives {channels - with_background} classes when read as {output}, "
                f"not {classes}; give --class once for each, and check --output."
            )
        if output is Output.SOFTMAX:
            # Softmax's axis changed its meaning at opset 13, but the last axis works in all.
            after.add("Transpose", perm=(0, 2, 3, 1))
            after.add("Softmax", axis=3)
            after.add("Transpose", perm=(0, 3, 1, 2))
        elif output is Output.LOGITS:
            after.add("Sigmoid")
        wanted = np.arange(with_background, channels, dtype=np.int64)
        after.add("Gather", wanted, name=PROBABILITIES, axis=1)
        model.graph.node.extend(after.nodes)
        result = helper.make_tensor_value_info(
            PROBABILITIES, TensorProto.FLOAT, (1, classes, *shape[2:])
        )
        model.graph.output[0].CopyFrom(result)
        return shape[3], shape[2]

    def _output_shape(self, model: onnx.ModelProto) -> list[int]:
        """From a trial run, since a graph with free sizes often does not state it."""
        try:
            session = import_runtime().InferenceSession(model.SerializeToString(), providers=[CPU])
            frame = np.zeros(_shape(model.graph.input[0]), np.uint8)
            return list(session.run(None, {FRAME: frame})[0].shape)
        except Exception as error:  # ONNX Runtime's errors have no narrower common base.
            raise self._unfit(f"does not run ({first_line(error)})") from None

    def _unfit(self, fault: str) -> ScopelineError:
        return ScopelineError(f"{self._path} {fault}; export a segmentation network again.")


class _Chain:
    """Nodes that each take the result of the one before."""

    def __init__(self, graph: onnx.GraphProto, first: str) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._graph, self._first, self._last = graph, first, first

    def add(
        self, step: str, constant: np.ndarray | None = None, name: str = "", **options: Any
    ) -> None:
        own, inputs = f"{self._first} step {len(self.nodes)}", [self._last]
        if constant is not None:
            inputs.append(f"{own} constant")
            self._graph.initializer.append(numpy_helper.from_array(constant, inputs[-1]))
        self._last = name or own
        self.nodes.append(helper.make_node(step, inputs, [self._last], **options))


def _shape(value: onnx.ValueInfoProto) -> list[int]:
    """0 for a size that is left free."""
    return [max(axis.dim_value, 0) for axis in value.type.tensor_type.shape.dim]

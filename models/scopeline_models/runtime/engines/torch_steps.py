"""ONNX operators in torch: those of Scopeline's networks and of the usual U-Nets."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn import functional

from scopeline_models.runtime.engines.runner import UnusableError
from scopeline_models.runtime.manifest import PROBABILITIES


class Step:
    """One node. Its constants go to the device on first use, which is before any capture."""

    def __init__(
        self,
        node: onnx.NodeProto,
        constants: dict[str, np.ndarray],
        values: dict[str, Tensor],
        like: Tensor,
    ) -> None:
        """Convolutions get the device and type of `like`. Other steps follow their inputs."""
        if node.op_type not in OPERATORS:
            raise UnusableError(f"it does not know the model's {node.op_type} operator")
        self.kind, self.inputs, self.outputs = node.op_type, [*node.input], [*node.output]
        self.then_relu, self.like = False, like
        self._attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
        self._constants, self._values = constants, values
        self._placed: dict[int, Tensor] = {}

    def run(self) -> None:
        result = OPERATORS[self.kind](self)
        results = [result] if isinstance(result, Tensor) else result
        self._values.update(zip(self.outputs, results, strict=True))

    @property
    def x(self) -> Tensor:
        return self.tensor(0)

    def has(self, index: int) -> bool:
        return index < len(self.inputs) and bool(self.inputs[index])

    def tensor(self, index: int, dtype: torch.dtype | None = None) -> Tensor:
        if self.inputs[index] not in self._constants:
            return self._values[self.inputs[index]].to(dtype=dtype)
        if index not in self._placed:
            constant = torch.tensor(self._constants[self.inputs[index]], device=self.like.device)
            if constant.is_floating_point():
                varying = (self._values[name] for name in self.inputs if name in self._values)
                constant = constant.to(dtype or next(varying).dtype)
            if constant.ndim == 4:
                constant = constant.contiguous(memory_format=torch.channels_last)
            self._placed[index] = constant
        return self._placed[index]

    def tensors(self) -> list[Tensor]:
        return [self.tensor(index) for index in range(len(self.inputs))]

    def setting(self, name: str, default: Any = None, index: int | None = None) -> Any:
        """An attribute, or the constant input that has taken its place in later ONNX."""
        if index is not None and self.has(index):
            return self._constants[self.inputs[index]].tolist()
        value = self._attributes.get(name, default)
        return value.decode() if isinstance(value, bytes) else value


def _padded(step: Step, x: Tensor, value: float) -> tuple[Tensor, list[int]]:
    top, left, bottom, right = step.setting("pads", [0] * 4)
    if step.setting("auto_pad", "NOTSET").startswith("SAME"):
        raise UnusableError("it does not know automatic padding")
    if (top, left) == (bottom, right):
        return x, [top, left]
    return functional.pad(x, (left, right, top, bottom), value=value), [0, 0]


def _conv(step: Step) -> Tensor:
    dtype = step.like.dtype
    x, padding = _padded(step, step.tensor(0, dtype), 0.0)
    x, weight = x.contiguous(memory_format=torch.channels_last), step.tensor(1, dtype)
    bias = step.tensor(2, dtype) if step.has(2) else None
    strides, dilations = step.setting("strides", [1, 1]), step.setting("dilations", [1, 1])
    groups = step.setting("group", 1)
    # A separate kernel for the bias or the ReLU costs as much as a small convolution does.
    if step.then_relu and groups == 1 and x.is_cuda:
        return torch.cudnn_convolution_relu(x, weight, bias, strides, padding, dilations, groups)
    if (*weight.shape[2:], *strides, groups) == (1, 1, 1, 1, 1) and not any(padding):
        y = functional.linear(x.permute(0, 2, 3, 1), weight.flatten(1), bias).permute(0, 3, 1, 2)
    else:
        y = functional.conv2d(x, weight, bias, strides, padding, dilations, groups)
    return y.relu_() if step.then_relu else y


def _max_pool(step: Step) -> Tensor:
    x, padding = _padded(step, step.x, -torch.inf)
    kernel, strides = step.setting("kernel_shape"), step.setting("strides", 1)
    dilations, ceil = step.setting("dilations", 1), bool(step.setting("ceil_mode", 0))
    return functional.max_pool2d(x, kernel, strides, padding, dilations, ceil)


def _resize(step: Step) -> Tensor:
    x, scales = step.x, step.setting("scales", index=2)
    sizes = step.setting("sizes", index=3) or np.multiply(x.shape, scales).astype(int).tolist()
    mode = step.setting("mode", "nearest")
    grid = step.setting("coordinate_transformation_mode", "half_pixel")
    if (mode, grid, step.setting("nearest_mode")) == ("nearest", "asymmetric", "floor"):
        return functional.interpolate(x, sizes[-2:])
    if mode == "linear" and grid in ("half_pixel", "pytorch_half_pixel", "align_corners"):
        corners = grid == "align_corners"
        return functional.interpolate(x, sizes[-2:], mode="bilinear", align_corners=corners)
    raise UnusableError(f"it does not know {mode} resizing on the {grid} grid")


def _slice(step: Step) -> Tensor:
    x, starts, ends = step.x, step.setting("starts", index=1), step.setting("ends", index=2)
    axes = step.setting("axes", range(len(starts)), 3)
    strides = step.setting("steps", [1] * len(starts), 4)
    for axis, *bounds in zip(axes, starts, ends, strides, strict=True):
        start, end, stride = slice(*bounds).indices(length := x.shape[axis])
        if stride < 0:
            x, start, end, stride = x.flip(axis), length - 1 - start, length - 1 - end, -stride
        x = x[(slice(None),) * (axis % x.ndim) + (slice(start, end, stride),)]
    return x


def _pad(step: Step) -> Tensor:
    before, after = np.reshape(step.setting("pads", index=1), (2, -1))[:, ::-1].tolist()
    if step.setting("mode", "constant") != "constant" or step.has(3):
        raise UnusableError("it knows only constant padding")
    sides = [side for pair in zip(before, after, strict=True) for side in pair]
    return functional.pad(step.x, sides, value=step.setting("value", 0.0, 2))


def _split(step: Step) -> tuple[Tensor, ...]:
    sizes, axis = step.setting("split", index=1), step.setting("axis", 0)
    return step.x.split(sizes, axis) if sizes else step.x.chunk(len(step.outputs), axis)


def _reshape(step: Step) -> Tensor:
    sides = enumerate(step.setting("shape", index=1))
    return step.x.reshape([side or step.x.shape[axis] for axis, side in sides])


def _gather(step: Step) -> Tensor:
    axis = step.setting("axis", 0)
    if isinstance(index := step.setting("indices", index=1), int):
        return step.x.select(axis, index)
    return step.x[(slice(None),) * (axis % step.x.ndim) + (step.tensor(1),)]


def _gemm(step: Step) -> Tensor:
    if (step.setting("alpha", 1), step.setting("beta", 1), step.setting("transA", 0)) != (1, 1, 0):
        raise UnusableError("it knows Gemm only as a linear layer")
    x, weight, *bias = step.tensors()
    return functional.linear(x, weight if step.setting("transB", 0) else weight.T, *bias)


def _mat_mul(step: Step) -> Tensor:
    """Attention's weights come from a softmax, which is in float32."""
    left, right = step.tensors()
    return left.to(right.dtype) @ right


def _layer_norm(step: Step) -> Tensor:
    scale, bias = step.tensor(1), step.tensor(2) if step.has(2) else None
    return functional.layer_norm(step.x, scale.shape, scale, bias, step.setting("epsilon", 1e-5))


def _cast(step: Step) -> Tensor:
    dtype = onnx.helper.tensor_dtype_to_np_dtype(step.setting("to"))
    return step.x.to(getattr(torch, dtype.name))


def _reducing(reduce: Callable[..., Tensor]) -> Callable[[Step], Tensor]:
    def apply(step: Step) -> Tensor:
        axes = step.setting("axes", list(range(step.x.ndim)), 1)
        return reduce(step.x, axes, bool(step.setting("keepdims", 1)))

    return apply


def _plain(function: Callable[..., Tensor]) -> Callable[[Step], Tensor]:
    return lambda step: function(*step.tensors())


OPERATORS: dict[str, Callable[[Step], Tensor | tuple[Tensor, ...]]] = {
    "Add": _plain(torch.add),
    "Cast": _cast,
    "Clip": lambda s: s.x.clamp(s.setting("min", index=1), s.setting("max", index=2)),
    "Concat": lambda s: torch.cat(s.tensors(), s.setting("axis")),
    "Conv": _conv,
    "Div": _plain(torch.div),
    "Erf": _plain(torch.erf),
    "Gather": _gather,
    "Gemm": _gemm,
    "GlobalAveragePool": lambda s: s.x.mean((2, 3), keepdim=True),
    "Greater": _plain(torch.gt),
    "Identity": lambda s: s.x,
    "LayerNormalization": _layer_norm,
    "MatMul": _mat_mul,
    "Max": _plain(torch.maximum),
    "MaxPool": _max_pool,
    "Min": _plain(torch.minimum),
    "Mul": _plain(torch.mul),
    "Pad": _pad,
    "Pow": _plain(torch.pow),
    "Reciprocal": _plain(torch.reciprocal),
    "ReduceMax": _reducing(torch.amax),
    "ReduceMean": _reducing(torch.mean),
    "ReduceSum": _reducing(torch.sum),
    "Relu": _plain(torch.relu),
    "Reshape": _reshape,
    "Resize": _resize,
    # Small probabilities would underflow in FP16.
    "Sigmoid": lambda s: (s.x.float() if PROBABILITIES in s.outputs else s.x).sigmoid(),
    "Slice": _slice,
    "Softmax": lambda s: s.x.float().softmax(s.setting("axis", -1)),
    "Split": _split,
    "Sqrt": _plain(torch.sqrt),
    "Squeeze": lambda s: s.x.squeeze(tuple(s.setting("axes", index=1))),
    "Sub": _plain(torch.sub),
    "Transpose": lambda s: s.x.permute(s.setting("perm")),
}

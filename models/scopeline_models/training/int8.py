"""Rounds a graph's network to 8 bits, where it can bear that."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import onnx

from scopeline_calibration.arrays import Picture
from scopeline_models.datasets.splits import evenly
from scopeline_models.networks.deployed import is_head
from scopeline_models.runtime.bundle import Bundle
from scopeline_models.runtime.engines.names import CPU
from scopeline_models.runtime.engines.ort import QUANTISED_FROM, import_runtime
from scopeline_models.runtime.manifest import FRAME

_FEWEST_LEVELS = 1.5  # of the 256, that a tensor's middling channel must vary by
_PROBED_PICTURES = 12
_ROUNDED = ["Conv", "Relu", "Add", "Resize"]


def write_int8(bundle: Bundle, pictures: Sequence[Picture], path: Path) -> None:
    """The prepared `pictures` give each tensor its range."""
    import_runtime()
    from onnxruntime.quantization import QuantType, quantize_static

    model = onnx.load(bundle.graph_path)
    onnx.helper.set_model_props(model, {QUANTISED_FROM: bundle.manifest.checksum})
    body = _body(model.graph)
    coarse = _too_coarse(model, body, evenly(pictures, _PROBED_PICTURES))
    feeds = ({FRAME: picture[None]} for picture in pictures)
    logging.disable(logging.WARNING)  # Its advice goes to the root logger.
    try:
        with TemporaryDirectory() as folder:
            onnx.save(model, source := Path(folder) / "model.onnx")
            quantize_static(
                source,
                path,
                SimpleNamespace(get_next=lambda: next(feeds, None)),
                nodes_to_quantize=[
                    n.name for n in body if coarse.isdisjoint([*n.input, *n.output])
                ],
                op_types_to_quantize=_ROUNDED,
                per_channel=True,
                # With 8-bit weights, processors that lack VNNI overflow without a sign.
                reduce_range=True,
                activation_type=QuantType.QUInt8,
                weight_type=QuantType.QInt8,
            )
    finally:
        logging.disable(logging.NOTSET)
    onnx.save(_without_shift(onnx.load(path), model, pictures), path)


def _body(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """The heads stay exact. So does the first convolution, which is slower in INT8."""
    places = [place for place, node in enumerate(graph.node) if node.op_type == "Conv"]
    end = next((place for place in places if _is_head(graph.node[place])), places[-1])
    return [node for node in graph.node[places[1] : end] if node.op_type in _ROUNDED]


def _too_coarse(
    model: onnx.ModelProto, body: list[onnx.NodeProto], pictures: Sequence[Picture]
) -> set[str]:
    """Tensors in which a few wild channels would leave the others hardly a level each."""
    rectified = {node.input[0] for node in body if node.op_type == "Relu"}
    names = [node.output[0] for node in body if node.output[0] not in rectified]
    facts = [
        [
            (np.ptp(values), np.median(values.swapaxes(0, 1).reshape(values.shape[1], -1).std(1)))
            for values in tensors
        ]
        for tensors in _tensors(model, names, pictures)
    ]
    ranges, spreads = np.transpose(facts)
    levels = 255 * spreads.mean(1) / np.maximum(ranges.max(1), 1e-9)
    return {name for name, own in zip(names, levels, strict=True) if own < _FEWEST_LEVELS}


def _without_shift(
    rounded: onnx.ModelProto, exact: onnx.ModelProto, pictures: Sequence[Picture]
) -> onnx.ModelProto:
    """Rounding shifts the logits as a whole, which would act like another threshold."""
    stored = {tensor.name: tensor for tensor in rounded.graph.initializer}
    for head in filter(_is_head, exact.graph.node):
        before, after = (
            np.concatenate([logits for (logits,) in _tensors(model, head.output, pictures)])
            for model in (exact, rounded)
        )
        # It matters most where the model is in doubt.
        shift = np.average(after - before, (0, 2, 3), 1 / (1 + before**2))
        bias = stored[head.input[2]]
        corrected = (onnx.numpy_helper.to_array(bias) - shift).astype(np.float32)
        bias.CopyFrom(onnx.numpy_helper.from_array(corrected, bias.name))
    return rounded


def _tensors(
    model: onnx.ModelProto, names: Iterable[str], pictures: Sequence[Picture]
) -> Iterator[list[np.ndarray]]:
    probe, wanted = deepcopy(model), [*names]
    probe.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, wanted))
    session = import_runtime().InferenceSession(probe.SerializeToString(), providers=[CPU])
    return (session.run(wanted, {FRAME: picture[None]}) for picture in pictures)


def _is_head(node: onnx.NodeProto) -> bool:
    has_bias = node.op_type == "Conv" and len(node.input) == 3
    return has_bias and is_head(node.input[1].removeprefix("network."))

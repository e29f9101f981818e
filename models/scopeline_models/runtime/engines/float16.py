"""A graph with its network in FP16, for ONNX Runtime's CUDA provider."""

import warnings
from itertools import takewhile
from pathlib import Path

import onnx

from scopeline_models.runtime.engines.ort import import_runtime


def in_float16(path: Path) -> bytes:
    """What comes before the first convolution would overflow, and the last step underflow."""
    import_runtime()
    from onnxruntime.transformers.float16 import convert_float_to_float16

    model = onnx.load(path)
    for number, node in enumerate(model.graph.node):
        node.name = f"{number} {node.op_type}"
    first = takewhile(lambda node: node.op_type != "Conv", model.graph.node)
    kept = [node.name for node in (*first, model.graph.node[-1])]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # One for each weight that is too small for FP16.
        halved = convert_float_to_float16(model, keep_io_types=True, node_block_list=kept)
    return halved.SerializeToString()

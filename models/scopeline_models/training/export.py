"""A network as the model files of a bundle, and the check that they still say what it says."""

import logging
import warnings
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
import torch
from safetensors.torch import save

from scopeline_calibration.arrays import Picture, Size
from scopeline_models.errors import ScopelineError
from scopeline_models.networks.deployed import Deployed
from scopeline_models.parallel import spare_cores
from scopeline_models.runtime.bundle import Bundle
from scopeline_models.runtime.engine import Engine
from scopeline_models.runtime.engines.names import EngineName
from scopeline_models.runtime.manifest import FRAME, FRAME_LABELS, PROBABILITIES

WEIGHTS_FILE = "weights.safetensors"
MODEL_FILE = "model.onnx"
TOLERANCE = 1e-3
_ROUNDING_MARGIN = 8
_OPSET = 18  # TensorRT 10 reads 9 to 20.


def export(model: Deployed, side: int, folder: Path) -> Size | None:
    """Write the ONNX graph, and the weights for fine-tuning. Returns the size of its planes."""
    model.cpu().eval()
    outputs = [PROBABILITIES] * bool(model.classes) + [FRAME_LABELS] * bool(model.labels)
    frame = torch.zeros((1, side, side, 3), dtype=torch.uint8)
    parts = write_graph(model, frame, [FRAME], outputs, folder / MODEL_FILE)
    weights = {name: tensor.contiguous() for name, tensor in model.state_dict().items()}
    (folder / WEIGHTS_FILE).write_bytes(save(weights, {"preprocess": str(model.preprocess)}))
    if not model.classes:
        return None
    height, width = (side.dim_value for side in parts.output[0].type.tensor_type.shape.dim[2:])
    return width, height


def write_graph(
    model: torch.nn.Module,
    example: torch.Tensor | list[torch.Tensor],
    inputs: Sequence[str],
    outputs: Sequence[str],
    file: Path,
) -> onnx.GraphProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            model,
            (example,),
            input_names=inputs,
            output_names=outputs,
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    exported = program.model_proto
    # The exporter notes stack traces on each node, with the paths of this machine in them.
    parts = exported.graph
    for part in (parts, *parts.node, *parts.value_info, *parts.initializer):
        del part.metadata_props[:]
    onnx.save(exported, file)
    return parts


def check_export(model: Deployed, bundle: Bundle, pictures: Sequence[Picture]) -> float:
    """The most by which ONNX Runtime and torch differ on these prepared pictures."""
    engine = Engine(bundle, EngineName.CPU_FLOAT32, threads=spare_cores(kept=0))
    frames = torch.tensor(np.stack(pictures))
    with torch.inference_mode():
        expected = _in_rows(model(frames))
        got = [np.append(*engine.run(picture)) for picture in pictures]
        gap = float(np.abs(got - expected).max())
        allowed = TOLERANCE
        if gap > allowed:
            # Logits in the thousands, as under the wrong preprocessing, magnify mere rounding.
            rounding = np.abs(_in_rows(deepcopy(model).double()(frames)) - expected).max()
            allowed = max(allowed, _ROUNDING_MARGIN * float(rounding))
    check_gap(gap, allowed)
    return gap


def check_gap(gap: float, allowed: float) -> None:
    if not gap <= allowed:
        raise ScopelineError(
            f"The exported model differs from torch's by {gap:.2g}, more than {allowed:.2g}, "
            "so no bundle was written; check the preprocessing, or upgrade torch and onnxruntime."
        )


def _in_rows(outputs: Sequence[torch.Tensor]) -> np.ndarray:
    return torch.cat([output.flatten(1) for output in outputs], 1).numpy()

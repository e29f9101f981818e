"""Reads a `state_dict` of segmentation-models-pytorch, and never runs code from the file."""

import pickle
import warnings
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from scopeline_models.errors import ScopelineError
from scopeline_models.networks.architecture import Architecture, Encoder, Network
from scopeline_models.networks.base import EncoderDecoder
from scopeline_models.networks.build import build_network

_FIRST_WEIGHT, _HEAD_BIAS = "encoder.conv1.weight", "segmentation_head.0.bias"
_WRAPPERS = ("state_dict", "model_state_dict", "model")
_KNOWN = "a U-Net or U-Net++ of segmentation-models-pytorch on a ResNet-18, 34 or 50"


def read_checkpoint(path: Path) -> tuple[EncoderDecoder, Architecture, int]:
    """The network with its weights, what it is, and its number of outputs."""
    weights = _weights(path)
    architecture, outputs = _architecture(weights), len(weights[_HEAD_BIAS])
    network = build_network(architecture, classes=outputs, pretrained=False)
    expected = network.state_dict()
    odd = [name for name in weights if name not in expected and not name.startswith("encoder.fc.")]
    odd += (
        name
        for name, tensor in expected.items()
        if tensor.ndim and (name not in weights or weights[name].shape != tensor.shape)
    )
    if odd:
        raise ScopelineError(
            f"{path} is not quite a {architecture.name}: {odd[0]} does not fit; export the model "
            "to ONNX and import that."
        )
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise ScopelineError(f"{path} holds weights that are not numbers; use another checkpoint.")
    network.load_state_dict(weights, strict=False)
    return network.eval(), architecture, outputs


def _weights(path: Path) -> dict[str, Tensor]:
    content = _loaded(path)
    if isinstance(content, Mapping):
        content = next((content[key] for key in _WRAPPERS if key in content), content)
    items = content.items() if isinstance(content, Mapping) else ()
    tensors = {str(name): value for name, value in items if isinstance(value, Tensor)}
    # DataParallel, Lightning and torch.compile each put a name of their own in front.
    prefix = next((n.removesuffix(_FIRST_WEIGHT) for n in tensors if n.endswith(_FIRST_WEIGHT)), "")
    if prefix + _HEAD_BIAS not in tensors or prefix + _FIRST_WEIGHT not in tensors:
        raise ScopelineError(f"{path} is not {_KNOWN}; export the model to ONNX and import that.")
    return {n.removeprefix(prefix): value for n, value in tensors.items() if n.startswith(prefix)}


def _loaded(path: Path) -> object:
    try:
        if path.suffix.lower() == ".safetensors":
            return load_file(path)
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.simplefilter("ignore")
            return torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged file can make torch raise nearly anything.
        if isinstance(error, pickle.UnpicklingError) and "GLOBAL" in str(error):
            raise ScopelineError(
                f"{path} holds Python objects, which could run code and are never loaded; ask for "
                "a file saved with torch.save(model.state_dict(), …)."
            ) from None
        raise ScopelineError(
            f"{path} is cut short or not a PyTorch state_dict; download or save it again."
        ) from None


def _architecture(weights: Mapping[str, Tensor]) -> Architecture:
    nested = any(name.startswith("decoder.blocks.x_0_0.") for name in weights)
    encoder = Encoder.RESNET34 if "encoder.layer1.2.conv1.weight" in weights else Encoder.RESNET18
    return Architecture(
        Network.UNET_PLUS_PLUS if nested else Network.UNET,
        Encoder.RESNET50 if "encoder.layer1.0.conv3.weight" in weights else encoder,
        scse=any(".cSE." in name for name in weights),
    )

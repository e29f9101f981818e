import os
import re

import numpy as np
import pytest
import segmentation_models_pytorch as smp
import torch
from safetensors.torch import save_file

from scopeline import ScopelineError
from scopeline_calibration.field import find_field
from scopeline_models.importing.checkpoint import read_checkpoint
from scopeline_models.runtime.bundle import load_bundle
from scopeline_models.runtime.engine import Engine
from scopeline_models.runtime.engines.names import EngineName
from scopeline_models.runtime.prepare import prepare
from support.checkpoints import GREEN, colour_finder, random_network
from support.command import printed_by
from support.labels import example, write_set

MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


@pytest.fixture(scope="module")
def finder(tmp_path_factory):
    return colour_finder(tmp_path_factory.mktemp("checkpoints") / "tumour.pth", GREEN)


@pytest.mark.parametrize(
    ("kind", "attention", "preprocess", "side", "name"),
    [
        (smp.Unet, None, "imagenet-bgr", 512, "unet-resnet34"),
        (smp.UnetPlusPlus, "scse", "raw-bgr", 448, "unet++-resnet34-scse"),
    ],
)
def test_a_bundle_gives_what_the_authors_code_would(
    tmp_path, kind, attention, preprocess, side, name
):
    picture = example(1)[0]
    rgb = prepare(picture, find_field(picture), (side, side))
    bgr = np.float32(rgb[..., ::-1])
    fed = bgr if preprocess == "raw-bgr" else (bgr / 255 - MEAN) / DEVIATION
    fed = torch.from_numpy(fed).permute(2, 0, 1)[None].contiguous()
    network = random_network(kind, fed, decoder_attention_type=attention)
    torch.save(network.state_dict(), path := tmp_path / "modèle.pth")
    printed_by("import", path, "--out", tmp_path / "b", "--class", "x", "--preprocess", preprocess)

    bundle = load_bundle(tmp_path / "b")
    assert (bundle.manifest.architecture, bundle.manifest.input_size) == (name, (side, side))
    with torch.no_grad():
        theirs = network(fed).sigmoid()[0].numpy()
    assert theirs.std() > 0.02
    np.testing.assert_allclose(
        Engine(bundle, EngineName.CPU, threads=2).run(rgb).planes, theirs, atol=1e-3
    )


@pytest.mark.parametrize(
    ("kind", "encoder", "attention", "name", "save"),
    [
        (smp.Unet, "resnet34", "scse", "unet-resnet34-scse", "parallel"),
        (smp.UnetPlusPlus, "resnet18", None, "unet++-resnet18", "lightning"),
        (smp.Unet, "resnet50", None, "unet-resnet50", "safetensors"),
    ],
)
def test_the_network_is_told_from_the_keys(tmp_path, kind, encoder, attention, name, save):
    weights = kind(encoder, encoder_weights=None, decoder_attention_type=attention).state_dict()
    path = tmp_path / f"weights.{save}"
    if save == "safetensors":
        save_file(weights, path)
    else:
        renamed = {f"module.{key}": tensor for key, tensor in weights.items()}
        torch.save(renamed if save == "parallel" else {"epoch": 3, "state_dict": renamed}, path)
    network, architecture, outputs = read_checkpoint(path)
    assert (architecture.name, outputs) == (name, 1)
    torch.testing.assert_close(network.state_dict(), weights)


def test_rounding_under_the_wrong_preprocessing_is_no_faulty_export(tmp_path):
    network = random_network(smp.Unet, torch.randn(2, 3, 64, 64), "resnet18")
    torch.save(network.state_dict(), path := tmp_path / "scaled.pth")
    options = ("--class", "x", "--preprocess", "raw-bgr", "--side", 128)
    printed_by("import", path, "--out", tmp_path / "b", *options)
    gap = re.search(r"within (\S+) of torch", (tmp_path / "b/MODEL_CARD.md").read_text())
    assert float(gap[1]) > 1e-3


def test_code_in_a_checkpoint_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"state_dict": Trap()}, tmp_path / "trap.pth")
    with pytest.raises(ScopelineError, match="could run code"):
        read_checkpoint(tmp_path / "trap.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda weights: {"fc.weight": torch.ones(3)}, "is not a U-Net or U-Net"),
        (lambda weights: weights | {"encoder.bn1.bias": torch.ones(3)}, "bn1.bias does not fit"),
        (lambda weights: weights | {"extra.weight": torch.ones(3)}, "extra.weight does not fit"),
        (lambda weights: weights | {"encoder.bn1.bias": torch.ones(64) / 0}, "not numbers"),
    ],
)
def test_another_network_is_refused(finder, tmp_path, change, cause):
    torch.save(change(torch.load(finder)), tmp_path / "other.pth")
    with pytest.raises(ScopelineError, match=cause):
        read_checkpoint(tmp_path / "other.pth")


@pytest.mark.parametrize("length", [0, 7, 100_000])
def test_a_cut_download_is_refused(finder, tmp_path, length):
    (tmp_path / "cut.pth").write_bytes(finder.read_bytes()[:length])
    with pytest.raises(ScopelineError, match="cut short"):
        read_checkpoint(tmp_path / "cut.pth")


def test_what_the_file_cannot_say_is_never_guessed(finder, tmp_path):
    command = ("import", finder, "--out", tmp_path / "out/b", "--side", 64, "--class", "tumour")
    with pytest.raises(ScopelineError, match="name one --preprocess"):
        printed_by(*command)
    with pytest.raises(ScopelineError, match="has 1 output, not 2"):
        printed_by(*command, "--class", "ablated", "--preprocess", "raw-bgr")
    # Green is in the middle either way, so these two do equally well.
    both = ("--preprocess", "imagenet-bgr", "--preprocess", "imagenet-rgb")
    with pytest.raises(ScopelineError, match="do not settle"):
        printed_by(*command, *both, "--labels", write_set(tmp_path / "set", [3, 6, 9]))
    assert not any((tmp_path / "out").iterdir())

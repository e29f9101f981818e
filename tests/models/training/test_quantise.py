import shutil

import numpy as np
import onnx
import pytest

from scopeline import ScopelineError, Segmenter
from scopeline.phantom import Phantom
from scopeline_models.datasets.labelled import read_set
from scopeline_models.datasets.rules import Rules
from scopeline_models.progress import silent
from scopeline_models.runtime.bundle import checksum, load_bundle
from scopeline_models.training import quantise
from scopeline_models.training.crops import prepare_crops
from support.bundles import edit_manifest
from support.scenes import save


@pytest.fixture(scope="module")
def validation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("validation")
    for number in range(4):
        frame = Phantom(seed=number, size=(400, 320)).render(1.0)
        save(folder / f"images/{number}.png", frame.pixels[..., :3])
        save(folder / f"masks/{number}.png", frame.mask.view(np.uint8))
    examples = read_set([folder], Rules()).examples
    return prepare_crops(examples, 288, folder / "crops.u8", silent, reuse=False)


@pytest.fixture
def starter(tmp_path):
    return shutil.copytree(load_bundle("starter").folder, tmp_path / "copy")


@pytest.fixture
def unrounded(starter):
    (starter / quantise.INT8_FILE).unlink()
    edit_manifest(starter, lambda fields: fields["graphs"].pop("segment_int8"))
    return load_bundle(starter)


@pytest.fixture(autouse=True)
def on_a_processor_that_gains(monkeypatch):
    monkeypatch.setattr("scopeline_models.runtime.engine.gains_from_int8", lambda name: True)


def precision(folder, engine="cpu"):
    return Segmenter(folder, engine=engine).engine.precision


def test_a_graph_that_outlines_as_well_is_used(unrounded, validation, monkeypatch):
    assert "under 20 validation pictures" in quantise.add_int8(unrounded, validation)
    assert precision(unrounded.folder) == "float32"
    monkeypatch.setattr(quantise, "FEWEST_LESIONS", 4)
    assert "it runs in INT8" in quantise.add_int8(unrounded, validation)
    assert [precision(unrounded.folder, e) for e in ("cpu", "cpu-float32")] == ["int8", "float32"]


def test_a_graph_that_loses_dice_is_not_kept(unrounded, validation, monkeypatch):
    write = quantise.write_int8
    monkeypatch.setattr(quantise, "FEWEST_LESIONS", 4)
    # Ranges taken from a blank picture are far too narrow.
    monkeypatch.setattr(quantise, "write_int8", lambda b, p, path: write(b, [0 * p[0]], path))
    assert "no INT8 graph, since" in quantise.add_int8(unrounded, validation)
    assert not (unrounded.folder / quantise.INT8_FILE).exists()


def test_the_int8_graph_of_a_replaced_model_is_not_run(starter):
    model = onnx.load(path := starter / "model.onnx")
    model.doc_string = "another model"
    onnx.save(model, path)
    edit_manifest(starter, lambda fields: fields["checksums"].update({path.name: checksum(path)}))
    assert precision(starter) == "float32"
    with pytest.raises(ScopelineError, match="no INT8 graph"):
        precision(starter, "cpu-int8")


def test_the_starters_weights_cannot_overflow_a_processor_without_vnni():
    tensors = onnx.load(load_bundle("starter").int8_path).graph.initializer
    weights = [onnx.numpy_helper.to_array(t) for t in tensors if t.data_type == t.INT8]
    assert max(np.abs(w.astype(int)).max() for w in weights) == 64

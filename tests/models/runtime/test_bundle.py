import json
import shutil
from itertools import combinations, product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline import ScopelineError, Segmenter
from scopeline_models.runtime.bundle import checksum, load_bundle
from scopeline_models.runtime.manifest import default_colour
from support.bundles import edit_manifest
from support.colour_vision import TISSUES, least_difference


@pytest.fixture
def copy(model, tmp_path):
    return shutil.copytree(model, tmp_path / "modèle à tester")


def refusal(folder):
    with pytest.raises(ScopelineError) as caught:
        Segmenter(folder)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_a_bundle_of_format_1_opens_whole(copy):
    stored = Path(__file__).with_name("bundle-format-1.json").read_text()
    (copy / "bundle.json").write_text(stored.replace("CHECKSUM", checksum(copy / "model.onnx")))
    manifest = Segmenter(copy).engine.bundles[0].manifest
    added = {"frame_labels": [], "modality": "scope"}
    expected = json.loads((copy / "bundle.json").read_text()) | added
    assert json.loads(manifest.model_dump_json()) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_saved_by_notepad_reads_the_same(model, copy, encoding):
    path = copy / "bundle.json"
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert load_bundle(copy).manifest == load_bundle(model).manifest


def test_a_folder_that_is_no_bundle_is_refused(tmp_path):
    assert "is not a model bundle" in refusal(tmp_path / "absent")


def test_one_file_of_a_bundle_points_to_its_folder(copy):
    assert f"give its folder, {copy}" in refusal(copy / "model.onnx")


@pytest.mark.parametrize(
    ("name", "cause"), [("model.onnx", "does not match its checksum"), ("bundle.json", "not JSON")]
)
def test_a_truncated_file_is_named(copy, name, cause):
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    assert f"damaged: {name}" in refusal(copy)
    assert cause in refusal(copy)


def test_a_missing_graph_is_named(copy):
    (copy / "model.onnx").unlink()
    assert "model.onnx is missing" in refusal(copy)


def test_the_weights_for_fine_tuning_may_be_left_out(copy):
    edit_manifest(copy, lambda fields: fields["checksums"].update({"weights.safetensors": "0"}))
    assert Segmenter(copy).identity.name == "colours"


def test_a_graph_that_is_not_onnx_is_refused(copy):
    (copy / "model.onnx").write_text("not a model")
    sums = {"model.onnx": checksum(copy / "model.onnx")}
    edit_manifest(copy, lambda fields: fields.update(checksums=sums))
    assert "does not load" in refusal(copy)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda fields: fields.update(format_version=3), "upgrade Scopeline"),
        (lambda fields: fields.pop("classes"), "classes: Field required"),
        (lambda fields: fields["classes"].pop(), "(1, classes, height, width)"),
        (lambda fields: fields["classes"][0].update(threshold=50), "classes.0.threshold"),
        (lambda fields: fields["classes"][0].update(colour="red;"), "classes.0.colour"),
        (lambda fields: fields["classes"][1].update(name="Tumour"), "same name"),
        (lambda fields: fields["graphs"]["segment"].update(file="../model.onnx"), "file"),
        (lambda fields: fields["graphs"]["segment"]["inputs"][0].update(name="x"), "does not run"),
        (lambda fields: fields.update(Caution="Knows only colours."), "Caution"),
        (lambda fields: fields.update(checksums={}), "has no checksum"),
    ],
)
def test_a_wrong_manifest_gets_its_cause(copy, change, cause):
    edit_manifest(copy, change)
    assert cause in refusal(copy)


@given(
    key=st.sampled_from(["format_version", "kind", "graphs", "classes", "checksums"]),
    value=st.recursive(
        st.none() | st.floats() | st.text(max_size=5),
        lambda inner: st.lists(inner) | st.dictionaries(st.just("segment"), inner),
        max_leaves=4,
    ),
)
def test_any_junk_in_a_manifest_gets_a_line(model, tmp_path_factory, key, value):
    folder = shutil.copytree(model, tmp_path_factory.mktemp("junk"), dirs_exist_ok=True)
    edit_manifest(folder, lambda fields: fields.update({key: [value]}))
    assert key in refusal(folder)


def test_class_colours_stand_out_on_tissue_and_from_each_other_for_every_viewer():
    colours = [default_colour(index) for index in range(6)]
    pairs = [*combinations(colours, 2), *product(colours, TISSUES)]
    assert min(least_difference(*pair) for pair in pairs) > 24
    assert least_difference(*colours[:2]) > 50
    assert load_bundle("starter").manifest.classes[0].colour == colours[0]


def test_many_classes_get_different_colours():
    assert len({default_colour(index) for index in range(40)}) == 40

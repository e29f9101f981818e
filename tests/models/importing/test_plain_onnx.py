import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from scopeline import ScopelineError, Segmenter
from scopeline_models.evaluation.metrics import dice
from support.command import printed_by
from support.labels import example

GREEN = np.float32([[0, 1, -1]])  # Of BGR.


def write_onnx(
    path, *, shape=(1, 3, 96, 128), weights=GREEN, last=(), opset=17, kind=TensorProto.FLOAT
):
    order = (0, 1, 2, 3) if shape[1] == 3 else (0, 3, 1, 2)
    nodes = [
        helper.make_node("Cast", ["frame"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Transpose", ["floats"], ["planes"], perm=order),
        helper.make_node("Conv", ["planes", "weights"], ["0"]),
        *(
            helper.make_node(step, [str(n)], [str(n + 1)], **at)
            for n, (step, at) in enumerate(last)
        ),
    ]
    graph = helper.make_graph(
        nodes,
        "theirs",
        [helper.make_tensor_value_info("frame", kind, shape)],
        [helper.make_tensor_value_info(str(len(last)), TensorProto.FLOAT, None)],
        [numpy_helper.from_array(weights[..., None, None], "weights")],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8), path
    )
    return path


def imported(tmp_path, *options, preprocess="unit-bgr", **graph):
    path, out = write_onnx(tmp_path / "theirs.onnx", **graph), tmp_path / "bundle"
    printed_by(
        "import", path, "--out", out, "--class", "tumour", "--preprocess", preprocess, *options
    )
    return Segmenter(out)


PAIR = np.vstack([-GREEN, GREEN])
CHANNELS_LAST = ("Transpose", {"perm": (0, 2, 3, 1)})


@pytest.mark.parametrize(
    ("options", "graph"),
    [
        (["--output", "logits"], {}),
        ([], {"last": [("Sigmoid", {}), ("Squeeze", {"axes": [1]})], "opset": 11}),
        (["--side", 128], {"last": [("Sigmoid", {})], "shape": ("n", 3, "h", "w")}),
        (["--output", "softmax"], {"weights": PAIR, "opset": 12}),
        (
            [],
            {"weights": PAIR, "last": [CHANNELS_LAST, ("Softmax", {})], "shape": (1, 128, 128, 3)},
        ),
        (["--output", "logits"], {"kind": TensorProto.UINT8, "preprocess": "raw-bgr"}),
    ],
)
def test_a_plain_graph_becomes_a_bundle(tmp_path, options, graph):
    picture, truth = example(3)
    assert dice(imported(tmp_path, *options, **graph).still(picture).labels, truth) > 0.95


@pytest.mark.parametrize(
    ("options", "graph", "cause"),
    [
        ([], {}, "does not say what its output is"),
        (["--output", "probabilities"], {}, "does not give probabilities"),
        (["--output", "logits"], {"last": [("Sigmoid", {})]}, "ends in probabilities already"),
        (["--output", "logits"], {"weights": PAIR}, "gives 2 classes"),
        (["--output", "logits"], {"last": [("GlobalMaxPool", {})]}, "no map of the picture"),
        (["--output", "logits", "--side", 64], {}, "takes only 128×96"),
        (["--output", "logits"], {"shape": (1, 1, 64, 64)}, "one colour picture"),
    ],
)
def test_a_graph_that_does_not_fit_gets_its_cause(tmp_path, options, graph, cause):
    with pytest.raises(ScopelineError, match=cause):
        imported(tmp_path, *options, **graph)
    assert [path.name for path in tmp_path.iterdir()] == ["theirs.onnx"]

"""Real ONNX bundles that tell classes by colour."""

import json
import threading

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from scopeline_models.runtime.bundle import checksum, write_manifest
from scopeline_models.runtime.manifest import Manifest, TissueClass, segment_graph
from scopeline_models.runtime.segmenter import Segmenter

SIDE = 128
CAUTION = "Test model: knows only colours."
TUMOUR_COLOUR, ABLATED_COLOUR = "#ffff00", "#00ffff"
# Weights on red, green and blue. The bias keeps black and grey at a low probability.
GREEN, BLUE, BIAS = (-0.05, 0.05, 0), (-0.05, 0, 0.05), -0.5


def write_bundle(
    folder, classes=None, *, bias=BIAS, last_step="Sigmoid", caution=CAUTION, fault=None
):
    """`classes` maps a name to its overlay colour and its weights.

    With a `fault`, the graph itself "raises", "hangs" or gives "nan" whenever it sees blue.
    """
    classes = classes or {"tumour": (TUMOUR_COLOUR, GREEN), "ablated": (ABLATED_COLOUR, BLUE)}
    weights = np.array([weight for _, weight in classes.values()], np.float32)[..., None, None]
    output_shape = (1, len(classes), SIDE, SIDE)
    graph = helper.make_graph(
        [
            helper.make_node("Cast", ["frame"], ["floats"], to=TensorProto.FLOAT),
            helper.make_node("Transpose", ["floats"], ["planes"], perm=(0, 3, 1, 2)),
            helper.make_node("Conv", ["planes", "weights", "bias"], ["logits"]),
            helper.make_node(last_step, ["logits"], ["probabilities"]),
        ],
        "colours",
        [helper.make_tensor_value_info("frame", TensorProto.UINT8, (1, SIDE, SIDE, 3))],
        [helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, output_shape)],
        [
            numpy_helper.from_array(weights, "weights"),
            numpy_helper.from_array(np.full(len(classes), bias, np.float32), "bias"),
        ],
    )
    if fault:
        _add_fault(graph, fault)
    folder.mkdir(parents=True)
    versions = {"opset_imports": [helper.make_opsetid("", 18)], "ir_version": 10}
    onnx.save(helper.make_model(graph, **versions), folder / "model.onnx")
    manifest = Manifest(
        format_version=1,
        kind="video-segmentation",
        name=folder.name,
        architecture="colours",
        graphs=segment_graph("model.onnx", (SIDE, SIDE), len(classes)),
        classes=[
            TissueClass(name=name, colour=colour, threshold=0.5, min_area=0.002)
            for name, (colour, _) in classes.items()
        ],
        trained_on="nothing",
        caution=caution,
        checksums={"model.onnx": checksum(folder / "model.onnx")},
    )
    write_manifest(folder, manifest)
    return folder


def write_naming_bundle(folder, *, outlines=True, names=("Main carina", "Trachea")):
    """Its frame labels say whether there is any green, and any blue. It may outline the green."""
    model = onnx.load(write_bundle(folder, bias=-3) / "model.onnx")
    graph, node = model.graph, helper.make_node
    graph.node[-1].output[0] = "both"
    constants = {"green": [0], "sides": [2, 3]}
    graph.initializer.extend(numpy_helper.from_array(np.array(v), n) for n, v in constants.items())
    graph.node.append(node("Gather", ["both", "green"], ["probabilities"], axis=1))
    graph.node.append(node("ReduceMax", ["both", "sides"], ["frame_labels"], keepdims=0))
    graphs = segment_graph("model.onnx", (SIDE, SIDE), int(outlines), labels=2)
    del graph.output[:]
    for output in graphs["segment"].outputs:
        graph.output.append(
            helper.make_tensor_value_info(output.name, TensorProto.FLOAT, output.shape)
        )
    onnx.save(model, folder / "model.onnx")
    changes = {
        "format_version": 2,
        "graphs": {"segment": graphs["segment"].model_dump()},
        "classes": [{"name": "landmark", "colour": TUMOUR_COLOUR, "threshold": 0.5}] * outlines,
        "frame_labels": [{"name": name, "threshold": 0.5} for name in names],
        "checksums": {"model.onnx": checksum(folder / "model.onnx")},
    }
    edit_manifest(folder, lambda fields: fields.update(changes))
    return folder


def _add_fault(graph, fault):
    node, value = helper.make_node, helper.make_tensor_value_info
    endless = helper.make_graph(
        [node("Identity", ["going"], ["still"]), node("Abs", ["carried"], ["passed"])],
        "endless",
        [
            value("n", TensorProto.INT64, ()),
            value("going", TensorProto.BOOL, ()),
            value("carried", TensorProto.FLOAT, ()),
        ],
        [value("still", TensorProto.BOOL, ()), value("passed", TensorProto.FLOAT, ())],
    )
    graph.node[-1].output[0] = "sound"
    constants = {"one": np.int64(1), "many": np.int64(10**15), "high": np.float32(0.9)}
    constants |= {"zero": np.float32(0), "zeros": np.zeros(1, np.float32), "nan": np.float32("nan")}
    graph.initializer.extend(numpy_helper.from_array(np.array(v), n) for n, v in constants.items())
    faults = {
        "nan": node("Where", ["seen", "nan", "zero"], ["effect"]),
        "raises": node("Gather", ["zeros", "count"], ["effect"]),
        "hangs": node("Loop", ["count", "", "zero"], ["effect"], body=endless),
    }
    graph.node.extend(
        [
            node("Gather", ["sound", "one"], ["blue"], axis=1),
            node("ReduceMax", ["blue"], ["peak"], keepdims=0),
            node("Greater", ["peak", "high"], ["seen"]),
            node("Cast", ["seen"], ["flag"], to=TensorProto.INT64),
            node("Mul", ["flag", "many"], ["count"]),
            faults[fault],
            node("Add", ["sound", "effect"], ["probabilities"]),
        ]
    )


def edit_manifest(folder, change):
    path = folder / "bundle.json"
    fields = json.loads(path.read_bytes())
    change(fields)
    path.write_text(json.dumps(fields))


class GatedSegmenter(Segmenter):
    """The real segmenter, held up for as long as `gate` is clear."""

    def __init__(self, model):
        super().__init__(model)
        self.gate = threading.Event()
        self.gate.set()

    def frame(self, picture, time):
        self.gate.wait()
        return super().frame(picture, time)

"""A second graph in INT8 for the CPU, kept only if it outlines as well as the first."""

import logging
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import cv2
import numpy as np
import onnx

from scopeline_calibration.arrays import Picture
from scopeline_models.datasets.example import HALF
from scopeline_models.datasets.splits import evenly
from scopeline_models.evaluation.metrics import dice
from scopeline_models.networks.deployed import is_head
from scopeline_models.parallel import spare_cores
from scopeline_models.runtime.bundle import Bundle, checksum, write_manifest
from scopeline_models.runtime.engine import Engine
from scopeline_models.runtime.engines.names import EngineName
from scopeline_models.runtime.engines.ort import QUANTISED_FROM, import_runtime
from scopeline_models.runtime.manifest import FRAME, INT8_GRAPH
from scopeline_models.runtime.regions import without_specks
from scopeline_models.training.crops import Crops

INT8_FILE = "model-int8.onnx"
MOST_DICE_LOST = 0.005
_MOST_FALSE_ALARMS_GAINED = 0.01
# Fewer cannot show a loss that small.
FEWEST_LESIONS = 20
_CALIBRATING, _CHECKED = 64, 500


def add_int8(bundle: Bundle, validation: Crops) -> str:
    """Returns a sentence for the model card, on whether the bundle got the graph."""
    checked = validation.subset(evenly(range(len(validation)), _CHECKED))
    if checked.present.sum(0).min() < FEWEST_LESIONS:
        return f"It has no INT8 graph: a class is in under {FEWEST_LESIONS} validation pictures."
    pictures = [checked.read(index)[0] for index in evenly(range(len(checked)), _CALIBRATING)]
    path, manifest = bundle.folder / INT8_FILE, bundle.manifest
    write_int8(bundle, pictures, path)
    graphs = manifest.graphs | {INT8_GRAPH: manifest.graph.model_copy(update={"file": INT8_FILE})}
    checksums = manifest.checksums | {INT8_FILE: checksum(path)}
    both = manifest.model_copy(update={"graphs": graphs, "checksums": checksums})
    loss = _scores(bundle, checked) - _scores(Bundle(bundle.folder, both), checked)
    dice_lost = _worst_mean(loss, checked.present)
    alarms_gained = _worst_mean(loss, checked.labelled & ~checked.present)
    change = (
        f"changes validation Dice by {-dice_lost:+.3f}, and the share of lesion-free pictures with "
        f"an outline by {alarms_gained:+.1%}"
    )
    if dice_lost > MOST_DICE_LOST or alarms_gained > _MOST_FALSE_ALARMS_GAINED:
        path.unlink()
        return f"It has no INT8 graph, since one {change}."
    write_manifest(bundle.folder, both)
    return f"On a CPU it runs in INT8, which {change}."


def write_int8(bundle: Bundle, pictures: Sequence[Picture], path: Path) -> None:
    import_runtime()
    from onnxruntime.quantization import QuantType, quantize_static

    model = onnx.load(bundle.graph_path)
    onnx.helper.set_model_props(model, {QUANTISED_FROM: bundle.manifest.checksum})
    feeds = ({FRAME: picture[None]} for picture in pictures)
    logging.disable(logging.WARNING)  # Its advice goes to the root logger.
    try:
        with TemporaryDirectory() as folder:
            onnx.save(model, source := Path(folder) / "model.onnx")
            quantize_static(
                source,
                path,
                SimpleNamespace(get_next=lambda: next(feeds, None)),
                nodes_to_quantize=_body(model.graph),
                per_channel=True,
                # With 8-bit weights, processors that lack VNNI overflow without a sign.
                reduce_range=True,
                activation_type=QuantType.QUInt8,
                weight_type=QuantType.QInt8,
            )
    finally:
        logging.disable(logging.NOTSET)


def _body(graph: onnx.GraphProto) -> list[str]:
    """The heads stay exact. So does the first convolution, which is slower in INT8."""
    places = [place for place, node in enumerate(graph.node) if node.op_type == "Conv"]
    heads = (p for p in places if is_head(graph.node[p].input[1].removeprefix("network.")))
    nodes = graph.node[places[1] : next(heads, places[-1])]
    return [node.name for node in nodes if node.op_type in ("Conv", "Relu", "Add", "Resize")]


def _scores(bundle: Bundle, crops: Crops) -> np.ndarray:
    """Dice by picture and class. Without a lesion it is 1 for no outline, and else 0."""
    engine = Engine(bundle, EngineName.CPU, threads=spare_cores(kept=0))
    scores = np.zeros(crops.present.shape)
    for index in range(len(crops)):
        picture, planes = crops.read(index)
        for number, plane in enumerate(engine.run(picture)):
            tissue, truth = bundle.manifest.classes[number], planes[number] > HALF
            plane = cv2.resize(plane, truth.shape[::-1])
            kept = without_specks(plane, tissue.threshold, tissue.min_area)
            found = np.zeros_like(truth) if kept is None else kept > tissue.threshold
            scores[index, number] = dice(found, truth)
    return scores


def _worst_mean(values: np.ndarray, counted: np.ndarray) -> float:
    """Of the classes, which are the columns."""
    return float(((values * counted).sum(0) / np.maximum(counted.sum(0), 1)).max())

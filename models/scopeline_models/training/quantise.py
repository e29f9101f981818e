"""A second graph in INT8 for the CPU, kept only if it outlines as well as the first."""

import cv2
import numpy as np

from scopeline_models.datasets.example import HALF
from scopeline_models.datasets.splits import evenly
from scopeline_models.evaluation.metrics import dice
from scopeline_models.parallel import spare_cores
from scopeline_models.runtime.bundle import Bundle, checksum, write_manifest
from scopeline_models.runtime.engine import Engine
from scopeline_models.runtime.engines.names import EngineName
from scopeline_models.runtime.manifest import INT8_GRAPH
from scopeline_models.runtime.regions import without_specks
from scopeline_models.training.crops import Crops
from scopeline_models.training.int8 import write_int8

INT8_FILE = "model-int8.onnx"
MOST_DICE_LOST = 0.005
_MOST_FALSE_ALARMS_GAINED = 0.02
# Fewer cannot show a loss that small.
FEWEST_LESIONS = 20
_CALIBRATING, _CHECKED = 64, 500


def add_int8(bundle: Bundle, validation: Crops) -> str:
    """Returns a sentence for the model card, on whether the bundle got the graph."""
    checked = validation.subset(evenly(range(len(validation)), _CHECKED))
    path, manifest = bundle.folder / INT8_FILE, bundle.manifest
    outlined = checked.merged() if len(manifest.classes) < checked.present.shape[1] else checked
    if outlined.present.sum(0).min() < FEWEST_LESIONS:
        return f"It has no INT8 graph: a class is in under {FEWEST_LESIONS} validation pictures."
    pictures = [checked.read(index)[0] for index in evenly(range(len(checked)), _CALIBRATING)]
    write_int8(bundle, pictures, path)
    graphs = manifest.graphs | {INT8_GRAPH: manifest.graph.model_copy(update={"file": INT8_FILE})}
    checksums = manifest.checksums | {INT8_FILE: checksum(path)}
    both = manifest.model_copy(update={"graphs": graphs, "checksums": checksums})
    rounded, rounded_labels = _scores(Bundle(bundle.folder, both), EngineName.CPU_INT8, outlined)
    exact, exact_labels = _scores(bundle, EngineName.CPU_FLOAT32, outlined)
    dice_lost = _worst_mean(exact - rounded, outlined.present)
    alarms_gained = _worst_mean(exact - rounded, outlined.labelled & ~outlined.present)
    brier_gained, changes = 0.0, []
    if manifest.classes:
        changes.append(
            f"validation Dice by {-dice_lost:+.3f}, and the share of lesion-free pictures with "
            f"an outline by {alarms_gained:+.1%}"
        )
    if manifest.frame_labels:
        # Not accuracy, which a single label that is in doubt could tip.
        squares = (rounded_labels - checked.present) ** 2 - (exact_labels - checked.present) ** 2
        brier_gained = _worst_mean(squares, checked.labelled)
        changes.append(f"the frame labels' Brier score by up to {brier_gained:+.3f}")
    change = f"changes {', and '.join(changes)}"
    if max(dice_lost, brier_gained) > MOST_DICE_LOST or alarms_gained > _MOST_FALSE_ALARMS_GAINED:
        path.unlink()
        return f"It has no INT8 graph, since one {change}."
    write_manifest(bundle.folder, both)
    return f"On most CPUs it runs in INT8, which {change}."


def _scores(bundle: Bundle, name: EngineName, crops: Crops) -> tuple[np.ndarray, np.ndarray]:
    """Dice by picture and class, and the probabilities of each picture's frame labels.

    Without a lesion, Dice is 1 for no outline, and else 0.
    """
    engine = Engine(bundle, name, threads=spare_cores(kept=0))
    scores, named = np.zeros(crops.present.shape), []
    for index in range(len(crops)):
        picture, planes = crops.read(index)
        answer = engine.run(picture)
        named.append(answer.labels)
        for number, plane in enumerate(answer.planes):
            tissue, truth = bundle.manifest.classes[number], planes[number] > HALF
            plane = cv2.resize(plane, truth.shape[::-1])
            kept = without_specks(plane, tissue.threshold, tissue.min_area)
            found = np.zeros_like(truth) if kept is None else kept > tissue.threshold
            scores[index, number] = dice(found, truth)
    return scores, np.array(named)


def _worst_mean(values: np.ndarray, counted: np.ndarray) -> float:
    """Of the classes, which are the columns."""
    return float(((values * counted).sum(0) / np.maximum(counted.sum(0), 1)).max())

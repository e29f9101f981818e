"""Writes the starter with added computation, so that one run takes a given time on this machine.

python scripts/slow_bundle.py MILLISECONDS BUNDLE
"""

import sys
import time
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from scopeline_models.runtime.bundle import STARTER, checksum, load_bundle, write_manifest
from scopeline_models.runtime.engine import Engine
from scopeline_models.runtime.engines.names import EngineName
from scopeline_models.runtime.manifest import SEGMENT_GRAPH

CHANNELS = 32


def write(folder: Path, layers: int) -> None:
    starter = load_bundle(STARTER)
    model = onnx.load(starter.graph_path)
    graph = model.graph
    output, graph.node[-1].output[0] = graph.output[0].name, "real"
    constants = {
        "widen": np.ones((CHANNELS, 1, 1, 1)),
        "blur": np.full((CHANNELS, CHANNELS, 3, 3), 1 / (9 * CHANNELS)),
        "vanish": np.full((1, CHANNELS, 1, 1), 1e-9),
    }
    for name, values in constants.items():
        graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), name))
    graph.node.append(helper.make_node("Conv", ["real", "widen"], ["ballast0"]))
    for n in range(layers):
        names = [f"ballast{n}", "blur"], [f"ballast{n + 1}"]
        graph.node.append(helper.make_node("Conv", *names, pads=[1] * 4))
    graph.node.append(helper.make_node("Conv", [f"ballast{layers}", "vanish"], ["trace"]))
    graph.node.append(helper.make_node("Add", ["real", "trace"], [output]))
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / "model.onnx")
    changes = {
        "name": folder.name,
        "graphs": {SEGMENT_GRAPH: starter.manifest.graph},
        "checksums": {"model.onnx": checksum(folder / "model.onnx")},
    }
    write_manifest(folder, starter.manifest.model_copy(update=changes))


def run_ms(folder: Path) -> float:
    bundle = load_bundle(folder)
    engine = Engine(bundle, EngineName.CPU, threads=1)
    frame = np.full((*bundle.manifest.input_size, 3), 128, np.uint8)
    moments = [time.perf_counter()]
    for _ in range(5):
        engine.run(frame)
        moments.append(time.perf_counter())
    return 1000 * float(np.median(np.diff(moments)))


if __name__ == "__main__":
    wanted_ms, bundle, layers = float(sys.argv[1]), Path(sys.argv[2]), 20
    for _ in range(3):
        write(bundle, layers)
        layers = max(round(layers * wanted_ms / (measured_ms := run_ms(bundle))), 1)
    print(f"Wrote {bundle}: {measured_ms:.0f} ms a run on one thread.")

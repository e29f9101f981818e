"""Tiny scan bundles that go by thresholds, so that tests need no training.

kidney: the brightest tissue. gtv: an SUV over 2.5 or, without PET, 100 to 250 HU. ctv: within
10 mm of the tumour and nodes. organs: lung -900 to -600 HU, heart 55 to 90, spinal canal 0 to 20.
"""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save

from scopeline_models.runtime.bundle import checksum, write_manifest
from scopeline_models.runtime.manifest import Graph, Tensor, TissueClass, default_colour
from scopeline_models.runtime.scan_manifest import ScanManifest, ScanTask
from scopeline_models.runtime.scan_task import ORGANS

_ANY = 1e3


def write_scan_bundle(folder, task, **changed):
    task = ScanTask(task)
    classes = ORGANS if task is ScanTask.ORGANS else (str(task),)
    window = (1, 96, 96) if task in (ScanTask.KIDNEY, ScanTask.ORGANS) else (24, 32, 32)
    organ_bands = [(-900, -600), (55, 90), (0, 20)]
    # Each graph's inputs, and for each class the band that the last of them must lie in.
    plans = {
        ScanTask.KIDNEY: {"segment": (["mri"], [(0.65, _ANY)])},
        ScanTask.ORGANS: {"segment": (["ct_wide"], (np.array(organ_bands) + 1000) / 1500)},
        ScanTask.GTV: {
            "ct": (["ct"], [(0.6, 0.9)]),
            "early": (["ct", "pet"], [(np.log1p(2.5) / 2, _ANY)]),
            "late": (["ct", "from_ct", "from_early"], [(0.5, _ANY)]),
        },
        ScanTask.CTV: {
            "segment": (
                ["ct", *(f"{name}_distance" for name in (*ORGANS, "target"))],
                [(-_ANY, np.arcsinh(1) / 2)],
            )
        },
    }[task]
    folder.mkdir(parents=True, exist_ok=True)
    graphs = {name: _write_graph(folder, name, *plan, window) for name, plan in plans.items()}
    fields = {
        "format_version": 3,
        "kind": "scan-segmentation",
        "task": task,
        "name": folder.name,
        "architecture": "thresholds",
        "graphs": graphs,
        "classes": [
            TissueClass(name=name, colour=default_colour(index), threshold=0.5)
            for index, name in enumerate(classes)
        ],
        "organs": ORGANS if task is ScanTask.CTV else (),
        "spacing_mm": (3, 3, 3),
        "trained_on": "nothing",
        "caution": "A test model.",
        "checksums": {graph.file: checksum(folder / graph.file) for graph in graphs.values()},
    }
    write_manifest(folder, ScanManifest(**fields | changed))
    return folder


def _write_graph(folder, name, inputs, bands, window):
    low, high = np.array(bands, np.float32).T.reshape(2, 1, -1, 1, 1, 1)
    steepness = np.float32(400 if len(bands) > 1 else 20)
    constants = {"low": low, "high": high, "steepness": np.array(steepness)}
    steps = [
        ("Sub", [inputs[-1], "low"], "above"),
        ("Sub", ["high", inputs[-1]], "below"),
        ("Min", ["above", "below"], "inside"),
        ("Mul", ["inside", "steepness"], "logits"),
        ("Sigmoid", ["logits"], f"from_{name}"),
    ]
    listed = Graph(
        file=f"{name}.onnx",
        inputs=[Tensor(name=each, dtype="float32", shape=(1, 1, *window)) for each in inputs],
        outputs=[Tensor(name=f"from_{name}", dtype="float32", shape=(1, len(bands), *window))],
    )
    taken, given = (
        [helper.make_tensor_value_info(t.name, TensorProto.FLOAT, t.shape) for t in tensors]
        for tensors in (listed.inputs, listed.outputs)
    )
    graph = helper.make_graph(
        [helper.make_node(kind, takes, [gives]) for kind, takes, gives in steps],
        name,
        taken,
        given,
        [numpy_helper.from_array(value, key) for key, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", 18)]
    save(helper.make_model(graph, opset_imports=opsets, ir_version=9), folder / listed.file)
    return listed

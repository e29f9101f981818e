"""Trained networks as a scan bundle, with its split and its model card."""

from collections import Counter
from collections.abc import Sequence
from math import ceil
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save
from torch import nn

from scopeline_models.datasets.choices import Part
from scopeline_models.datasets.names import counted
from scopeline_models.datasets.saved_split import SPLIT_FILE
from scopeline_models.networks.architecture import SIDE_STEP
from scopeline_models.runtime.bundle import checksum, write_manifest
from scopeline_models.runtime.engines.chain import Chain
from scopeline_models.runtime.manifest import Graph, Tensor, TissueClass, default_colour
from scopeline_models.runtime.scan_manifest import SCAN_FORMAT_VERSION, ScanManifest
from scopeline_models.runtime.scan_task import ScanTask
from scopeline_models.training.card import model_card, plain
from scopeline_models.training.export import TOLERANCE, WEIGHTS_FILE, check_gap, write_graph
from scopeline_models.training.publishing import CARD_FILE
from scopeline_models.training.scans.graphs import Exported, Wiring, output_of
from scopeline_models.training.scans.prepared import Prepared
from scopeline_models.training.scans.recipe import ScanRecipe
from scopeline_models.training.scans.start import ScanStart
from scopeline_models.volumes.scoring.split import ScanSplit

_WIDEST_SLICE = 384


def write_scan_bundle(
    folder: Path,
    name: str,
    caution: str,
    start: ScanStart,
    networks: nn.ModuleDict,
    wiring: Wiring,
    training: Sequence[Prepared],
    split: ScanSplit,
) -> None:
    recipe = start.recipe
    window = _whole_slice(training) if recipe.slice_wise else recipe.patch[::-1]
    networks.cpu().eval()
    graphs = {
        graph: _exported(networks[graph], graph, inputs, recipe, window, folder)
        for graph, inputs in wiring.items()
    }
    weights = {key: tensor.contiguous() for key, tensor in networks.state_dict().items()}
    (folder / WEIGHTS_FILE).write_bytes(save(weights))
    patients = {part: len({one.patient for one in split.parts[part]}) for part in Part}
    planes = [plane for plane, _ in Counter(scan.plane for scan in training).most_common()]
    split.write(folder / SPLIT_FILE)
    scans = counted(len(training), "scan")
    files = (*(graph.file for graph in graphs.values()), WEIGHTS_FILE, SPLIT_FILE)
    manifest = ScanManifest(
        format_version=SCAN_FORMAT_VERSION,
        kind="scan-segmentation",
        task=recipe.task,
        name=name,
        architecture=recipe.architecture,
        graphs=graphs,
        classes=tuple(
            TissueClass(name=label, colour=default_colour(index), threshold=0.5)
            for index, label in enumerate(recipe.classes)
        ),
        organs=recipe.organs if recipe.task is ScanTask.CTV else (),
        spacing_mm=recipe.spacing_mm,
        planes=tuple(dict.fromkeys([*planes, *(start.manifest.planes if start.manifest else ())])),
        trained_on=f"{scans} of {counted(patients[Part.TRAIN], 'patient')}",
        caution=caution,
        checksums={file: checksum(folder / file) for file in files},
    )
    gap = _export_gap(folder, manifest, networks)
    check_gap(gap, TOLERANCE)
    write_manifest(folder, manifest)
    wired = (f"- `{graph}` takes {plain(', '.join(inputs))}" for graph, inputs in wiring.items())
    sections = {
        "Training": (
            f"A {recipe.architecture} for {plain(', '.join(recipe.classes))}, trained from "
            f"{plain(start.in_words)} on {manifest.trained_on}. Steps: {recipe.steps}, of "
            f"{recipe.batch} patches of {_by(recipe.patch)} voxels of {_by(recipe.spacing_mm)} mm. "
            f"Seed: {recipe.seed}. Its ONNX graphs are within {gap:.0e} of torch.\n\n"
            + "\n".join(wired)
        ),
        "Scores": (
            f"Held out, as `{SPLIT_FILE}` records: {counted(patients[Part.VAL], 'patient')} for "
            f"the curves and {patients[Part.TEST]} for testing. `scopeline {recipe.task.command} "
            "evaluate` scores it on patients that it has not learnt from."
        ),
        "Terms": "The weights inherit the terms of the scans and the weights behind them.",
    }
    (folder / CARD_FILE).write_text(model_card(manifest, sections), encoding="utf-8")


def _whole_slice(training: Sequence[Prepared]) -> tuple[int, ...]:
    """So that a usual slice takes one run."""
    sides = np.max([scan.shape[1:] for scan in training], 0)
    return 1, *(min(SIDE_STEP * ceil(side / SIDE_STEP), _WIDEST_SLICE) for side in sides)


def _exported(
    network: nn.Module,
    name: str,
    inputs: Sequence[str],
    recipe: ScanRecipe,
    window: Sequence[int],
    folder: Path,
) -> Graph:
    classes, model = len(recipe.classes), Exported(network, recipe.task).eval()
    graph = Graph(
        file=f"{name}.onnx",
        inputs=tuple(Tensor(name=each, dtype="float32", shape=(1, 1, *window)) for each in inputs),
        outputs=(Tensor(name=output_of(name), dtype="float32", shape=(1, classes, *window)),),
    )
    example = [torch.zeros(tensor.shape) for tensor in graph.inputs]
    write_graph(model, example, inputs, [output_of(name)], folder / graph.file)
    return graph


def _export_gap(folder: Path, manifest: ScanManifest, networks: nn.ModuleDict) -> float:
    chain, rng = Chain(folder, manifest), np.random.default_rng(0)
    window = {name: rng.random(manifest.window, np.float32) for name in chain.channels}
    known = {name: torch.from_numpy(voxels)[None, None] for name, voxels in window.items()}
    gaps = []
    with torch.inference_mode():
        for name, got in chain.run(window).items():
            inputs = [known[tensor.name] for tensor in manifest.graphs[name].inputs]
            known[output_of(name)] = expected = Exported(networks[name], manifest.task)(inputs)
            gaps.append(np.abs(got - expected[0].numpy()).max())
    return float(np.max(gaps))


def _by(sides: Sequence[float]) -> str:
    return " × ".join(f"{side:g}" for side in sides)

"""Times each engine from a host frame to a host mask, beside eager PyTorch on the same network.

python scripts/engine_figures.py BUNDLE... [--engine NAME]...

It needs neither Qt nor PyAV. Each figure is the median of three runs, taken in turns.
"""

from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from time import perf_counter

import cv2
import numpy as np
import torch

from scopeline_calibration.field import find_field
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.bundle import load_bundle
from scopeline_models.runtime.engine import Engine
from scopeline_models.runtime.engines.names import EngineName
from scopeline_models.runtime.engines.nvidia import first_gpu
from scopeline_models.runtime.engines.trial import trial_frames
from scopeline_models.runtime.manifest import Manifest
from scopeline_models.runtime.prepare import prepare
from scopeline_models.training.recipe import Recipe
from scopeline_models.training.start import Start
from scopeline_models.training.syllabus import Syllabus

SECONDS_A_RUN = 1.5
Run = Callable[[np.ndarray], Sequence[np.ndarray]]


def eager(name: str, manifest: Manifest) -> Run:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.backends.cudnn.benchmark = True
    outlined = tuple(tissue.name for tissue in manifest.classes)
    named = tuple(label.name for label in manifest.frame_labels)
    syllabus = Syllabus(named or outlined, outlined, named, manifest.modality)
    model = Start.of(Recipe(start=name)).model(syllabus).to(device).eval()

    @torch.inference_mode()
    def run(frame: np.ndarray) -> list[np.ndarray]:
        return [out[0].cpu().numpy() for out in model(torch.from_numpy(frame[None]).to(device))]

    return run


def timed(run: Run, frames: list[np.ndarray]) -> np.ndarray:
    for frame in frames * 3:
        run(frame)
    moments = [perf_counter()]
    while moments[-1] - moments[0] < SECONDS_A_RUN:
        _ = run(frames[len(moments) % 2])[0] > 0.5
        moments.append(perf_counter())
    return 1000 * np.percentile(np.diff(moments), (50, 99))


def figures(name: str, engines: Sequence[EngineName]) -> None:
    bundle = load_bundle(name)
    size = bundle.manifest.input_size
    print(f"{bundle.manifest.name}: {bundle.manifest.architecture} at {size[0]} px")
    runs = {"eager PyTorch, float32": eager(name, bundle.manifest)}
    for engine_name in engines:
        try:
            began, engine = perf_counter(), Engine(bundle, engine_name, threads=1)
        except ScopelineError as error:
            print(f"  {error}")
            continue
        print(f"  {engine_name} started in {perf_counter() - began:.1f} s")
        runs[f"{engine_name}, {engine.precision}"] = engine.run
        if engine_name.provider != EngineName.CPU.provider:
            apart = Engine(bundle, engine_name, threads=1, live=True)
            while not apart.ready(1.0):
                pass
            runs[f"{engine_name}, in its own process"] = apart.run
    prepared = [frame[0] for frame in trial_frames(size)]
    whole = [
        cv2.copyMakeBorder(f[0, ..., ::-1], 0, 0, 285, 285, 0) for f in trial_frames((1350, 1080))
    ]
    field = find_field(whole[0])
    assert field is not None
    for title, frames, first in (
        ("a frame of the model's size", prepared, lambda frame: frame),
        ("a 1080p frame", whole, lambda frame: prepare(frame, field, size)),
    ):
        print(f"  From {title}:")
        turns = [
            [timed(lambda f, run=run, first=first: run(first(f)), frames) for run in runs.values()]
            for _ in range(3)
        ]
        medians = np.median(turns, 0)
        for label, (p50, p99) in zip(runs, medians, strict=True):
            ratio = medians[0, 0] / p50
            print(f"    {label:<30} p50 {p50:7.2f} ms  p99 {p99:7.2f} ms  {ratio:5.1f}× eager")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("bundles", nargs="+")
    parser.add_argument("--engine", action="append", type=EngineName, help="else: every engine")
    asked = parser.parse_args()
    print(first_gpu() or "No NVIDIA GPU", f"torch {torch.__version__}")
    for argument in asked.bundles:
        figures(argument, asked.engine or [*EngineName][1:])

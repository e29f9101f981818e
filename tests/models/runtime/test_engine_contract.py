"""What every engine owes. It needs neither Qt nor PyAV: run it alone with `--noconftest`."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from scopeline_models.networks.architecture import Architecture, Encoder, Network
from scopeline_models.runtime.bundle import load_bundle
from scopeline_models.runtime.engines.apart import RunnerApart
from scopeline_models.runtime.engines.float16 import in_float16
from scopeline_models.runtime.engines.names import CPU, EngineName
from scopeline_models.runtime.engines.nvidia import first_gpu
from scopeline_models.runtime.engines.ort import CpuRunner, import_runtime
from scopeline_models.runtime.engines.ort_gpu import BoundRunner
from scopeline_models.runtime.engines.torch_graph import TorchGraph
from scopeline_models.runtime.engines.trial import check_against_cpu, first_working, trial_frames
from scopeline_models.runtime.manifest import FrameLabel
from scopeline_models.runtime.modality import Modality
from scopeline_models.training.export import export
from scopeline_models.training.publishing import describe
from scopeline_models.training.recipe import Recipe
from scopeline_models.training.start import Start
from scopeline_models.training.syllabus import Syllabus

NETWORKS = {
    "unet": Architecture(Network.UNET, Encoder.RESNET18, scse=True),
    "unext": Architecture(Network.UNEXT),
    "esfpnet": Architecture(Network.ESFPNET),
}


@pytest.fixture(scope="module", params=["starter", *NETWORKS])
def bundle(request, tmp_path_factory):
    if request.param == "starter":
        return load_bundle("starter")
    torch.manual_seed(0)
    recipe = Recipe(architecture=NETWORKS[request.param], start="random", side=64)
    named = ("a", "b") * (request.param == "esfpnet")
    syllabus = Syllabus(("a", "b"), ("a", "b"), named, Modality.SCOPE)
    model, folder = Start.of(recipe).model(syllabus), tmp_path_factory.mktemp("bundle")
    with torch.no_grad():  # Batch norms learn their scale, as they would in training.
        for _ in range(30):
            model.train()(torch.tensor(np.concatenate(trial_frames((64, 64)))))
    return describe(
        folder,
        name="random",
        architecture=recipe.architecture.name,
        size=(64, 64),
        classes=[("a", 0.5, 0), ("b", 0.5, 0)],
        frame_labels=[FrameLabel(name=name, threshold=0.5) for name in named],
        trained_on="nothing",
        caution="",
        output_size=export(model, 64, folder),
    )


def on_gpu(name):
    def start(bundle):
        if first_gpu() is None:
            pytest.skip("no NVIDIA GPU")
        runner, passed_over = first_working(bundle, [name])
        cause = passed_over.get(name.provider, "")
        if any(words in cause for words in ("lacks it", "did not load", "extra", "cannot use")):
            pytest.skip(cause)
        assert runner, cause
        return runner

    return start


def apart(bundle):
    on_a_gpu = first_gpu() and torch.cuda.is_available()
    runner = RunnerApart(bundle, [EngineName.TORCH if on_a_gpu else EngineName.CPU_FLOAT32])
    assert runner.settled(120)
    assert runner.provider, runner.passed_over
    return runner


def torch_steps_on_cpu(bundle, dtype=torch.float32):
    graph = TorchGraph(bundle, "cpu", dtype)
    return SimpleNamespace(
        run=lambda frames: [output.numpy() for output in graph(torch.tensor(frames.copy()))]
    )


def bound_float16_on_cpu(bundle):
    model = in_float16(bundle.graph_path)
    return BoundRunner(import_runtime().InferenceSession(model, providers=[CPU]), bundle, "cpu")


ENGINES = {
    "cpu": (lambda bundle: CpuRunner(bundle, threads=1, int8=True), 0.02),
    "tensorrt": (on_gpu(EngineName.TENSORRT), 0.005),
    "cuda": (on_gpu(EngineName.CUDA), 0.005),
    "torch": (on_gpu(EngineName.TORCH), 0.005),
    "in its own process": (apart, 0.005),
    "torch's steps on the CPU": (torch_steps_on_cpu, 1e-5),
    "torch's FP16 steps on the CPU": (partial(torch_steps_on_cpu, dtype=torch.float16), 0.005),
    "CUDA's FP16 graph and binding on the CPU": (bound_float16_on_cpu, 0.005),
}


@pytest.mark.parametrize("name", ENGINES)
def test_each_frame_gets_its_own_answer_and_keeps_it(bundle, name):
    start, tolerance = ENGINES[name]
    runner, reference = start(bundle), CpuRunner(bundle, threads=1, int8=False)
    first, second = trial_frames(bundle.manifest.input_size)
    frames = [first, second, first[:, ::-1], np.zeros_like(first), first]
    answers = [runner.run(frame) for frame in frames]
    for frame, outputs in zip(frames, answers, strict=True):
        for answer, expected in zip(outputs, reference.run(frame.copy()), strict=True):
            assert (answer.dtype, answer.shape) == (np.float32, expected.shape)
            assert np.abs(answer - expected).mean() <= tolerance
    for output in range(len(bundle.manifest.outputs)):
        assert not np.array_equal(answers[0][output], answers[1][output])
        answers[-1][output][:] = 7
        np.testing.assert_allclose(runner.run(first)[output], answers[0][output], atol=1e-6)
    if name != "cpu":
        check_against_cpu(runner, bundle)

import subprocess
import sys
from dataclasses import replace
from importlib.metadata import distributions
from types import SimpleNamespace

import numpy as np
import pytest

from scopeline import ScopelineError, Segmenter
from scopeline_models.runtime import engine
from scopeline_models.runtime.bundle import load_bundle
from scopeline_models.runtime.engines import ort_gpu, trial
from scopeline_models.runtime.engines.names import CPU, CUDA, TENSORRT, TORCH, EngineName
from scopeline_models.runtime.engines.nvidia import Gpu, first_gpu
from scopeline_models.runtime.engines.ort import CpuRunner
from scopeline_models.runtime.engines.runner import UnusableError
from support.bundles import SIDE, write_bundle
from support.feeds import eventually
from support.scenes import lesion_at, scene

GPU = Gpu("A card", "13.0", "580")


def test_the_graph_gets_rgb_and_gives_a_plane_a_class(model):
    blue = np.full((SIDE, SIDE, 3), (0, 0, 255), np.uint8)
    tumour, ablated = engine.Engine(load_bundle(model), EngineName.CPU, threads=1).run(blue).planes
    assert tumour.shape == (SIDE, SIDE)
    assert tumour.max() < 0.5 < ablated.min()


@pytest.fixture
def pretend_gpu(monkeypatch, tmp_path):
    if first_gpu():
        pytest.skip("the GPU engines may really work here")
    for module in (engine, trial):
        monkeypatch.setattr(module, "first_gpu", lambda: GPU)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def test_gpu_engines_that_cannot_load_are_not_claimed(model, pretend_gpu, capfd):
    segmenter = Segmenter(model)
    assert segmenter.provider == CPU
    assert list(segmenter.engine.passed_over) == [TENSORRT, CUDA, TORCH]
    assert segmenter.still(scene(lesion_at(0))).found == ("tumour",)
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("name", ["tensorrt", "cuda", "torch"])
def test_a_named_engine_never_falls_back(model, pretend_gpu, name):
    with pytest.raises(ScopelineError, match=f"(?i)the {name} engine cannot run"):
        Segmenter(model, engine=name)


def test_a_named_engine_that_is_being_built_gives_no_mask_from_the_cpu(model, pretend_gpu):
    building = engine.Engine(load_bundle(model), EngineName.CUDA, threads=1, live=True)
    with pytest.raises(ScopelineError, match="not ready"):
        building.run(np.zeros((SIDE, SIDE, 3), np.uint8))
    with pytest.raises(ScopelineError, match="CUDA engine cannot run"):
        building.ready(60)


def test_the_cpu_outlines_until_the_built_engine_takes_over(monkeypatch):
    monkeypatch.setattr(engine, "gpu_engines_for", lambda _: [EngineName.CPU_FLOAT32])
    monkeypatch.setattr(engine, "gains_from_int8", lambda name: True)
    live = engine.Engine(load_bundle("starter"), EngineName.AUTO, threads=1, live=True)
    frame = trial.trial_frames((288, 288))[0][0]
    before = live.run(frame).planes
    assert (live.building, live.precision) == (True, "int8")
    eventually(lambda: live.ready() and not live.building)
    assert live.precision == "float32"
    assert 0 < np.abs(live.run(frame).planes - before).mean() < 0.02
    live.cancel()
    with pytest.raises(ScopelineError, match="process ended"):
        live.run(frame)


@pytest.mark.parametrize("name", ["starter", "colours"])
@pytest.mark.parametrize("fault", ["stale", "blind", "nan", "swapped"])
def test_an_engine_that_differs_from_the_cpu_is_not_trusted(model, name, fault):
    bundle = load_bundle("starter" if name == "starter" else model)
    sound, first = CpuRunner(bundle, threads=1, int8=False), []
    faults = {
        "stale": lambda frames: first.append(frames) or sound.run(first[0]),
        "blind": lambda frames: [0 * sound.run(frames)[0]],
        "nan": lambda frames: [np.nan * sound.run(frames)[0]],
        "swapped": lambda frames: sound.run(frames[..., ::-1].copy()),
    }
    with pytest.raises(UnusableError, match="differ from the CPU"):
        trial.check_against_cpu(SimpleNamespace(run=faults[fault]), bundle)


def test_the_engine_cache_is_keyed_on_model_gpu_and_versions(model, monkeypatch):
    bundle = load_bundle(model)
    folders = [
        ort_gpu.cache_folder(bundle, TENSORRT, GPU),
        ort_gpu.cache_folder(load_bundle("starter"), TENSORRT, GPU),
        ort_gpu.cache_folder(bundle, TENSORRT, replace(GPU, name="Another card")),
        ort_gpu.cache_folder(bundle, TENSORRT, replace(GPU, driver="590")),
    ]
    assert ort_gpu.cache_folder(bundle, TENSORRT, GPU) == folders[0]
    newer = SimpleNamespace(name="tensorrt_cu13_libs", version="10.99")
    monkeypatch.setattr(ort_gpu, "distributions", lambda: [*distributions(), newer])
    assert len({*folders, ort_gpu.cache_folder(bundle, TENSORRT, GPU)}) == 5


@pytest.mark.parametrize("fault", [{"bias": float("nan")}, {"last_step": "Identity"}])
def test_output_that_is_no_probability_never_passes_for_a_finding(tmp_path, fault):
    with pytest.raises(ScopelineError, match="not probabilities"):
        Segmenter(write_bundle(tmp_path / "wrong", **fault)).still(scene())


def test_running_a_model_sends_no_telemetry_and_loads_no_torch(model):
    program = f"""
import os, sys

def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))

os.environ.pop("ORT_DISABLE_TELEMETRY", None)
sys.addaudithook(watch)
import scopeline
scopeline.Segmenter({str(model)!r})
print("torch" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.split() == ["1", "False"]


@pytest.mark.parametrize(
    ("processor", "precision"),
    [
        ("AMD EPYC, Family 23, avx2", "float32"),
        ("AMD64 Family 23 Model 113 Stepping 0, AuthenticAMD", "float32"),
        ("AMD EPYC, Family 26, avx2, avx512_vnni", "int8"),
        ("Intel64 Family 6 Model 158 Stepping 10, GenuineIntel", "int8"),
        ("Apple M2", "int8"),
    ],
)
def test_int8_is_the_default_only_where_it_is_faster(monkeypatch, processor, precision):
    monkeypatch.setattr(engine, "processor_name", lambda: processor)
    precisions = [Segmenter(engine=name).engine.precision for name in ("cpu", "cpu-int8")]
    assert precisions == [precision, "int8"]

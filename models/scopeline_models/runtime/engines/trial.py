"""Starts a GPU engine, and trusts it only once it has matched the CPU."""

from collections.abc import Sequence
from importlib.util import find_spec

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture, Size
from scopeline_models.runtime.bundle import Bundle
from scopeline_models.runtime.engines.names import CPU, EngineName
from scopeline_models.runtime.engines.nvidia import first_gpu
from scopeline_models.runtime.engines.ort import CpuRunner
from scopeline_models.runtime.engines.ort_gpu import open_gpu_runner
from scopeline_models.runtime.engines.runner import Runner, UnusableError, first_line, lacking

_WORST_GAP, _LOG_GAP, _TINY = 0.1, 0.05, 1e-9


def first_working(
    bundle: Bundle, names: Sequence[EngineName]
) -> tuple[Runner | None, dict[str, str]]:
    """With the reason why each provider before it was passed over."""
    passed_over: dict[str, str] = {}
    for name in names:
        try:
            check_against_cpu(runner := _opened(bundle, name), bundle)
        except Exception as error:  # The libraries' errors have no narrower common base.
            passed_over[name.provider] = first_line(error) or type(error).__name__
        else:
            return runner, passed_over
    return None, passed_over


def check_against_cpu(runner: Runner, bundle: Bundle) -> None:
    """On two frames, since a badly captured graph gives its first answer for ever."""
    frames = trial_frames(bundle.manifest.input_size)
    reference = CpuRunner(bundle, threads=1, int8=False)
    answers = ([each.run(frame) for frame in frames] for each in (reference, runner))
    for expected, got in zip(*(zip(*own, strict=True) for own in answers), strict=True):
        _compare(np.array(expected), np.array(got))


def _compare(expected: np.ndarray, got: np.ndarray) -> None:
    # Logarithms tell the two frames apart even where a model finds nothing in either.
    expected_log, got_log = np.log(np.maximum([expected, got], _TINY))
    allowed = _LOG_GAP + np.abs(expected_log[0] - expected_log[1]).mean() / 4
    close = np.abs(got - expected).max() <= _WORST_GAP
    if not (close and all(gap.mean() <= allowed for gap in np.abs(got_log - expected_log))):
        raise UnusableError("its masks differ from the CPU's")


def trial_frames(size: Size) -> list[Picture]:
    """Two of mottled tissue, the first with a lump."""
    rng, frames = np.random.default_rng(0), []
    for colour in ((200, 110, 90), (150, 70, 70)):
        mottle = cv2.resize(rng.normal(1, 0.12, (12, 12)), size, interpolation=cv2.INTER_CUBIC)
        frames.append((mottle[..., None] * colour).clip(0, 255).astype(np.uint8))
    centre, radius = (size[0] // 3, size[1] // 2), min(size) // 5
    cv2.circle(frames[0], centre, radius + 3, (90, 30, 30), -1, cv2.LINE_AA)
    cv2.circle(frames[0], centre, radius, (235, 120, 110), -1, cv2.LINE_AA)
    return [frame[None] for frame in frames]


def _opened(bundle: Bundle, name: EngineName) -> Runner:
    if name.provider == CPU:
        return CpuRunner(bundle, threads=1, int8=name is EngineName.CPU_INT8)
    if (gpu := first_gpu()) is None:
        raise UnusableError("no NVIDIA GPU and driver were found")
    if name is not EngineName.TORCH:
        return open_gpu_runner(bundle, name.provider, gpu)
    if not (find_spec("torch") and find_spec("onnx")):
        raise lacking("train")
    from scopeline_models.runtime.engines.torch_graph import TorchRunner

    return TorchRunner(bundle)

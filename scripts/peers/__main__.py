"""Scopeline beside other ways to outline a video: the median of three runs, taken in turns.

pip install supervision
xvfb-run -s "-screen 0 1920x1080x24" python scripts/peers CLIP [SECONDS [ROBOFLOW_PYTHON]]

Roboflow's `inference-core` needs an older OpenCV, so install it and `onnxruntime` in an environment
of their own, and give that one's Python.
"""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from scopeline.bench.figures import median_of
from scopeline_models.runtime.bundle import load_bundle

RUNS = 3


def ours(clip: str, seconds: str, *options: str) -> dict:
    with TemporaryDirectory() as folder:
        file = Path(folder, "figures.json")
        command = ["-m", "scopeline", "bench", clip, "--seconds", seconds, "--json", file, *options]
        subprocess.run([sys.executable, *command], check=True, capture_output=True)
        figures = json.loads(file.read_text())
    return {key: figures[key] for key in ("mask_fps", "overlay_delay_ms")[: 1 + figures["paced"]]}


def peer(*arguments: str | Path, python: str = sys.executable) -> dict:
    script = Path(__file__).with_name("one_peer.py")
    return json.loads(subprocess.check_output([python, script, *arguments]).splitlines()[-1])


def main(clip: str, seconds: str = "10", roboflow_python: str = "") -> None:
    starter, unpaced = load_bundle("starter"), ("--unpaced", "--no-display")
    ways = {
        "Scopeline, INT8": (ours, *unpaced, "--engine", "cpu-int8"),
        "Scopeline, float32": (ours, *unpaced, "--engine", "cpu-float32"),
        "scopeline.segment, captioned": (peer, "api"),
        "supervision, INT8": (peer, starter.int8_path),
        "supervision, float32": (peer, starter.graph_path),
        "The study's way": (peer, "study"),
        "Paced: Scopeline": (ours, "--engine", "cpu"),
        "Paced: supervision, float32": (peer, starter.graph_path, "paced"),
    }
    if roboflow_python:
        roboflow = partial(peer, python=roboflow_python)
        ways["InferencePipeline, float32"] = roboflow, starter.graph_path, "roboflow"
    turns = [
        {name: run(clip, seconds, *options) for name, (run, *options) in ways.items()}
        for _ in range(RUNS)
    ]
    for name, figures in median_of(turns).items():
        line = f"{name:<30}{figures['mask_fps']:7.1f} outlined frames a second"
        if delay := figures.get("overlay_delay_ms"):
            line += f"; overlay delay p50 {delay['p50']:.1f}, p99 {delay['p99']:.1f} ms"
        print(line)
    for mine, theirs in (("INT8", "float32"), ("INT8", "INT8"), ("float32", "float32")):
        ratios = [
            turn[f"Scopeline, {mine}"]["mask_fps"] / turn[f"supervision, {theirs}"]["mask_fps"]
            for turn in turns
        ]
        print(f"Scopeline in {mine} over supervision in {theirs}: {median_of(ratios):.2f}×")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""A benchmark as JSON, a table of frames, a Chrome trace and a page."""

import csv
import json
from collections.abc import Iterator
from math import isnan
from pathlib import Path

import numpy as np

from scopeline.bench.figures import Figures, first_paints
from scopeline.bench.measurement import Times
from scopeline.bench.page import bench_page
from scopeline.bench.summary import title
from scopeline.bench.sweep import Sweep
from scopeline.pipeline.trace import Stage

NAMES = JSON_FILE, FRAMES_FILE, TRACE_FILE, PAGE_FILE = (
    "bench.json",
    "frames.csv",
    "trace.json",
    "report.html",
)
# A browser cannot open a trace of much more than this.
TRACED_S = 300


def write_json(sweep: Sweep, path: Path) -> None:
    path.write_text(json.dumps(sweep.report, indent=2) + "\n", encoding="utf-8")


def write_all(sweep: Sweep, folder: Path) -> None:
    write_json(sweep, folder / JSON_FILE)
    numbered = [
        (setting, number, run.times)
        for setting, runs in enumerate(sweep.runs, start=1)
        for number, run in enumerate(runs, start=1)
    ]
    with (folder / FRAMES_FILE).open("w", encoding="utf-8", newline="") as file:
        table, stages = csv.writer(file), [f"{stage.key}_ms" for stage in Stage]
        table.writerow(
            ["setting", "run", "arrival_ms", *stages, "video_delay_ms", "overlay_delay_ms"]
        )
        for setting, number, times in numbered:
            for row in _frames(times):
                table.writerow([setting, number, *("" if isnan(ms) else f"{ms:.3f}" for ms in row)])
    events: list[Figures] = []
    for process, (setting, number, times) in enumerate(numbered, start=1):
        name = f"{title(sweep.report['settings'][setting - 1])}, run {number}"
        events += _events(times, process, name, TRACED_S / len(numbered))
    (folder / TRACE_FILE).write_text(json.dumps({"traceEvents": events}), encoding="utf-8")
    (folder / PAGE_FILE).write_text(bench_page(sweep), encoding="utf-8", errors="replace")


def _frames(times: Times) -> np.ndarray:
    """A row for each frame that arrived during the run, with NaN for what it never reached."""
    spans = times.spans[times.spans["arrival"] >= times.start]
    arrivals, rows = np.unique(spans["arrival"], return_inverse=True)
    spent = np.zeros((len(arrivals), len(Stage) + 2))
    np.add.at(spent, (rows, spans["stage"].astype(int)), spans["ended"] - spans["began"])
    for column, what in enumerate(("frame", "mask"), start=len(Stage)):
        painted, delays = first_paints(times, what)
        spent[np.isin(arrivals, painted), column] = delays[np.isin(painted, arrivals)]
    return 1000 * np.column_stack([arrivals - times.start, np.where(spent > 0, spent, np.nan)])


def _events(times: Times, process: int, name: str, longest_s: float) -> Iterator[Figures]:
    yield {"ph": "M", "pid": process, "name": "process_name", "args": {"name": name}}
    threads = "capture", "inference", "inference", "inference", "screen"
    for thread in dict.fromkeys(threads):
        place = {"pid": process, "tid": threads.index(thread)}
        yield {"ph": "M", **place, "name": "thread_name", "args": {"name": thread}}
    for stage, arrival, began, ended in times.spans.tolist():
        if 0 <= began - times.start <= longest_s:
            yield {
                "ph": "X",
                "name": Stage(int(stage)).key,
                "pid": process,
                "tid": threads.index(threads[int(stage)]),
                "ts": round(1e6 * (began - times.start), 1),
                "dur": round(1e6 * (ended - began), 1),
                "args": {"arrival_ms": round(1000 * (arrival - times.start), 3)},
            }

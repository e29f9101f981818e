"""Runs several settings several times, and gathers the report."""

import multiprocessing
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from scopeline.bench.budget import Limit
from scopeline.bench.figures import Figures, median_of
from scopeline.bench.machine import describe_machine
from scopeline.bench.run import Run, run_once
from scopeline.bench.setting import Feed, Format, Setting
from scopeline.video.address import Kind, parse_source
from scopeline.video.raw import write_resized
from scopeline.workflows.watch import open_file
from scopeline_models.errors import ScopelineError
from scopeline_models.progress import Progress
from scopeline_models.runtime.ensemble import load_bundles

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Sweep:
    """`runs` are by setting, without those that could not run; `problems` says why."""

    report: Figures
    runs: list[list[Run]]
    problems: list[str]


def run_sweep(
    settings: Sequence[Setting], repeats: int, budget: Sequence[Limit], progress: Progress
) -> Sweep:
    _check(settings, repeats)
    machine, total = describe_machine(), repeats * len(settings)
    runs: dict[int, list[Run]] = {number: [] for number in range(len(settings))}
    problems: list[str] = []
    with TemporaryDirectory() as scratch:
        clips: dict[Format, str] = {}
        ready = [_with_its_clip(setting, clips, Path(scratch)) for setting in settings]
        # In turns, so that a machine that drifts favours no setting.
        for done in range(total):
            if (number := done % len(settings)) not in runs:
                continue
            progress("Timing", done, total)
            try:
                runs[number].append((run_once if total == 1 else _run_apart)(ready[number]))
            except ScopelineError as error:
                if len(runs) == 1 and not problems:
                    raise
                problems.append(str(error))
                del runs[number]
    entries = [_entry([run.figures for run in own], budget) for own in runs.values()]
    problems += [problem for own in runs.values() for run in own for problem in run.problems]
    first = {k: v for entry in entries[:1] for k, v in entry.items() if k not in ("runs", "budget")}
    met = all(verdict["met"] for entry in entries for verdict in entry["budget"])
    report = {
        "format_version": FORMAT_VERSION,
        **first,
        "accepted": (met and not problems) if budget else None,
        "problems": [*dict.fromkeys(problems)],
        "machine": machine,
        "settings": entries,
    }
    return Sweep(report, [*runs.values()], report["problems"])


def _check(settings: Sequence[Setting], repeats: int) -> None:
    """All that would otherwise fail only after minutes of other runs."""
    address, several = parse_source(settings[0].source), repeats * len(settings) > 1
    for setting in settings:
        if address.file is None and (
            setting.format or setting.feed is Feed.RAW or not setting.paced
        ):
            raise ScopelineError("--size, --feed raw and --unpaced need a file; give one.")
        if setting.model:
            load_bundles(setting.model)
        elif address.file is None and (setting.threshold or setting.engine != "auto"):
            raise ScopelineError("--threshold and --engine need a model; give --model.")
        if not setting.paced and (setting.record or setting.camera_mode):
            raise ScopelineError("An unpaced run has no camera or recording; leave out --unpaced.")
        if setting.screen and not (setting.paced and setting.display):
            raise ScopelineError("--screen needs a paced run with a display; leave it out.")
    if several and settings[0].record:
        raise ScopelineError("A case holds one run; leave out --record, or time one setting once.")
    if several and address.kind in (Kind.STANDARD_INPUT, Kind.NAMED_PIPE):
        raise ScopelineError("A pipe can be read only once; time one setting, once.")


def _with_its_clip(setting: Setting, clips: dict[Format, str], scratch: Path) -> Setting:
    if setting.format is None or setting.feed is Feed.RAW:
        return setting
    if setting.format not in clips:
        clips[setting.format] = str(clip := scratch / f"{len(clips)}.mp4")
        with open_file(parse_source(setting.source)) as source:
            write_resized(source, *setting.wanted, clip)
    return replace(setting, source=clips[setting.format])


def _run_apart(setting: Setting) -> Run:
    """In a fresh process, so that each run has its own warm-up and memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _end_with_parent) as process:
        try:
            return process.submit(run_once, setting).result()
        except BrokenProcessPool:
            raise ScopelineError("A run crashed; time its setting alone to see why.") from None
        except (KeyboardInterrupt, SystemExit):
            for child in multiprocessing.active_children():
                child.terminate()
            raise


def _end_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    Thread(target=watch, daemon=True).start()


def _entry(runs: list[Figures], budget: Sequence[Limit]) -> Figures:
    return {**median_of(runs), "budget": [limit.verdict(runs) for limit in budget], "runs": runs}

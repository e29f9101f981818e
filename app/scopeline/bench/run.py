"""One run of one setting, in this process."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter

from scopeline.bench.figures import Figures, timing_figures
from scopeline.bench.measurement import Measurement, Times
from scopeline.bench.memory import peak_rss_mb
from scopeline.bench.paced import InMemory, run_without_display
from scopeline.bench.setting import Feed, Setting
from scopeline.bench.unpaced import draw_on_frame, run_unpaced
from scopeline.overlay.mode import Mode
from scopeline.pipeline.trace import Trace
from scopeline.settings import load_settings
from scopeline.video.address import Address, parse_source
from scopeline.video.cameras.mode import CameraMode
from scopeline.video.raw import RawFrames
from scopeline.video.source import Source
from scopeline.workflows import watch
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.bundle import STARTER
from scopeline_models.runtime.segmenter import Segmenter


@dataclass(frozen=True)
class Run:
    """`problems` are faults during the run, such as a model that failed."""

    figures: Figures
    times: Times
    problems: list[str] = field(default_factory=list)


def run_once(setting: Setting) -> Run:
    address = parse_source(setting.source)
    with _source(setting, address) as source:
        began, model = perf_counter(), setting.model or watch.default_model(address)
        if setting.paced:
            segmenter = watch.live_segmenter(model, setting.threshold, setting.engine)
        else:
            segmenter = Segmenter(
                model or STARTER, threshold=setting.threshold, engine=setting.engine
            )
        runner = _Runner(setting, began)
        if setting.paced:
            runner.paced(address, source, segmenter)
        elif segmenter and source:
            runner.unpaced(source, segmenter)
    if (times := runner.measurement.times) is None:
        too_soon = "The window closed or the source ended too soon; lower --seconds."
        raise ScopelineError(runner.problems[0] if runner.problems else too_soon)
    identity, recording = segmenter and segmenter.identity, setting.record is not None
    recorded_fps = round(times.counts["recorded"] / (times.end - times.start), 2)
    held_mb = source.held_bytes / 1e6 if isinstance(source, RawFrames) else 0
    figures = {
        "model": identity and identity.name,
        "model_checksum": identity and identity.checksum,
        "provider": identity and identity.provider,
        "precision": segmenter and segmenter.engine.precision,
        "frame_size": runner.measurement.frame_size,
        "paced": setting.paced,
        "mode": setting.mode,
        **runner.facts,
        **timing_figures(times, has_model=segmenter is not None),
        "recorded_fps": recorded_fps if recording else None,
        "frames_not_recorded": times.counts["not recorded"] if recording else None,
        "peak_rss_mb": round(peak_rss_mb() - held_mb, 1),
        "warm_up_s": {
            "model": round(runner.loading_s, 3),
            "first_picture": round(times.first_picture_s, 3),
            "first_mask": times.first_mask_s and round(times.first_mask_s, 3),
        },
    }
    return Run(figures, times, runner.problems)


@contextmanager
def _source(setting: Setting, address: Address) -> Iterator[Source | None]:
    """None for a source that is to be opened as `live` opens it."""
    if setting.feed is Feed.RAW:
        with watch.open_file(address) as file:
            yield RawFrames(file, *setting.wanted)
    elif setting.paced:
        yield None
    else:
        with watch.open_file(address) as file:
            file.read_ahead()
            yield file


class _Runner:
    def __init__(self, setting: Setting, began: float) -> None:
        self.loading_s = perf_counter() - began
        self.facts: Figures = {"window_size": None, "window_system": None}
        self.problems: list[str] = []
        self._setting, self._trace = setting, Trace()
        self.measurement = Measurement(self._trace, setting.seconds, began)

    def paced(self, address: Address, source: Source | None, segmenter: Segmenter | None) -> None:
        setting, (settings, _) = self._setting, load_settings()
        if setting.display:
            from scopeline.bench.windows import run_in_window
            from scopeline.ui.application import start_qt
            from scopeline.ui.live_window import LiveWindow
            from scopeline.ui.screens import find_screen

            start_qt()
            monitor = None if setting.screen is None else find_screen(setting.screen)
        mode = CameraMode.parse(setting.camera_mode) if setting.camera_mode else None
        case = watch.LiveCase(
            watch.tuned(address, mode),
            segmenter,
            setting.record or watch.new_case_folder(settings.cases),
            record=setting.record is not None,
            loop=True,
            source=source,
            trace=self._trace,
        )
        try:
            if setting.display:
                window = LiveWindow(case, settings, setting.mode, monitor)
                self.facts |= run_in_window(window, self.measurement)
            else:
                run_without_display(case, setting.mode, self.measurement)
        finally:
            outcome = case.close()
        if outcome.case:
            print(outcome.summary)
        self.facts["pixel_format"] = case.pipeline.pixel_format
        self.problems = [*filter(None, [case.pipeline.failure]), *outcome.problems]

    def unpaced(self, source: Source, segmenter: Segmenter) -> None:
        setting = self._setting
        self.facts["pixel_format"] = source.pixel_format
        if setting.display:
            from scopeline.bench.windows import plain_window
            from scopeline.ui.application import start_qt

            start_qt()
        panels = setting.mode is Mode.PANELS
        draw = InMemory(setting.mode).present if panels else partial(draw_on_frame, setting.mode)
        with (
            plain_window(setting.mode, segmenter.identity, self.facts)
            if setting.display
            else nullcontext(draw)
        ) as present:
            run_unpaced(source, segmenter, present, self._trace, self.measurement)

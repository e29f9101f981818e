"""The case report: one printable HTML page that needs no other file."""

from collections import defaultdict
from collections.abc import Sequence
from importlib.metadata import version
from operator import itemgetter
from pathlib import Path

import cv2
import numpy as np

from scopeline.cases.case import Case
from scopeline.cases.findings import Span, clock, findings, lanes, sightings
from scopeline.cases.history import History
from scopeline.cases.marks import Marks, Snapshot
from scopeline.cases.notebook import picture_paths
from scopeline.cases.scan import LOOKS_A_SECOND
from scopeline.pipeline.meter import Delays
from scopeline.reports.pages import inline_jpeg, templates
from scopeline_models.datasets.images import read_image
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.engines.names import PROVIDER_NAMES
from scopeline_models.runtime.manifest import RESEARCH_ONLY, ModelIdentity

_PICTURE_WIDTH = 1100
_PLOT_WIDTH, _PLOT_BINS = 1000, 200
_LISTED_FINDINGS = 20
_TICK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 86400)


def report_page(
    case: Case,
    *,
    duration: float,
    damaged: Sequence[float],
    spans: Sequence[Span],
    model: ModelIdentity | None,
    history: History | None,
    scanned: bool,
    title: str,
) -> str:
    """`scanned` says that `spans` come from running `model` now, and not from the recording.

    `damaged` has the start of each part of the video that cannot be read. No file or folder
    name goes in, since those often name the patient.
    """
    marks = Marks.of(case)
    length = max(duration, *(mark.time_s for mark in marks.bookmarks), 0.001)
    names = [tissue.name for tissue in model.classes] if model else []
    outlined, looking, not_looking = lanes(spans, names, length / _PLOT_WIDTH / 2)
    seen = sightings(spans, [label.name for label in model.frame_labels] if model else [])
    found = findings(spans)
    longest = sorted(found, key=lambda span: span.start - span.end)[:_LISTED_FINDINGS]
    step = next(step for step in (*_TICK_STEPS_S, length) if length / step <= 10)
    pages = templates(Path(__file__).parent)
    pages.filters |= {"clock": clock, "x": lambda time: round(_PLOT_WIDTH * time / length, 1)}
    return pages.get_template("report.html.jinja").render(
        title=title,
        case=case,
        duration=duration,
        damaged=damaged,
        marks=marks,
        picture=lambda mark: _picture(case, mark, marks),
        model=model,
        engine=model and PROVIDER_NAMES.get(model.provider, model.provider),
        scanned=LOOKS_A_SECOND if scanned else 0,
        outlined=outlined,
        looking=looking,
        not_looking=not_looking,
        ticks=np.arange(0, length, step).tolist(),
        findings=sorted(longest, key=lambda span: span.start),
        sightings=sorted(((name, lane) for name, lane in seen.items() if lane), key=itemgetter(1)),
        never_named=[name for name, lane in seen.items() if not lane],
        finding_count=len(found),
        state_times=_state_times(spans),
        history=history,
        delays=_delays(history.paints, length) if history and len(history.paints) else None,
        research_only=RESEARCH_ONLY,
        release=version("scopeline"),
    )


def _picture(case: Case, mark: Snapshot, marks: Marks) -> str | None:
    """As a data URL, with boxes drawn since it was taken blanked as well."""
    captioned, clean = picture_paths(case, mark)
    try:
        picture = read_image(captioned)
        height, width = read_image(clean).shape[:2] if marks.blanks else (1, 1)
    except ScopelineError:
        return None
    # The caption lies below the frame.
    frame_size = picture.shape[1], round(picture.shape[1] * height / width)
    for blank in marks.blanks:
        picture[blank.on(frame_size).slices] = 0
    if (scale := _PICTURE_WIDTH / picture.shape[1]) < 1:
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return inline_jpeg(picture)


def _state_times(spans: Sequence[Span]) -> list[tuple[str, float]]:
    seconds: defaultdict[str, float] = defaultdict(float)
    for span in spans:
        seconds[span.state.headline] += span.end - span.start
    return sorted(seconds.items(), key=lambda pair: -pair[1])


def _delays(paints: np.ndarray, length: float) -> dict[str, object]:
    figures, traces = {}, {}
    for name, column in (("Video", 2), ("Overlay", 3)):
        times, delays = paints[~np.isnan(paints[:, column])][:, [0, column]].T
        figures[name] = len(delays), Delays.of(delays)
        traces[name] = worst = np.full(_PLOT_BINS, np.nan)
        bins = np.clip(times / 1000 / length * _PLOT_BINS, 0, _PLOT_BINS - 1).astype(int)
        np.fmax.at(worst, bins, delays)
    ceiling = 50 * int(np.nan_to_num(list(traces.values())).max() // 50 + 1)
    centres = (np.arange(_PLOT_BINS) + 0.5) * _PLOT_WIDTH / _PLOT_BINS
    lines = {
        name: [
            " ".join(
                f"{x:.0f},{100 - 100 * y / ceiling:.1f}"
                for x, y in zip(centres[run], worst[run], strict=True)
            )
            for run in np.ma.clump_unmasked(np.ma.masked_invalid(worst))
        ]
        for name, worst in traces.items()
    }
    return {"figures": figures, "lines": lines, "ceiling": ceiling}

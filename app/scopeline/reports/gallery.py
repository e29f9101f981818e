"""Pictures of what a model did: raw, truth, outline and heatmap, blank outside the field."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from scopeline.overlay.blanking import Blanking
from scopeline.overlay.canvas import Canvas
from scopeline.overlay.mode import Mode
from scopeline.reports.pages import inline_jpeg
from scopeline_calibration.arrays import Picture, Plane
from scopeline_calibration.field import Box
from scopeline_calibration.view import Sight
from scopeline_models.datasets.example import Example
from scopeline_models.evaluation.entrant import Entrant
from scopeline_models.evaluation.results import FrameResult
from scopeline_models.evaluation.scoring import Tally
from scopeline_models.runtime.manifest import TissueClass
from scopeline_models.runtime.segmentation import Segmentation

PANEL = 300
_WORST, _FALSE_ALARMS = 4, 2
_TRUTH = TissueClass(name="truth", colour="#2f5bff", threshold=0.5)


@dataclass(frozen=True)
class Exhibit:
    why: str
    frame: FrameResult
    source: str


def gallery(entrant: Entrant, tally: Tally) -> list[Exhibit]:
    """The worst frames, a median one, the best, and the largest false alarms."""
    scored = list(enumerate(frame for _, frame in tally.scored))
    lesions = sorted((f.scores["dice"] or 0, n) for n, f in scored if f.scores)
    alarms = sorted((-f.outlined_share, n) for n, f in scored if f.outlined_share and not f.scores)
    picks: dict[int, str] = {}
    for why, group in (
        ("Worst", _from_different_cases([number for _, number in lesions], tally, _WORST)),
        ("Median", [number for _, number in lesions[len(lesions) // 2 :][:1]]),
        ("Best", [number for _, number in lesions[-1:]]),
        ("False alarm", _from_different_cases([n for _, n in alarms], tally, _FALSE_ALARMS)),
    ):
        picks = picks | {number: why for number in group if number not in picks}
    return [
        Exhibit(why, tally.scored[n][1], inline_jpeg(_strip(entrant, tally, tally.scored[n][0])))
        for n, why in picks.items()
    ]


def panel(picture: Picture, segmentation: Segmentation, mode: Mode | None) -> Picture:
    """The field of view, BGRA in a square, with the overlay unless `mode` is None."""
    blanked = Blanking().applied(picture, segmentation.field)
    box = segmentation.field.box if segmentation.field else Box(0, 0, *segmentation.frame_size)
    canvas = Canvas((PANEL, PANEL), mode or Mode.OUTLINE, cropped_to=box)
    canvas.show_frame(blanked)
    canvas.show_overlay(segmentation if mode else None)
    return canvas.pixels


def _from_different_cases(order: list[int], tally: Tally, count: int) -> list[int]:
    """Neighbouring frames fail alike, so each case's worst comes before any case's second."""
    firsts = {tally.scored[number][0].group: number for number in reversed(order)}
    leaders = set(firsts.values())
    return sorted(order, key=lambda number: number not in leaders)[:count]


def _strip(entrant: Entrant, tally: Tally, example: Example) -> Picture:
    picture = example.picture()
    whole = entrant.as_scored(example, picture)
    others = (c.name for n, c in enumerate(whole.classes) if n not in tally.target.outputs)
    shown = whole.shown_with(whole.classes, frozenset(others))
    truth = _as_segmentation(tally.target.truth(example.planes(whole.frame_size)), whole)
    views = (shown, None), (truth, Mode.FILL), (shown, Mode.OUTLINE), (shown, Mode.HEATMAP)
    return np.hstack([panel(picture, *view) for view in views])


def _as_segmentation(truth: Plane, like: Segmentation) -> Segmentation:
    inside = truth[like.field.box.slices] if like.field else truth
    plane = cv2.resize(inside.astype(np.float32), (PANEL, PANEL), interpolation=cv2.INTER_AREA)
    return replace(
        like,
        probabilities=plane[None].astype(np.float32),
        classes=(_TRUTH,),
        sight=Sight.CLEAR,
        held=(),
    )

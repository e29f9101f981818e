"""Shows cases in the replay window, one after another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from scopeline.cases.case import Case
from scopeline.overlay.mode import Mode
from scopeline.settings import Settings
from scopeline.ui.application import Interrupts, run
from scopeline.ui.replay_window import ReplayWindow
from scopeline.workflows.replaying import ReplayedCase
from scopeline_models.runtime.ensemble import Models


@dataclass(frozen=True)
class Showing:
    model: Models | None = None
    threshold: float | None = None
    mode: Mode = Mode.OUTLINE
    full_screen: bool = False
    seconds: float | None = None
    loop: bool = False


def review(cases: Sequence[Case], settings: Settings, showing: Showing) -> list[str]:
    """Shows one case at a time. Returns a line for each thing that went wrong."""
    index: int | None = 0
    problems = []
    while index is not None and not Interrupts.heard:
        replayed = ReplayedCase(cases[index], showing.model, showing.threshold, loop=showing.loop)
        try:
            window = ReplayWindow(replayed, settings, showing.mode, (index, len(cases)))
            run(window, full_screen=showing.full_screen, seconds=showing.seconds)
        finally:
            problems += replayed.close()
        problems += filter(None, [replayed.pipeline.failure])
        index = window.go_to
        showing = replace(showing, mode=window.picture.mode, full_screen=window.isFullScreen())
        window.deleteLater()
    return problems

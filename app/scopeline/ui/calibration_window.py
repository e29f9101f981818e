"""A guided window whose work counts only if someone finishes it."""

from collections.abc import Callable

from scopeline.pipeline.live import LivePipeline
from scopeline.pipeline.messages import Frame
from scopeline.ui import theme
from scopeline.ui.application import Interrupts
from scopeline.ui.guided_window import GuidedWindow
from scopeline_models.errors import ScopelineError


class CalibrationWindow(GuidedWindow):
    def __init__(
        self, title: str, pipeline: LivePipeline, examine: Callable[[Frame, float], object]
    ) -> None:
        super().__init__(title, pipeline, examine)
        self.controls.insertWidget(1, cancel := theme.button("Cancel", self.close))
        self.style_parts(cancel)

    def run(self, seconds: float | None = None) -> None:
        """Raises unless it was finished."""
        super().run(seconds)
        if self.cancelled or Interrupts.heard:
            raise ScopelineError("The calibration was cancelled, and nothing was saved.")

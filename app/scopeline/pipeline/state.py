"""What the screen says about the overlay. There is always exactly one state."""

from enum import Enum

from scopeline_calibration.view import Sight
from scopeline_models.runtime.segmentation import ONLY_NAMES, Segmentation


class State(Enum):
    """Cases store these by name, so a name never changes."""

    FOUND = "Outlined", ""
    NOTHING_FOUND = "Nothing found", ""
    ONLY_NAMING = ONLY_NAMES, "This model draws no outlines"
    VIEW_CHANGED = "View changed", "Waiting for its mask"
    STARTING = "Starting", "Waiting for the first mask"
    NO_MODEL = "No model", "Plain video"
    OVERLAY_OFF = "Overlay off", "Switched off by hand"
    NO_SCOPE_PICTURE = "No scope picture", "No field of view in this frame"
    OBSCURED = "View obscured", "Nothing can be seen"
    FROZEN = "Picture frozen", "The source repeats one picture"
    TOO_SLOW = "Model too slow", "Outlines would be over 200 ms old"
    VIDEO_LATE = "Video late", "Outlines would be over 200 ms old"
    COMPUTING = "Computing", "Waiting for this frame's mask"
    MODEL_FAILED = "Model failed", "The video goes on without it"
    NO_SIGNAL = "No signal", "The source sends no video"
    NOT_RECORDED = "Overlay not recorded", "The case holds no mask for this frame"

    def __init__(self, headline: str, reason: str) -> None:
        self.headline, self.reason = headline, reason

    @classmethod
    def of(cls, segmentation: Segmentation) -> "State":
        if segmentation.sight is not Sight.CLEAR:
            return cls.OBSCURED if segmentation.sight.obscured else cls.NO_SCOPE_PICTURE
        if segmentation.frozen:
            return cls.FROZEN
        if segmentation.only_names:
            return cls.ONLY_NAMING
        return cls.FOUND if segmentation.found else cls.NOTHING_FOUND

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def looking(self) -> bool:
        """Whether the screen shows the model's opinion of the moving scene."""
        return self in (State.FOUND, State.NOTHING_FOUND, State.ONLY_NAMING, State.VIEW_CHANGED)

    @property
    def badge(self) -> str:
        if self in (State.FROZEN, State.NO_SIGNAL):
            return "NOT LIVE"
        return "LOOKING" if self.looking else "NOT LOOKING"

    def caption(self, found: tuple[str, ...]) -> str:
        """For a picture that stands alone, without the badge."""
        if self.looking or self is State.FROZEN:
            return f"{self.headline}: {', '.join(found)}" if found else self.headline
        return f"Not looking: {self.headline.lower()}"

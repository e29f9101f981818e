"""`results.json`: everything that an evaluation found."""

from pydantic import Field

from scopeline_models.evaluation.curves import Curve
from scopeline_models.evaluation.intervals import Figure, Interval
from scopeline_models.runtime.manifest import ModelIdentity
from scopeline_models.stored import Record, Stored

METRICS = ("dice", "iou", "bce", "auc", "accuracy", "sensitivity", "specificity")


class FrameResult(Record):
    """`scores` is empty for a lesion-free frame."""

    case: str
    picture: str
    looked: bool
    lesion_share: float
    outlined_share: float
    scores: dict[str, float | None]


class Scores(Record):
    """The metrics are over frames that show the class, and `false_alarms` over the others."""

    dice: Figure | None
    iou: Figure | None
    bce: Figure | None
    auc: Figure | None
    accuracy: Figure | None
    sensitivity: Figure | None
    specificity: Figure | None
    false_alarms: Figure | None


class VideoFigures(Record):
    """A lesion is a run of frames that show the class. The waits are medians, unless said."""

    minutes: float
    flicker_a_minute: float
    false_alarms_a_minute: float
    lesions: int
    lesions_found: int
    first_outline_s: float | None
    mean_first_outline_s: float | None
    first_outline_frames: float | None


class AsStills(Scores):
    """The frames of the same videos, each outlined alone."""

    video: VideoFigures | None


class ClassResult(Scores):
    """`dice_gain` is frame by frame over the first model that has this class."""

    not_looked_at: int
    dice_gain: Figure | None = None
    calibration_error: float | None
    roc: Curve
    reliability: Curve
    subgroups: dict[str, dict[str, Scores]]
    frames: list[FrameResult]
    dice_by_size: dict[str, Figure] = Field(default_factory=dict)
    video: VideoFigures | None = None
    as_stills: AsStills | None = None


class FrameLabelScores(Record):
    """Over pictures. `f1_if_present` is what naming it on every one would score."""

    shown: int
    absent: int
    accuracy: float
    f1: float | None
    f1_interval: Interval | None
    f1_if_present: float | None
    auc: float | None
    sensitivity: float | None
    specificity: float | None


class FrameLabelResult(Record):
    """`mean_accuracy_if_absent` is what never naming anything would score."""

    mean_accuracy: Figure
    mean_accuracy_if_absent: Figure
    mean_f1: float | None
    mean_auc: float | None
    classes: dict[str, FrameLabelScores]


class Speed(Record):
    """Medians. `frame_ms` is a whole still: finding the field, the model and the outline."""

    model_ms: float
    frame_ms: float
    threads: int
    input_size: tuple[int, int]


class Overlap(Record):
    """Cases that the model has met. `recorded` is False if its bundle does not say."""

    recorded: bool
    in_training: list[str]
    in_validation: list[str]
    same_name: list[str]


class ModelResult(Record):
    name: str
    bundles: list[ModelIdentity]
    speed: Speed | None
    overlap: Overlap
    classes: dict[str, ClassResult]
    frame_labels: FrameLabelResult | None = None


class Agreement(Record):
    """Between two sets of labels. `kappa` is over pixels, `presence_kappa` over frames."""

    frames: int
    kappa: float | None
    kappa_interval: Interval | None
    presence_kappa: float | None
    dice: Figure | None


class Results(Stored):
    """`chosen` says in words which pictures were scored."""

    format_version: int = Field(default=2, ge=1)
    chosen: str
    pictures: int
    cases: int
    remarks: list[str]
    models: list[ModelResult]
    agreement: dict[str, Agreement]

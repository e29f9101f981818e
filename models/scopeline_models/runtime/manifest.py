"""`bundle.json`: what a model bundle says about itself."""

import colorsys
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from scopeline_calibration.arrays import Size
from scopeline_models.runtime.modality import Modality

FORMAT_VERSION = 2
RESEARCH_ONLY = "Research use only; not a medical device."
SEGMENT_GRAPH, FRAME, PROBABILITIES = "segment", "frame", "probabilities"
FRAME_LABELS = "frame_labels"
INT8_GRAPH = "segment_int8"
MOST_CLASSES = 255
LONGEST_NAME = 60
LONGEST_CAUTION = 160
# Far from tissue and from each other, for colour-blind viewers too. The first is not the study's
# green, which such viewers confuse with tissue, and which is the colour of many aiming beams.
_PALETTE = ("#00ccff", "#ffff00", "#7744ff", "#88bb00", "#8844bb", "#bbff99")

FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")  # A misspelt caution must not vanish.


class TissueClass(_Record):
    name: str = Field(min_length=1, max_length=LONGEST_NAME)
    colour: str = Field(pattern=r"^#[0-9a-fA-F]{6}$")
    threshold: float = Field(gt=0, lt=1)
    min_area: float = Field(default=0.0, ge=0, lt=1)

    @property
    def bgr(self) -> tuple[int, int, int]:
        red, green, blue = bytes.fromhex(self.colour[1:])
        return blue, green, red

    def at(self, threshold: float) -> Self:
        return self.model_validate(self.model_dump() | {"threshold": threshold})

    def shifted(self, step: float) -> Self:
        """With the threshold moved by `step`, unless that would take it out of range."""
        threshold = round(self.threshold + step, 4)
        return self.at(threshold) if 0 < threshold < 1 else self


class FrameLabel(_Record):
    """Something that a whole frame can show, such as a landmark."""

    name: str = Field(min_length=1, max_length=LONGEST_NAME)
    threshold: float = Field(gt=0, lt=1)


class Tensor(_Record):
    name: str
    dtype: Literal["uint8", "float32"]
    shape: tuple[Annotated[int, Field(gt=0, le=4096)], ...]


class Graph(_Record):
    file: FileName
    inputs: tuple[Tensor, ...] = Field(min_length=1)
    outputs: tuple[Tensor, ...] = Field(min_length=1)


class Manifest(_Record):
    format_version: int = Field(ge=1)
    kind: Literal["video-segmentation"]
    name: str = Field(min_length=1)
    architecture: str
    graphs: dict[str, Graph]
    classes: tuple[TissueClass, ...] = Field(max_length=MOST_CLASSES)
    frame_labels: tuple[FrameLabel, ...] = Field(default=(), max_length=MOST_CLASSES)
    modality: Modality = Modality.SCOPE
    trained_on: str
    caution: str = Field(default="", max_length=LONGEST_CAUTION)
    checksums: dict[FileName, str]

    @property
    def graph(self) -> Graph:
        return self.graphs[SEGMENT_GRAPH]

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        """Those in use: the classes' if there are any, then the frame labels' if there are any."""
        return self.graph.outputs[: bool(self.classes) + bool(self.frame_labels)]

    @property
    def required_files(self) -> list[str]:
        return [self.graph.file]

    @property
    def checksum(self) -> str:
        """Of the main graph. It names the model, whichever engine runs it."""
        return self.checksums[self.graph.file]

    @property
    def input_size(self) -> Size:
        _, height, width, _ = self.graph.inputs[0].shape
        return width, height

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if not (self.classes or self.frame_labels):
            raise ValueError("it has neither classes nor frame labels")
        for kind, named in (("classes", self.classes), ("frame labels", self.frame_labels)):
            if len({one.name.casefold() for one in named}) < len(named):
                raise ValueError(f"two {kind} have the same name")
        if SEGMENT_GRAPH not in self.graphs:
            raise ValueError(f"it has no graph named '{SEGMENT_GRAPH}'")
        frame, output = self.graph.inputs[0], self.graph.outputs[0]
        if frame.dtype != "uint8" or len(frame.shape) != 4 or frame.shape[::3] != (1, 3):
            raise ValueError("the graph's input is not uint8 of shape (1, height, width, 3)")
        if self.classes and (len(output.shape) != 4 or output.shape[:2] != (1, len(self.classes))):
            raise ValueError("the graph's output is not of shape (1, classes, height, width)")
        if self.frame_labels and self.outputs[-1].shape != (1, len(self.frame_labels)):
            raise ValueError("the graph has no output of shape (1, frame labels)")
        for graph in (self.graph, self.graphs.get(INT8_GRAPH, self.graph)):
            if graph.file not in self.checksums:
                raise ValueError(f"{graph.file} has no checksum")
        return self


class ModelIdentity(_Record):
    """Which model ran, and on what: all that a window, a case or a report says about it."""

    name: str
    checksum: str
    provider: str
    trained_on: str
    caution: str
    classes: tuple[TissueClass, ...]
    frame_labels: tuple[FrameLabel, ...] = ()


def segment_graph(
    file: str, size: Size, classes: int, output_size: Size | None = None, labels: int = 0
) -> dict[str, Graph]:
    """The `graphs` entry of a model, whose output is as large as its input unless said."""
    frame = Tensor(name=FRAME, dtype="uint8", shape=(1, *size[::-1], 3))
    shapes = {PROBABILITIES: (1, classes, *(output_size or size)[::-1]), FRAME_LABELS: (1, labels)}
    outputs = (Tensor(name=name, dtype="float32", shape=s) for name, s in shapes.items() if s[1])
    return {SEGMENT_GRAPH: Graph(file=file, inputs=(frame,), outputs=tuple(outputs))}


def default_colour(index: int) -> str:
    if index < len(_PALETTE):
        return _PALETTE[index]
    hue = 0.15 + 0.65 * (index * 0.618034 % 1)
    channels = colorsys.hsv_to_rgb(hue, 0.45 + 0.25 * (index % 3), 1)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()

"""`bundle.json` of a model for 3D scans. It loads without SimpleITK."""

import hashlib
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from scopeline_models.runtime.manifest import (
    LONGEST_CAUTION,
    MOST_CLASSES,
    SEGMENT_GRAPH,
    FileName,
    Graph,
    TissueClass,
)
from scopeline_models.runtime.scan_task import ScanTask as ScanTask
from scopeline_models.stored import Record

SCAN_FORMAT_VERSION = 3  # Video bundles are still written as 2, which older releases open.
CT_ALONE, EARLY, LATE = "ct", "early", "late"
SCAN_GRAPHS = SEGMENT_GRAPH, CT_ALONE, EARLY, LATE
"""The names that training gives."""
Millimetres = Annotated[float, Field(ge=0.2, le=20)]


class Plane(StrEnum):
    """In the order of the patient axis that crosses the slices."""

    SAGITTAL = "sagittal"
    CORONAL = "coronal"
    AXIAL = "axial"


class ScanManifest(Record):
    """Each tensor is float32 `(1, channels, z, y, x)`, one window of the scan.

    An input is a channel that is made from the scan, or the output of an earlier graph. The last
    graph whose inputs can be had gives the result. A window one voxel deep makes the model
    slice-wise, and `planes` are then those that it has learnt, the commonest first.
    """

    format_version: int = Field(ge=SCAN_FORMAT_VERSION)
    kind: Literal["scan-segmentation"]
    task: ScanTask
    name: str = Field(min_length=1)
    architecture: str
    graphs: dict[str, Graph] = Field(min_length=1)
    classes: tuple[TissueClass, ...] = Field(min_length=1, max_length=MOST_CLASSES)
    organs: tuple[str, ...] = ()
    spacing_mm: tuple[Millimetres, Millimetres, Millimetres]
    planes: tuple[Plane, ...] = Field(default=(Plane.AXIAL,), min_length=1)
    trained_on: str
    caution: str = Field(default="", max_length=LONGEST_CAUTION)
    checksums: dict[FileName, str]

    @property
    def window(self) -> tuple[int, ...]:
        return next(iter(self.graphs.values())).inputs[0].shape[2:]

    @property
    def required_files(self) -> list[str]:
        return [graph.file for graph in self.graphs.values()]

    @property
    def checksum(self) -> str:
        """Of all the graphs together."""
        joined = "".join(self.checksums[file] for file in self.required_files)
        return hashlib.sha256(joined.encode()).hexdigest()

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        for graph in self.graphs.values():
            if graph.file not in self.checksums:
                raise ValueError(f"{graph.file} has no checksum")
            for tensor in (*graph.inputs, *graph.outputs):
                laid_out = len(tensor.shape) == 5 and tensor.shape[2:] == self.window
                if tensor.dtype != "float32" or not laid_out:
                    raise ValueError(f"{tensor.name} is not float32 of the window's shape")
            if graph.outputs[0].shape[1] != len(self.classes):
                raise ValueError(f"{graph.file} has not one output channel for each class")
        return self

"""From an export's labels and shapes to classes and pixels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Size
from scopeline_models.datasets.exports import Export, Listing
from scopeline_models.datasets.exports.labelme import TOOL as LABELME
from scopeline_models.datasets.exports.reading import MALFORMED
from scopeline_models.datasets.findings import Findings
from scopeline_models.datasets.names import counted, label_key, precedence
from scopeline_models.datasets.rules import Rules
from scopeline_models.datasets.shapes import Region
from scopeline_models.errors import ScopelineError

_ERASER = "background"


@dataclass(frozen=True, slots=True)
class Layer:
    """One export's regions on one picture. A region of class None cuts a hole in those before.

    `pointed_at` are the classes that are marked with a line or a point, and so not outlined.
    """

    export: Export
    size: Size | None
    regions: list[tuple[int | None, Region]]
    pointed_at: set[int]
    is_empty: bool

    @property
    def classes(self) -> set[int]:
        return {index for index, _ in self.regions if index is not None}

    @property
    def source(self) -> object:
        """LabelMe's files are one set of labels between them."""
        return LABELME if self.export.tool == LABELME else self.export


@dataclass(frozen=True, slots=True)
class Drawing:
    image: Path
    classes: int
    layers: list[Layer]

    def planes(self, size: Size) -> NDArray[np.uint8]:
        planes = np.zeros((self.classes, *size[::-1]), np.uint8)
        for layer in self.layers:
            if layer.size not in (None, size):
                raise ScopelineError(
                    f"{layer.export.path} was drawn on a picture of {layer.size[0]}×"
                    f"{layer.size[1]}, but {self.image} is {size[0]}×{size[1]}; use the pictures "
                    "that were labelled."
                )
            for index, region in layer.regions:
                try:
                    pixels = region.pixels(size)
                except (*MALFORMED, cv2.error) as error:
                    raise ScopelineError(
                        f"A mask for {self.image.name} in {layer.export.path} is damaged "
                        f"({error}); export it again."
                    ) from None
                for target in layer.classes if index is None else [index]:
                    planes[target][pixels] = 0 if index is None else 255
        return planes


def classes_in(exports: Sequence[Export], rules: Rules) -> tuple[str, ...]:
    """The labels that are drawn, in the tools' order but for tumour, which comes first."""
    shapes = (s for e in exports for listing in e.listings for s in listing.shapes or ())
    used = dict.fromkeys(shape.label for shape in shapes if shape.region)
    offered = [label for export in exports for label in export.labels if label in used]
    labels = (label for label in [*offered, *used] if label_key(label) not in ("", _ERASER))
    names: dict[str, str] = {}
    for name in filter(None, map(rules.class_name, labels)):
        names.setdefault(label_key(name), name)
    return tuple(sorted(names.values(), key=precedence))


class LayerReader:
    """Turns labels into class numbers, and counts what does not fit."""

    def __init__(self, classes: Sequence[str], rules: Rules, findings: Findings) -> None:
        self._classes, self._rules, self._findings = classes, rules, findings
        self._numbers = {label_key(name): index for index, name in enumerate(classes)}
        self._unknown: dict[str, tuple[str, Path]] = {}
        self._counts: Counter[str] = Counter()

    def offered(self, export: Export) -> set[int]:
        """Where the tool does not record its labels, those that the file uses, or else all."""
        used = {shape.label for listing in export.listings for shape in listing.shapes or ()}
        labels = export.labels or (set() if export.tool == LABELME else used - {""})
        if not labels:
            return set(self._numbers.values())
        keys = map(label_key, filter(None, map(self._rules.class_name, labels)))
        return {self._numbers[key] for key in keys if key in self._numbers}

    def looked_for_first(self, export: Export) -> set[int]:
        """What a video is clear of if nothing at all is drawn in it."""
        first = sorted(self.offered(export))[:1]
        ignored = min(map(precedence, self._rules.ignored), default=inf)
        return {index for index in first if precedence(self._classes[index]) <= ignored}

    def layer(self, export: Export, listing: Listing) -> Layer:
        regions: list[tuple[int | None, Region]] = []
        pointed_at = set()
        for shape in listing.shapes or ():
            if (name := self._rules.class_name(shape.label)) is None:
                continue
            key = label_key(name)
            if shape.region is None:
                self._counts["line"] += 1
                pointed_at |= {self._numbers[key]} if key in self._numbers else set()
            elif label_key(shape.label) == _ERASER and _ERASER not in self._numbers:
                regions.append((None, shape.region))
            elif key in self._numbers or (not key and self._is_unambiguous(export)):
                regions.append((self._numbers.get(key, 0), shape.region))
                self._counts["box"] += shape.is_box
            else:
                self._unknown.setdefault(key, (name, export.path))
        return Layer(export, listing.size, regions, pointed_at, is_empty=not listing.shapes)

    def report(self) -> None:
        for name, path in self._unknown.values():
            self._findings.faults.append(
                f"{path} uses the label '{name}', and the classes are {', '.join(self._classes)}; "
                f"pass --rename '{name}=CLASS' or --ignore '{name}'."
                if name
                else f"{path} has outlines with no label; give each its label and export again."
            )
        if boxes := self._counts["box"]:
            self._findings.remarks.append(f"Filled as drawn: {counted(boxes, 'box')}.")
        if lines := self._counts["line"]:
            self._findings.remarks.append(
                f"Left out for having no area: {counted(lines, 'shape')}."
            )

    def _is_unambiguous(self, export: Export) -> bool:
        return len(self._classes) == 1 and len(export.labels) <= 1 and not self._rules.ignored

"""Examples from labelling tools' exports. It keeps "no lesion here" apart from "not labelled"."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Size
from scopeline_models.datasets.choices import Unlisted
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.exports import Export, Listing
from scopeline_models.datasets.exports.labelme import TOOL as LABELME
from scopeline_models.datasets.exports.reading import MALFORMED
from scopeline_models.datasets.findings import Findings
from scopeline_models.datasets.names import counted, label_key, precedence
from scopeline_models.datasets.pool import Pool
from scopeline_models.datasets.rules import Rules
from scopeline_models.datasets.shapes import Region
from scopeline_models.errors import ScopelineError

_ERASER = "background"
# A folder's pictures of one video, or its stills.
Batch = tuple[Path, str | None]


@dataclass(frozen=True, slots=True)
class Layer:
    """One export's regions on one picture. A region of class None cuts a hole in those before."""

    export: Export
    size: Size | None
    regions: list[tuple[int | None, Region]]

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


def drawn_examples(
    pictures: Sequence[Example],
    exports: Sequence[Export],
    classes: Sequence[str],
    rules: Rules,
    findings: Findings,
) -> list[Example]:
    """`pictures`, each with what the exports say of it."""
    pool, reader = Pool(pictures), _LayerReader(classes, rules, findings)
    layers: dict[Path, list[Layer]] = defaultdict(list)
    passed_over: set[Path] = set()
    corrected = {export.path.parent for export in exports if not export.model_labelled}
    handed_out: dict[Path, set[int]] = {}
    for export in exports:
        for listing in export.listings:
            picture = pool.find(listing.names, export.path)
            if export.model_labelled:
                if picture and export.path.parent in corrected:
                    handed_out[picture.image] = reader.offered(export)
            elif listing.shapes is None:
                passed_over.update([picture.image] if picture else [])
            else:
                layer = reader.layer(export, listing)
                if picture:
                    layers[picture.image].append(layer)
                else:
                    findings.missing(listing.name, export.path, rules)
    reader.report()

    looked_for = _looked_for(pictures, layers, reader)
    examples = []
    for picture in pictures:
        own, sources = layers.get(picture.image, []), looked_for[_batch(picture)]
        stated = rules.labelled_in(picture.case, classes)
        in_batch = set().union(*sources.values())
        wanted = in_batch | handed_out.get(picture.image, set()) if stated is None else stated
        # The table may add a class that no export draws here; any that lists the picture covers it.
        covered = [sources[layer.source] | (wanted - in_batch) for layer in own]
        _check_one_opinion(picture, own, sources, classes, findings)
        known = wanted & set().union(*covered)
        # A case whose export was forgotten must not pass for lesion-free.
        begun = sources or picture.image in handed_out or rules.table.cell(picture.case, "unlisted")
        if wanted - known and begun and picture.image not in passed_over:
            if (unlisted := rules.unlisted_in(picture.case)) is Unlisted.CLEAR:
                known = wanted
            findings.undecided += [picture.image] * (unlisted is None)
        truth = Drawing(picture.image, len(classes), own) if own else None
        labelled = tuple(index in known for index in range(len(classes)))
        examples.append(replace(picture, truth=truth, labelled=labelled))
    return examples


def _batch(picture: Example) -> Batch:
    return picture.image.parent, picture.video


def _looked_for(
    pictures: Sequence[Example], layers: dict[Path, list[Layer]], reader: "_LayerReader"
) -> dict[Batch, dict[object, set[int]]]:
    """A class was looked for in a video if it is drawn somewhere in it.

    A video that is listed with nothing drawn is clear of the first class on offer.
    """
    drawn: dict[Batch, dict[object, set[int]]] = defaultdict(dict)
    first_offered: dict[object, set[int]] = {}
    for picture in pictures:
        for layer in layers.get(picture.image, ()):
            drawn[_batch(picture)].setdefault(layer.source, set()).update(layer.classes)
            if layer.source not in first_offered:
                first_offered[layer.source] = set(sorted(reader.offered(layer.export))[:1])
    for sources in drawn.values():
        taken = set().union(*sources.values())
        sources.update({s: first_offered[s] - taken for s, found in sources.items() if not found})
    return drawn


def _check_one_opinion(
    picture: Example,
    layers: list[Layer],
    sources: dict[object, set[int]],
    classes: Sequence[str],
    findings: Findings,
) -> None:
    for first, second in combinations(layers, 2):
        if shared := sources[first.source] & sources[second.source]:
            findings.faults.append(
                f"{first.export.path} and {second.export.path} both label "
                f"'{classes[min(shared)]}' in {picture.video or picture.image.parent}; keep one, "
                "or compare them with `scopeline evaluate --against`."
            )


class _LayerReader:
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

    def layer(self, export: Export, listing: Listing) -> Layer:
        regions: list[tuple[int | None, Region]] = []
        for shape in listing.shapes or ():
            if (name := self._rules.class_name(shape.label)) is None:
                continue
            key = label_key(name)
            if shape.region is None:
                self._counts["line"] += 1
            elif label_key(shape.label) == _ERASER and _ERASER not in self._numbers:
                regions.append((None, shape.region))
            elif key in self._numbers or (not key and self._is_unambiguous(export)):
                regions.append((self._numbers.get(key, 0), shape.region))
                self._counts["box"] += shape.is_box
            else:
                self._unknown.setdefault(key, (name, export.path))
        return Layer(export, listing.size, regions)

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

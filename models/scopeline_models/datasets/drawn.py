"""Examples from labelling tools' exports. It keeps "no lesion here" apart from "not labelled"."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path

from scopeline_models.datasets.choices import Unlisted
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.exports import Export
from scopeline_models.datasets.findings import Findings
from scopeline_models.datasets.layers import Drawing, Layer, LayerReader
from scopeline_models.datasets.names import counted, some_of
from scopeline_models.datasets.pool import Pool
from scopeline_models.datasets.rules import Rules

Batch = tuple[Path, str | None]
"""A folder's pictures of one video, or its stills."""


def drawn_examples(
    pictures: Sequence[Example],
    exports: Sequence[Export],
    classes: Sequence[str],
    rules: Rules,
    findings: Findings,
) -> list[Example]:
    """`pictures`, each with what the exports say of it."""
    drawn, pool = _Drawn(classes, rules, findings), Pool(pictures)
    corrected = {export.path.parent for export in exports if not export.model_labelled}
    for export in exports:
        if not export.model_labelled:
            drawn.add(export, pool)
        elif export.path.parent in corrected:
            drawn.add_handed_out(export, pool)
    return drawn.examples(pictures)


class _Drawn:
    def __init__(self, classes: Sequence[str], rules: Rules, findings: Findings) -> None:
        self._classes, self._rules, self._findings = classes, rules, findings
        self._reader = LayerReader(classes, rules, findings)
        self._layers: dict[Path, list[Layer]] = defaultdict(list)
        self._unfinished: set[Path] = set()
        self._handed_out: dict[Path, set[int]] = {}
        self._outlined_by_model: set[Path] = set()

    def add(self, export: Export, pool: Pool) -> None:
        for listing in export.listings:
            picture = pool.find(listing.names, export.path)
            if listing.shapes is None:
                self._unfinished.update([picture.image] if picture else [])
                continue
            layer = self._reader.layer(export, listing)
            if picture:
                self._layers[picture.image].append(layer)
            else:
                self._findings.missing(listing.name, export.path, self._rules)

    def add_handed_out(self, export: Export, pool: Pool) -> None:
        """A model's outlines say only which pictures and classes were up for correction."""
        offered = self._reader.offered(export)
        for listing in export.listings:
            if picture := pool.find(listing.names, export.path):
                self._handed_out[picture.image] = offered
                self._outlined_by_model.update([picture.image] if listing.shapes else [])

    def examples(self, pictures: Sequence[Example]) -> list[Example]:
        self._reader.report()
        looked_for, examples = self._looked_for(pictures), []
        for picture in pictures:
            layers = self._layers.get(picture.image, [])
            known = self._known(picture, layers, looked_for[_batch(picture)])
            truth = Drawing(picture.image, len(self._classes), layers) if layers else None
            labelled = tuple(index in known for index in range(len(self._classes)))
            examples.append(replace(picture, truth=truth, labelled=labelled))
        wiped = [
            example.image.name
            for example in examples
            if example.image in self._outlined_by_model
            and any(example.labelled)
            and not example.truth
        ]
        if wiped:
            self._findings.remarks.append(
                f"Outlined by the model, left out of the corrections and so taken as clear: "
                f"{counted(len(wiped), 'picture')} ({some_of(wiped)})."
            )
        return examples

    def _looked_for(self, pictures: Sequence[Example]) -> dict[Batch, dict[object, set[int]]]:
        """For each source of labels: a class was looked for in a video if it is drawn in it."""
        layers: dict[Batch, dict[object, list[Layer]]] = defaultdict(lambda: defaultdict(list))
        for picture in pictures:
            for layer in self._layers.get(picture.image, ()):
                layers[_batch(picture)][layer.source].append(layer)
        first_class = cache(self._reader.looked_for_first)
        looked_for: dict[Batch, dict[object, set[int]]] = defaultdict(dict)
        for batch, sources in layers.items():
            drawn = {
                s: set().union(*(layer.classes for layer in own)) for s, own in sources.items()
            }
            for source, own in sources.items():
                if all(layer.is_empty for layer in own):
                    drawn[source] = first_class(own[0].export).difference(*drawn.values())
            looked_for[batch] = drawn
        return looked_for

    def _known(
        self, picture: Example, layers: list[Layer], sources: dict[object, set[int]]
    ) -> set[int]:
        self._check_one_opinion(picture, layers, sources)
        in_batch = set().union(*sources.values())
        stated = self._rules.labelled_in(picture.case, self._classes)
        wanted = (in_batch if stated is None else stated) | self._handed_out.get(
            picture.image, set()
        )
        for index in set().union(*(layer.classes for layer in layers)) - wanted:
            self._findings.remarks.append(
                f"'{self._classes[index]}' is drawn in {picture.case}, but left out, since the "
                "case table does not list it as labelled."
            )
        # A class that is wanted but drawn nowhere here is covered by any listing of the picture.
        known = wanted & set().union(*(sources[one.source] | wanted - in_batch for one in layers))
        # A case whose export was forgotten must not pass for lesion-free.
        begun = sources or picture.image in self._handed_out
        begun = begun or bool(self._rules.table.cell(picture.case, "unlisted"))
        if wanted - known and begun and picture.image not in self._unfinished:
            unlisted = self._rules.unlisted_in(picture.case)
            known = wanted if unlisted is Unlisted.CLEAR else known
            self._findings.undecided += [picture.image] * (unlisted is None)
        return known.difference(*(layer.pointed_at - layer.classes for layer in layers))

    def _check_one_opinion(
        self, picture: Example, layers: list[Layer], sources: dict[object, set[int]]
    ) -> None:
        for first, second in combinations(layers, 2):
            if shared := sources[first.source] & sources[second.source]:
                self._findings.faults.append(
                    f"{first.export.path} and {second.export.path} both label "
                    f"'{self._classes[min(shared)]}' in {picture.video or picture.image.parent}; "
                    "keep one, or compare them with `scopeline evaluate --against`."
                )


def _batch(picture: Example) -> Batch:
    return picture.image.parent, picture.video

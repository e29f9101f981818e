"""One bundle, or several that run side by side as one model with all their classes."""

import hashlib
import os
from collections.abc import Sequence
from functools import partial
from time import perf_counter

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture
from scopeline_calibration.field import Field
from scopeline_calibration.light import Light
from scopeline_models.datasets.names import label_key, precedence
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.bundle import Bundle, load_bundle
from scopeline_models.runtime.engine import Answer, Engine
from scopeline_models.runtime.engines.names import PROVIDER_NAMES, EngineName
from scopeline_models.runtime.manifest import (
    MOST_CLASSES,
    ModelIdentity,
    TissueClass,
    default_colour,
)
from scopeline_models.runtime.prepare import prepare

Models = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def each_model(models: Models) -> list[str | os.PathLike[str]]:
    return [models] if isinstance(models, str | os.PathLike) else list(models)


def load_bundles(models: Models) -> list[Bundle]:
    if not (bundles := [load_bundle(model) for model in each_model(models)]):
        raise ScopelineError("No model is named; give a bundle's folder.")
    return bundles


def check_outlines(bundles: Sequence[Bundle], remedy: str = "choose another --model") -> None:
    if not any(bundle.manifest.classes for bundle in bundles):
        name = bundles[0].manifest.name
        raise ScopelineError(f"The model '{name}' has frame labels and no outlines; {remedy}.")


def joint_checksum(bundles: Sequence[Bundle]) -> str:
    checksums = sorted(bundle.manifest.checksum for bundle in bundles)
    joint = hashlib.sha256(" ".join(checksums).encode()).hexdigest()
    return joint if len(checksums) > 1 else checksums[0]


class Ensemble:
    """Across bundles, tumour comes first and ablated tissue last, in whatever order they come.

    `last_run` is when the networks last began and ended, on `time.perf_counter`.
    """

    def __init__(
        self, bundles: Sequence[Bundle], name: EngineName, *, threads: int, live: bool = False
    ) -> None:
        self.bundles = bundles
        self.renewed = partial(Ensemble, bundles, name, threads=threads, live=live)
        self.last_run = 0.0, 0.0
        classes = [tissue for bundle in bundles for tissue in bundle.manifest.classes]
        self._order = list(range(len(classes)))
        if len(bundles) > 1:
            self._order.sort(key=lambda index: precedence(classes[index].name))
            classes = _told_apart([classes[index] for index in self._order])
        self.classes = tuple(classes)
        self.frame_labels = tuple(label for b in bundles for label in b.manifest.frame_labels)
        if len(bundles) > 1:
            _check_distinct("name", [label.name for label in self.frame_labels])
        self.modality = bundles[0].manifest.modality
        if any(bundle.manifest.modality is not self.modality for bundle in bundles):
            raise ScopelineError("One model is for a scope and one for ultrasound; run either.")
        sizes = (b.manifest.outputs[0].shape[:1:-1] for b in bundles if b.manifest.classes)
        width, height = max(sizes, default=(1, 1))
        self.size = width, height
        self._engines = [Engine(bundle, name, threads=threads, live=live) for bundle in bundles]

    @property
    def provider(self) -> str:
        return self._slowest.provider

    @property
    def precision(self) -> str:
        return " + ".join(dict.fromkeys(engine.precision for engine in self._engines))

    @property
    def building(self) -> bool:
        return any(engine.building for engine in self._engines)

    def ready(self) -> bool:
        return all([engine.ready() for engine in self._engines])  # noqa: C419  Ask each.

    @property
    def passed_over(self) -> dict[str, str]:
        return self._slowest.passed_over

    def identity(self, classes: tuple[TissueClass, ...]) -> ModelIdentity:
        manifests = [bundle.manifest for bundle in self.bundles]
        return ModelIdentity(
            name=" + ".join(manifest.name for manifest in manifests),
            checksum=joint_checksum(self.bundles),
            provider=self.provider,
            trained_on="; ".join(dict.fromkeys(manifest.trained_on for manifest in manifests)),
            caution=" ".join(dict.fromkeys(m.caution for m in manifests if m.caution)),
            classes=classes,
            frame_labels=self.frame_labels,
        )

    def prepare(
        self, picture: Picture, field: Field, pitch: float | None = None, light: Light | None = None
    ) -> list[Picture]:
        """Each network's view of the field. Any thread may call."""
        sizes = [bundle.manifest.input_size for bundle in self.bundles]
        frames = {size: prepare(picture, field, size, pitch, light) for size in set(sizes)}
        return [frames[size] for size in sizes]

    def run(self, frames: Sequence[Picture]) -> Answer:
        """Its planes span the field's box."""
        began = perf_counter()
        outputs = [engine.run(frame) for engine, frame in zip(self._engines, frames, strict=True)]
        self.last_run = began, perf_counter()
        if len(outputs) == 1:
            return outputs[0]
        planes = [plane for output in outputs for plane in output.planes]
        resized = np.array([cv2.resize(planes[n], self.size) for n in self._order], np.float32)
        labels = np.concatenate([output.labels for output in outputs])
        return Answer(resized.reshape(-1, *self.size[::-1]), labels)

    def cancel(self) -> None:
        """Any thread may call."""
        for engine in self._engines:
            engine.cancel()

    @property
    def _slowest(self) -> Engine:
        return max(self._engines, key=lambda engine: list(PROVIDER_NAMES).index(engine.provider))


def _check_distinct(verb: str, names: list[str]) -> None:
    keys = list(map(label_key, names))
    if twice := [name for name in names if keys.count(label_key(name)) > 1]:
        raise ScopelineError(
            f"Two of the models {verb} '{twice[0]}'; run one of them, or compare them with "
            "`scopeline evaluate`."
        )


def _told_apart(classes: list[TissueClass]) -> list[TissueClass]:
    _check_distinct("outline", [tissue.name for tissue in classes])
    if len(classes) > MOST_CLASSES:
        raise ScopelineError(f"The models have over {MOST_CLASSES} classes in all; run fewer.")
    if len({tissue.colour.lower() for tissue in classes}) == len(classes):
        return classes
    return [c.model_copy(update={"colour": default_colour(n)}) for n, c in enumerate(classes)]

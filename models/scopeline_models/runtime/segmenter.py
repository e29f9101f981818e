"""The one path from a frame to its segmentation, live or offline."""

from copy import copy
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from scopeline_calibration.arrays import Picture, Size
from scopeline_calibration.fibres import FibreWatch, fibre_pitch
from scopeline_calibration.view import Observation, Observer, Sight, observe_still
from scopeline_calibration.view.sector import SectorObserver, observe_sector
from scopeline_models.errors import ScopelineError
from scopeline_models.parallel import spare_cores
from scopeline_models.runtime.bundle import STARTER
from scopeline_models.runtime.captions import SteadyCaptions
from scopeline_models.runtime.engines.names import EngineName
from scopeline_models.runtime.ensemble import Ensemble, Models, load_bundles
from scopeline_models.runtime.manifest import ModelIdentity
from scopeline_models.runtime.memory import Memory
from scopeline_models.runtime.modality import Modality
from scopeline_models.runtime.motion import Scene
from scopeline_models.runtime.profile import ProfileOrPath, as_profile
from scopeline_models.runtime.segmentation import Segmentation


@dataclass(frozen=True)
class Prepared:
    """There are no `frames` for the networks unless the view is clear."""

    frame_size: Size
    seen: Observation
    pitch: float | None
    frames: list[Picture]
    misfit: str
    scene: Scene | None = None


class Segmenter:
    """Segments BGR or BGRA pictures with one or more models, from one thread at a time.

    Without `memory`, each frame of a video is outlined as if no other had come before it. With
    `live`, a GPU engine is built in the background; see `Engine`. A scope `profile` corrects the
    model's input on the frames that it fits. An ultrasound model sees the sector in place of a
    scope's field.
    """

    def __init__(
        self,
        model: Models = STARTER,
        *,
        threshold: float | None = None,
        threads: int | None = None,
        memory: bool = True,
        engine: str = EngineName.AUTO,
        live: bool = False,
        profile: ProfileOrPath = None,
    ) -> None:
        if engine not in set(EngineName):
            raise ScopelineError(f"No engine is called {engine!r}; use {', '.join(EngineName)}.")
        if threshold is not None and not 0 < threshold < 1:
            raise ScopelineError(f"A threshold must lie between 0 and 1, not {threshold}.")
        self.profile = as_profile(profile)
        self.threads = threads or spare_cores(kept=1)
        self.engine = Ensemble(
            load_bundles(model), EngineName(engine), threads=self.threads, live=live
        )
        self.classes = tuple(c.at(threshold) if threshold else c for c in self.engine.classes)
        self.modality = self.engine.modality
        self._remembers, self._is_scope = memory, self.modality is Modality.SCOPE
        self.restart()

    @property
    def provider(self) -> str:
        return self.engine.provider

    @property
    def identity(self) -> ModelIdentity:
        return self.engine.identity(self.classes)

    def still(self, picture: Picture) -> Segmentation:
        """Segment a picture that has nothing to do with the ones before it."""
        seen = (observe_still if self._is_scope else observe_sector)(_checked(picture))
        pitch = fibre_pitch(picture, seen.field) if seen.field and self._is_scope else None
        return self.infer(self._prepared(picture, seen, pitch))

    def frame(self, picture: Picture, time: float) -> Segmentation:
        """Segment the next frame of a video, `time` seconds in."""
        return self.steady(self.infer(self.prepare(picture, time)), time)

    def prepare(self, picture: Picture, time: float) -> Prepared:
        """The first of `frame`'s three steps. Each may have a thread, and takes frames in order."""
        seen = self._observer.update(_checked(picture), time)
        field = seen.field if self._is_scope else None
        pitch = self._fibres.update(picture, field, time) if field else None
        prepared = self._prepared(picture, seen, pitch)
        if seen.field and prepared.frames:
            return replace(prepared, scene=Scene(picture, seen.field, prepared.pitch))
        return prepared

    def infer(self, prepared: Prepared) -> Segmentation:
        """On the CPU, several threads may call at once."""
        seen, labels = prepared.seen, self.engine.frame_labels
        if seen.field and prepared.frames:
            probabilities, chances = self.engine.run(prepared.frames)
            probabilities *= seen.field.coverage(self.engine.size)
        else:
            probabilities = np.zeros((len(self.classes), *self.engine.size[::-1]), np.float32)
            chances = np.zeros(len(labels), np.float32)
        scored = list(zip(labels, chances.tolist(), strict=True))
        return Segmentation(
            prepared.frame_size,
            seen.field,
            probabilities,
            self.classes,
            seen.sight,
            seen.frozen,
            fibre_pitch=prepared.pitch,
            scene=prepared.scene,
            misfit=prepared.misfit,
            frame_labels={label.name: chance for label, chance in scored},
            captions=tuple(label.name for label, chance in scored if chance > label.threshold),
        )

    def steady(self, own: Segmentation, time: float) -> Segmentation:
        if self._remembers and (names := own.frame_labels):
            shown = self._captions.update([name in own.captions for name in names], time)
            own = replace(own, captions=tuple(compress(names, shown)) if own.scene else ())
        if own.field is None or own.scene is None:
            self._memory = Memory()
            return own
        if not (self._remembers and self.classes):
            return own
        steadied, held = self._memory.update(own.probabilities, self.classes, own.scene, time)
        steadied = np.minimum(steadied, own.field.coverage(self.engine.size))
        return replace(own, probabilities=steadied, held=held, unsteadied=own.probabilities)

    def look_early(self, picture: Picture, time: float) -> None:
        """With the last frame, while waiting for the next: spares a later one some work."""
        self._observer.look_early(picture, time)

    def forget_outlines(self) -> None:
        """The next frame's outline and captions will owe nothing to earlier ones."""
        self._memory = Memory()
        self._captions: SteadyCaptions = SteadyCaptions()

    def restart(self) -> None:
        """Forget earlier frames, before another video."""
        self._observer = Observer() if self._is_scope else SectorObserver()
        self._fibres = FibreWatch()
        self.forget_outlines()

    def renewed(self) -> Self:
        """The same model on an engine of its own, for another thread. Any thread may call."""
        twin = copy(self)
        twin.engine = self.engine.renewed()
        twin.restart()
        return twin

    def _prepared(self, picture: Picture, seen: Observation, pitch: float | None) -> Prepared:
        clear = seen.field if seen.sight is Sight.CLEAR else None
        size, profile = (picture.shape[1], picture.shape[0]), self.profile
        misfit = profile.misfit(size, clear) if profile else ""
        pitch, light = profile.applied(clear, pitch) if profile and clear else (pitch, None)
        frames = self.engine.prepare(picture, clear, pitch, light) if clear else []
        return Prepared(size, seen, pitch, frames, misfit)


def _checked(picture: object) -> Picture:
    if not isinstance(picture, np.ndarray):
        raise ScopelineError(f"A picture must be a NumPy array, not {type(picture).__name__}.")
    if picture.dtype != np.uint8 or picture.shape[2:] not in ((3,), (4,)) or not picture.size:
        raise ScopelineError(
            f"A picture must be uint8 of shape (height, width, 3) in BGR order, not "
            f"{picture.dtype} of shape {picture.shape}."
        )
    return picture

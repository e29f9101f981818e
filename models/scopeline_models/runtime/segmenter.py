"""The one path from a frame to its segmentation, live or offline."""

from copy import copy
from functools import lru_cache
from typing import Self

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture, Plane, Size
from scopeline_calibration.field import Field
from scopeline_calibration.view import Observation, Observer, Sight, observe_still
from scopeline_models.errors import ScopelineError
from scopeline_models.parallel import spare_cores
from scopeline_models.runtime.bundle import STARTER
from scopeline_models.runtime.ensemble import Ensemble, Models, load_bundles
from scopeline_models.runtime.manifest import ModelIdentity
from scopeline_models.runtime.segmentation import Segmentation


class Segmenter:
    """Segments BGR or BGRA pictures with one or more models, from one thread at a time."""

    def __init__(
        self,
        model: Models = STARTER,
        *,
        threshold: float | None = None,
        threads: int | None = None,
    ) -> None:
        if threshold is not None and not 0 < threshold < 1:
            raise ScopelineError(f"A threshold must lie between 0 and 1, not {threshold}.")
        self.threads = threads or spare_cores(kept=1)
        self.engine = Ensemble(load_bundles(model), threads=self.threads)
        self.classes = tuple(c.at(threshold) if threshold else c for c in self.engine.classes)
        self._observer = Observer()

    @property
    def provider(self) -> str:
        return self.engine.provider

    @property
    def identity(self) -> ModelIdentity:
        return self.engine.identity(self.classes)

    def still(self, picture: Picture) -> Segmentation:
        """Segment a picture that has nothing to do with the ones before it."""
        return self._segment(picture, observe_still(_checked(picture)))

    def frame(self, picture: Picture, time: float) -> Segmentation:
        """Segment the next frame of a video, `time` seconds in."""
        return self._segment(picture, self._observer.update(_checked(picture), time))

    def restart(self) -> None:
        """Forget earlier frames, before another video."""
        self._observer = Observer()

    def renewed(self) -> Self:
        """The same model on an engine of its own, for another thread. Any thread may call."""
        twin = copy(self)
        twin.engine = Ensemble(self.engine.bundles, threads=self.threads)
        twin.restart()
        return twin

    def _segment(self, picture: Picture, seen: Observation) -> Segmentation:
        if seen.field is None or seen.sight is not Sight.CLEAR:
            probabilities = np.zeros((len(self.classes), *self.engine.size[::-1]), np.float32)
        else:
            probabilities = self.engine.run(picture, seen.field)
            probabilities *= _coverage(seen.field, self.engine.size)
        size = picture.shape[1], picture.shape[0]
        return Segmentation(size, seen.field, probabilities, self.classes, seen.sight, seen.frozen)


@lru_cache(maxsize=2)
def _coverage(field: Field, size: Size) -> Plane:
    # Soft-edged, so that an outline along the rim is a curve and not a staircase.
    fine = field.draw(field.box, (2 * size[0], 2 * size[1]))
    return cv2.resize(fine, size, interpolation=cv2.INTER_AREA) * np.float32(1 / 255)


def _checked(picture: object) -> Picture:
    if not isinstance(picture, np.ndarray):
        raise ScopelineError(f"A picture must be a NumPy array, not {type(picture).__name__}.")
    if picture.dtype != np.uint8 or picture.shape[2:] not in ((3,), (4,)) or not picture.size:
        raise ScopelineError(
            f"A picture must be uint8 of shape (height, width, 3) in BGR order, not "
            f"{picture.dtype} of shape {picture.shape}."
        )
    return picture

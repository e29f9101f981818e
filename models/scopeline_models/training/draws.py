"""The stream of examples that the network learns from."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from torch.utils.data import Dataset, Sampler

from scopeline_calibration.arrays import Picture, Plane
from scopeline_models.runtime.modality import Modality
from scopeline_models.training.augment import augment, augment_upright, transplant
from scopeline_models.training.conditions import in_conditions
from scopeline_models.training.crops import Crops, Planes
from scopeline_models.training.recipe import Recipe
from scopeline_models.training.syllabus import Syllabus

Drawn = tuple[Picture, Planes, NDArray[np.bool_]]
"""A picture, its truth, and the classes that the truth speaks for."""
_TRANSPLANT_SHARE = 0.22
# So that the model also works on the files of a set that is stored with red and blue swapped.
_AS_STORED_SHARE = 0.25
_MOST_DEGREES = {Modality.SCOPE: 90, Modality.ULTRASOUND: 30}


class AsTheyAre(Dataset[Drawn]):
    def __init__(self, crops: Crops) -> None:
        self._crops, self._labelled = crops, crops.labelled

    def __len__(self) -> int:
        return len(self._crops)

    def __getitem__(self, index: int) -> Drawn:
        return *self._crops.read(index), self._labelled[index]


class Shuffled(Dataset[Drawn]):
    """Every picture once, and then all of them again in another order."""

    def __init__(self, crops: Crops, seed: int) -> None:
        self._pictures, self._seed = AsTheyAre(crops), seed

    def __getitem__(self, draw: int) -> Drawn:
        passes, place = divmod(draw, len(self._pictures))
        return self._pictures[_order(self._seed, passes, len(self._pictures))[place]]


class Draws(Dataset[Drawn]):
    """Draw `n` depends on `n` and the seed alone, so a resumed run sees what it would have seen."""

    def __init__(self, crops: Crops, recipe: Recipe, syllabus: Syllabus, side: int) -> None:
        self._pictures, self._seed, self._side = AsTheyAre(crops), recipe.seed, side
        self._modality, self._sided = syllabus.modality, syllabus.sided
        self._upright = self._sided or self._modality is Modality.ULTRASOUND
        self._swapped = crops.examples[0].swapped
        has_lesion, weights = crops.present.any(1), crops.weights
        # A lesion a tenth of the usual size is drawn 2.5 times as often.
        sizes = np.clip(crops.areas / np.median(crops.areas[has_lesion]), 0.1, 3)
        self._lesions = np.cumsum(weights * has_lesion * sizes**-0.4)
        self._lesion_free = np.cumsum(weights * ~has_lesion)
        natural_share = self._lesion_free[-1] / weights.sum()
        # A handful of lesion-free frames must not fill a fifth of every batch.
        self._free_share = min(max(recipe.lesion_free_share, natural_share), 4 * natural_share, 0.5)

    def __getitem__(self, draw: int) -> Drawn:
        rng = np.random.default_rng([self._seed, draw])
        if rng.random() < self._free_share:
            picture, planes, labelled = self._pick(self._lesion_free, rng)
            if rng.random() < _TRANSPLANT_SHARE and not self._upright:
                donor, donor_planes, donor_labelled = self._pick(self._lesions, rng)
                picture, planes = transplant(picture, donor, donor_planes, rng)
                labelled = labelled & donor_labelled
        else:
            picture, planes, labelled = self._pick(self._lesions, rng)
        if self._upright:
            degrees, mirror = _MOST_DEGREES[self._modality], not self._sided
            picture, planes = augment_upright(
                picture, planes, self._side, rng, degrees=degrees, mirror=mirror
            )
        else:
            picture, planes = augment(picture, planes, self._side, rng)
        if self._modality is Modality.SCOPE:
            picture, planes = in_conditions(picture, planes, rng)
        if self._swapped and rng.random() < _AS_STORED_SHARE:
            picture = picture[..., ::-1].copy()
        return picture, planes, labelled

    def _pick(self, cumulative: Plane, rng: np.random.Generator) -> Drawn:
        return self._pictures[int(cumulative.searchsorted(rng.uniform(0, cumulative[-1]), "right"))]


class DrawNumbers(Sampler[int]):
    """Counts on from one epoch to the next. Of several processes, each takes every nth."""

    def __init__(self, per_epoch: int, rank: int, processes: int) -> None:
        self._per_epoch, self._rank, self._processes = per_epoch, rank, processes
        self._first = 0

    def set_epoch(self, epoch: int) -> None:
        self._first = epoch * self._per_epoch

    def __iter__(self) -> Iterator[int]:
        return iter(range(self._first + self._rank, self._first + self._per_epoch, self._processes))

    def __len__(self) -> int:
        return self._per_epoch // self._processes


@lru_cache(maxsize=2)
def _order(seed: int, passes: int, pictures: int) -> list[int]:
    return np.random.default_rng([seed, passes]).permutation(pictures).tolist()

"""Faults of MRI, simulated on arrays whose last two axes are a slice's."""

from functools import reduce

import numpy as np

from scopeline_models.volumes.grids import Voxels


def wrap_around(mri: Voxels, axis: int, field: slice) -> Voxels:
    """As if only `field` had been encoded along `axis`: what lies beyond folds in opposite."""
    lines = np.moveaxis(mri, axis, 0)
    folded = np.zeros_like(lines)
    width = field.stop - field.start
    for start in range(field.start % width - width, len(lines), width):
        first, part = max(-start, 0), lines[max(start, 0) : max(start + width, 0)]
        folded[field][first : first + len(part)] += part
    return np.moveaxis(folded, 0, axis)


def narrow_field(mri: Voxels, kept: np.ndarray, axis: int, rng: np.random.Generator) -> slice:
    """55 to 95% of the body's extent along `axis`, widened to hold what is marked in `kept`."""

    def extent(marked: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.moveaxis(marked, axis, 0).reshape(marked.shape[axis], -1).any(1))

    body, needed = extent(mri >= min(1.5 * mri.mean(), mri.max())), extent(kept)
    length = body[-1] + 1 - body[0]
    width = max(round(length * rng.uniform(0.55, 0.95)), 1)
    start = body[0] + round(rng.random() * (length - width))
    return slice(needed.min(initial=start), needed.max(initial=start + width - 1) + 1)


def bias_field(shape: tuple[int, ...], rng: np.random.Generator) -> Voxels:
    """A coil's uneven gain over a slice: the exponential of a random quadratic."""
    y, x = np.ix_(*(np.linspace(-1, 1, side, dtype=np.float32) for side in shape[-2:]))
    terms = x, y, x * y, x * x - 1 / 3, y * y - 1 / 3
    return np.exp(reduce(np.add, (float(rng.normal(0, 0.2)) * term for term in terms)))

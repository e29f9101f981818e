"""Runs a model of fixed size over a scan of any size."""

from collections.abc import Callable, Mapping
from functools import reduce
from itertools import product
from math import ceil

import numpy as np

from scopeline_models.parallel import in_parallel
from scopeline_models.progress import Progress
from scopeline_models.volumes.grids import Voxels

Named = Mapping[str, Voxels]
_STRIDE = 2 / 3  # Of a window, at most.


def slide(
    run: Callable[[Named], Named], channels: Named, window: tuple[int, ...], progress: Progress
) -> dict[str, Voxels]:
    """`run` maps windows `(z, y, x)` to `(classes, z, y, x)`; what it leaves out counts as 0.

    Overlaps are averaged, each window weighing most at its middle.
    """
    shape = next(iter(channels.values())).shape
    lacking = np.maximum(np.subtract(window, shape), 0)
    margins = [(short // 2, short - short // 2) for short in lacking]
    padded = {name: np.pad(voxels, margins, "edge") for name, voxels in channels.items()}
    size = tuple(shape + lacking)
    boxes = list(product(*map(_spans, size, window)))
    weight = reduce(np.multiply.outer, (np.hanning(side + 2)[1:-1] + 0.01 for side in window))
    weight = weight.astype(np.float32)
    weights, sums = np.zeros(size, np.float32), dict[str, Voxels]()
    answers = in_parallel(lambda box: run({name: v[box] for name, v in padded.items()}), boxes)
    for done, (box, answer) in enumerate(zip(boxes, answers, strict=True), start=1):
        weights[box] += weight
        for name, found in answer.items():
            if name not in sums:
                sums[name] = np.zeros((len(found), *size), np.float32)
            sums[name][:, *box] += found * weight
        progress("Outlining", done, len(boxes))
    own = [slice(before, before + side) for (before, _), side in zip(margins, shape, strict=True)]
    return {name: (total / weights)[:, *own] for name, total in sums.items()}


def _spans(size: int, window: int) -> list[slice]:
    count = ceil((size - window) / max(_STRIDE * window, 1)) + 1
    starts = np.linspace(0, size - window, count).round().astype(int)
    return [slice(start, start + window) for start in starts]

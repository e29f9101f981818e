"""How long models take on the same pictures, timed in turns while nothing else runs."""

from collections.abc import Sequence
from statistics import median
from time import perf_counter

from scopeline_calibration.arrays import Picture
from scopeline_models.evaluation.results import Speed
from scopeline_models.runtime.segmenter import Segmenter

_FEWEST_TURNS, _MOST_TURNS, _ENOUGH_S = 3, 30, 3.0


def speeds(segmenters: Sequence[Segmenter], pictures: Sequence[Picture]) -> list[Speed | None]:
    """None for a model that looks at none of the pictures."""
    timings: list[list[tuple[float, float]]] = [[] for _ in segmenters]
    began = perf_counter()
    for turn in range(_MOST_TURNS):
        picture = pictures[turn % len(pictures)]
        for segmenter, taken in zip(segmenters, timings, strict=True):
            start = perf_counter()
            segmentation = segmenter.still(picture)
            _ = segmentation.outlines
            middle = perf_counter()
            if segmentation.field and segmentation.looked:
                segmenter.engine.run(segmenter.engine.prepare(picture, segmentation.field))
                taken.append((perf_counter() - middle, middle - start))
        if min(map(len, timings)) >= _FEWEST_TURNS and perf_counter() - began > _ENOUGH_S:
            break
    return [
        Speed(
            model_ms=1000 * median(model for model, _ in taken),
            frame_ms=1000 * median(whole for _, whole in taken),
            threads=segmenter.threads,
            input_size=segmenter.engine.bundles[0].manifest.input_size,
        )
        if taken
        else None
        for segmenter, taken in zip(segmenters, timings, strict=True)
    ]

"""Dice with a mask on every third frame, held still and carried, beside a mask on every frame.

python scripts/carry_figures.py FOLDER VIDEO=FPS... [--model BUNDLE] [--no-memory]

FOLDER has images/ and masks/, with a subfolder for each video. A mask that is 200 ms old or more
may not be shown, so frames that would have one are left out of all three figures.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scopeline import Segmenter
from scopeline_calibration.arrays import Picture, Plane
from scopeline_models.datasets.images import IMAGE_SUFFIXES, files_below, read_image
from scopeline_models.datasets.masks import read_labels
from scopeline_models.evaluation.metrics import dice
from scopeline_models.runtime.held import OLDEST_OUTLINE_S
from scopeline_models.runtime.motion import Move

EVERY = 3


def scores(
    segmenter: Segmenter, frames: list[tuple[Picture, Plane]], fps: float
) -> Iterator[list[float]]:
    segmenter.restart()
    move: Move | None
    fresh = [segmenter.frame(picture, n / fps) for n, (picture, _) in enumerate(frames)]
    # Each frame takes its turn at being the one with a mask.
    for first in range(EVERY):
        segmenter.restart()
        for n, (picture, truth) in enumerate(frames[first:], start=first):
            if (age := (n - first) % EVERY / fps) == 0:
                mask, move = segmenter.frame(picture, n / fps), Move()
            else:
                move = mask.move_to(picture, move)
            if truth.any() and age < OLDEST_OUTLINE_S:
                still, carried = mask.carried(Move(), age), move and mask.carried(move, age)
                shown = (
                    dice(s.labels > 0, truth) if s else 0.0 for s in (fresh[n], still, carried)
                )
                yield list(shown)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("videos", nargs="+")
    parser.add_argument("--model", default="starter")
    parser.add_argument("--no-memory", action="store_true")
    arguments = parser.parse_args()
    segmenter, rows = Segmenter(arguments.model, memory=not arguments.no_memory), {}
    for name, _, fps in (video.partition("=") for video in arguments.videos):
        images, masks = (
            files_below(arguments.folder / kind / name, IMAGE_SUFFIXES)
            for kind in ("images", "masks")
        )
        frames = [
            (read_image(i), read_labels(m, 1) > 0) for i, m in zip(images, masks, strict=True)
        ]
        rows[name] = list(scores(segmenter, frames, float(fps)))
    for name, table in (*rows.items(), ("all", [row for own in rows.values() for row in own])):
        fresh, still, carried = np.mean(table, 0)
        print(
            f"{name}: every frame {fresh:.3f}, held still {still:.3f}, carried {carried:.3f}; "
            f"{(carried - still) / (fresh - still):.0%} of the loss won back"
        )


if __name__ == "__main__":
    main()

"""Labelled pictures put back in the order and at the times of their videos."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from scopeline_models.datasets.case_table import case_key
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.images import natural_order
from scopeline_models.datasets.labelled import LabelledSet
from scopeline_models.datasets.names import some_of, time_in
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.memory import LONGEST_GAP_S


@dataclass(frozen=True)
class Rates:
    """Frames a second: `usual`, except for the videos that are named."""

    usual: float
    of_video: Mapping[str, float] = field(default_factory=dict)


class Moment(NamedTuple):
    """Pictures of one `stretch` follow each other closely enough for a model to remember."""

    stretch: int
    time: float


def moments(chosen: Sequence[Example], labels: LabelledSet, rates: Rates) -> dict[Path, Moment]:
    """For the `chosen` pictures, in the order in which to play them.

    A picture that `frames` wrote has its time in its name. Others have a frame's number at the
    end of it, or else are consecutive.
    """
    videos: dict[tuple[str, Path | None], list[Path]] = defaultdict(list)
    for example in (*labels.examples, *labels.unlabelled):
        folder = example.image.parent if time_in(example.image.stem) is None else None
        videos[case_key(example.video or ""), folder].append(example.image)
    own = {case_key(name): rate for name, rate in rates.of_video.items()}
    known = sorted({name for name, _ in videos if name})
    if unknown := [name for name in rates.of_video if case_key(name) not in known]:
        raise ScopelineError(
            f"--fps names the video {unknown[0]}, but the labels have {some_of(known) or 'none'}."
        )

    wanted, found, stretch = {example.image for example in chosen}, {}, 0
    for (name, _), images in videos.items():
        rate, last = own.get(name, rates.usual), None
        timed = zip(_times(images := sorted(images, key=natural_order), rate), images, strict=True)
        for time, image in sorted(pair for pair in timed if pair[1] in wanted):
            stretch += last is None or time - last > LONGEST_GAP_S
            found[image], last = Moment(stretch, time), time
    if len(found) == stretch:
        raise ScopelineError(
            f"No two pictures of a video are within {LONGEST_GAP_S} s of each other; raise --fps, "
            "or leave out --sequence."
        )
    return found


def _times(images: Sequence[Path], rate: float) -> list[float]:
    named = [time for image in images if (time := time_in(image.stem)) is not None]
    numbers = [int(m[0]) for image in images if (m := re.search(r"\d{1,9}$", image.stem))]
    numbered = len(numbers) == len(images) and numbers == sorted(set(numbers))
    return named or [number / rate for number in (numbers if numbered else range(len(images)))]

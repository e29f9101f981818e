"""`frames`: from videos to a folder of pictures for each case, ready to be labelled."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import cv2

from scopeline.cases.case import Case
from scopeline.workflows.ahead import ahead
from scopeline.workflows.inputs import Video, gather
from scopeline.workflows.review import Opening, open_cases
from scopeline.workflows.sampling import Sampling, Times, sampled
from scopeline_calibration.arrays import Picture
from scopeline_models.datasets.case_table import case_key
from scopeline_models.datasets.names import case_in, frame_name
from scopeline_models.errors import ScopelineError
from scopeline_models.overwriting import check_is_no_file
from scopeline_models.progress import Progress

# Full colour resolution, since the border of a lesion is often a matter of colour alone.
_JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 95),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)
_LONGEST_ID = 80


@dataclass
class Extraction:
    """`failure` says why the case could not be finished."""

    case: str
    files: list[Path] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    failure: str = ""


def recordings(paths: Sequence[Path], case_id: str | None = None) -> dict[str, list[Path]]:
    """Each case's id, with its files. With `case_id`, they are the parts of one recording."""
    videos = [item.path for item in gather(paths) if isinstance(item, Video)]
    if case_id is not None:
        return {_as_id(case_id): videos} if videos else {}
    places = [(path if path.is_dir() else path.with_suffix("")).absolute() for path in videos]
    # Recorders give every case the same file name; their folders then tell them apart.
    depths = [1] * len(videos)
    while True:
        ids = [
            _as_id("_".join(p.parts[1:][-depth:])) for p, depth in zip(places, depths, strict=True)
        ]
        uses = Counter(map(case_key, ids))
        if not (clashing := [n for n, name in enumerate(ids) if uses[case_key(name)] > 1]):
            return {name: [video] for name, video in zip(ids, videos, strict=True)}
        if all(depths[n] >= len(places[n].parts) for n in clashing):
            first, second = (videos[n] for n in clashing[:2])
            raise ScopelineError(f"{first} and {second} would get one case id; rename one.")
        for number in clashing:
            depths[number] += 1


def extract(
    cases: dict[str, list[Path]],
    out: Path,
    sampling: Sampling,
    *,
    suffix: str = ".jpg",
    force: bool = False,
    progress: Progress,
) -> Iterator[Extraction]:
    """A bad video does not stop the rest."""
    check_is_no_file(out)
    taken = {case_key(path.name): path for path in out.glob("*") if any(path.glob("*"))}
    if not force and (clash := next((taken[k] for k in map(case_key, cases) if k in taken), None)):
        raise ScopelineError(f"{clash} exists; give this video another --case, or pass --force.")
    opened: dict[str, tuple[Case, Times]] = {}
    for name, videos in cases.items():
        try:
            (case,) = open_cases(videos, Opening(join=True))
            with case.video() as video:
                opened[name] = case, sampling.times(video)
        except ScopelineError as error:
            yield Extraction(name, failure=str(error))
    quotas, done = sampling.quotas([len(times) for _, times in opened.values()]), 0
    for (name, (case, times)), quota in zip(opened.items(), quotas, strict=True):
        result = Extraction(name)
        try:
            with closing(ahead(sampled(case, times, quota, sampling, result.skipped))) as crops:
                for time, crop in crops:
                    result.files.append(out / name / f"{frame_name(name, time)}{suffix}")
                    write_picture(result.files[-1], crop)
                    progress("Taking frames", done + len(result.files), sum(quotas))
        except ScopelineError as error:
            result.failure = str(error)
        if not len(times):
            result.failure = f"{cases[name][0]} ends before every --range begins; check the times."
        done += quota
        yield result


def write_picture(path: Path, picture: Picture) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    is_jpeg = path.suffix.lower() in (".jpg", ".jpeg")
    path.write_bytes(cv2.imencode(path.suffix, picture, _JPEG if is_jpeg else ())[1].tobytes())


def _as_id(name: str) -> str:
    """Safe as a file's name on any system, and in any labelling tool."""
    composed = unicodedata.normalize("NFC", name)
    safe = re.sub(r"[^\w.-]+", "_", composed)[-_LONGEST_ID:].strip("._") or "case"
    # An id that begins like a labelling tool's prefix would lose its beginning.
    return safe if case_in(frame_name(safe, 0)) == safe else safe.replace("-", "_", 1)

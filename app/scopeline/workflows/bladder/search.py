"""From the files of one scan to the two sections that are measured."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice, repeat, zip_longest
from pathlib import Path

from scopeline.studies.bladder.diameters import ScanPlane
from scopeline.studies.bladder.section import Section
from scopeline.video.scan_file import ScanFile
from scopeline.workflows.bladder.finders import ONE_CLASS, Finder, MaskFinder, ModelFinder
from scopeline_calibration.arrays import Picture, Plane
from scopeline_calibration.view.ruler import Ruler
from scopeline_models.datasets.images import IMAGE_SUFFIXES, files_below
from scopeline_models.datasets.masks import read_labels
from scopeline_models.errors import ScopelineError
from scopeline_models.progress import Progress, silent

_LASTING_FRAMES = 3


@dataclass(frozen=True)
class Found:
    """`depth_changed_at` is the frame of a clip at which the depth ruler's ticks moved."""

    file: ScanFile
    section: Section
    depth_changed_at: int | None = None


def find_pair(
    files: Sequence[ScanFile],
    outlining: ModelFinder | Sequence[Path],
    *,
    swap: bool = False,
    progress: Progress = silent,
) -> dict[ScanPlane, Found]:
    """`files`, and the masks in place of a model, are each one for both views or one for each.

    Of two panes, the first is the transverse one, unless they are to `swap`.
    """
    by_model = isinstance(outlining, ModelFinder)
    ways = [outlining] if isinstance(outlining, ModelFinder) else outlining
    one_file = files[0].path.resolve() == files[-1].path.resolve()
    shared = one_file and ways[0] == ways[-1]
    pair, candidates = {}, list[Found]()
    for plane, end in zip(ScanPlane, (0, -1), strict=True):
        file, place = files[end], place_of(plane, swap=swap)
        if not (shared and candidates):
            candidates = _fullest(file, ways[end], one_file, progress)
        if not candidates:
            raise ScopelineError(
                f"No bladder was found in {file.path}, so there is no volume; check that it is "
                "in view, or outline it and give --masks."
                if by_model
                else f"The mask {ways[end]} is empty, so there is no volume; outline the bladder."
            )
        apart = [found for found in candidates if found.section.panes > 1]
        own = [found for found in apart if found.section.place == place]
        if shared and not own and (apart or len(files) == 1):
            raise ScopelineError(
                f"{file.path} shows one bladder, where two panes should each show one; give a "
                "file for each view."
            )
        alone = [found for found in candidates if found.section.panes == 1 and not shared]
        pair[plane] = max(own + alone or candidates, key=lambda found: found.section.area)
    return pair


def place_of(plane: ScanPlane, *, swap: bool) -> int:
    return int((plane is ScanPlane.SAGITTAL) != swap)


def _fullest(
    file: ScanFile, way: ModelFinder | Path, both: bool, progress: Progress
) -> list[Found]:
    """For each pane, the frame in which the bladder's area is greatest."""
    best: dict[tuple[int, int], Section] = {}
    ruler, misfits, changed_at = None, 0, None
    with closing(file.pictures()) as pictures:
        for frame, (picture, finder) in enumerate(_with_finders(file, pictures, way), start=1):
            progress("Looking for the fullest frame", frame, file.count)
            sections = finder.sections(picture, file.panes, both=both)
            if sections and not best and file.count != 1 and sections[0].sector:
                ruler = Ruler.beside(picture, sections[0].sector)
            elif sections and ruler and not changed_at:
                misfits = 0 if ruler.is_in(picture) else misfits + 1
                changed_at = frame - misfits + 1 if misfits == _LASTING_FRAMES else None
            for section in sections:
                key = section.place, section.panes
                if key not in best or section.area > best[key].area:
                    best[key] = replace(section, frame=frame)
    return [Found(file, section, changed_at) for section in best.values()]


def _with_finders(
    file: ScanFile, pictures: Iterator[Picture], way: ModelFinder | Path
) -> Iterator[tuple[Picture, Finder]]:
    """One mask is of a clip's first frame. A folder has one for each."""
    if isinstance(way, ModelFinder):
        yield from zip(pictures, repeat(way))
        return
    if not way.exists():
        raise ScopelineError(f"The mask {way} does not exist; check the path.")
    for picture, path in (
        zip_longest(pictures, files_below(way, IMAGE_SUFFIXES))
        if way.is_dir()
        else zip(islice(pictures, 1), [way], strict=False)
    ):
        if picture is None or path is None:
            raise ScopelineError(f"{way} lacks one mask for each frame of {file.path}; mend it.")
        mask = _read_mask(path)
        if mask.shape != picture.shape[:2]:
            sizes = ("{1}×{0}".format(*array.shape) for array in (mask, picture))
            raise ScopelineError(
                "The mask {0} is {2}, but {1} is {3}; save it at the picture's size.".format(
                    path, file.path, *sizes
                )
            )
        yield picture, MaskFinder(mask, f"The mask {path}")


def _read_mask(path: Path) -> Plane:
    """One colour on black, or the labels 1 and 2 for two panes."""
    try:
        return read_labels(path, 1, remedy=ONE_CLASS)
    except ScopelineError:
        with suppress(ScopelineError):
            return read_labels(path, 2)
        raise

"""Opens recorded cases and plain videos alike, and decides whose overlay they show."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scopeline.cases.case import CASE_FILE, Case, is_case
from scopeline_models.datasets.images import natural_order
from scopeline_models.errors import ScopelineError
from scopeline_models.overwriting import check_overwrite
from scopeline_models.runtime.bundle import STARTER
from scopeline_models.runtime.ensemble import Models


@dataclass(frozen=True)
class Opening:
    """`notes` is where plain videos keep their bookmarks, and `fps` the rate of a folder."""

    join: bool = False
    notes: Path | None = None
    fps: float | None = None


def open_cases(paths: Sequence[Path], opening: Opening) -> list[Case]:
    paths = [path.parent if path.name == CASE_FILE else path for path in paths]
    if opening.join and len(paths) > 1:
        if recorded := next(filter(is_case, paths), None):
            raise ScopelineError(f"{recorded} is a case already; --join is for plain videos.")
        # A shell sorts part10 before part2, which nobody means. Any other order is the user's.
        ordered = sorted(paths, key=natural_order) if paths == sorted(paths) else paths
        return [Case.of_videos(ordered, opening.notes, opening.fps)]
    if opening.notes and (len(paths) > 1 or is_case(paths[0])):
        raise ScopelineError("--case is for one plain video, or several with --join.")
    return [
        Case.open(path) if is_case(path) else Case.of_videos([path], opening.notes, opening.fps)
        for path in paths
    ]


def open_case(paths: Sequence[Path], opening: Opening) -> Case:
    first, *others = open_cases(paths, opening)
    if others:
        raise ScopelineError("Give one case or video, or pass --join for the parts of one.")
    return first


def model_to_run(case: Case, model: Models | None, threshold: float | None) -> Models | None:
    """None means as recorded. A plain video defaults to the starter."""
    if model is None and not case.manifest.links and threshold is not None:
        raise ScopelineError("A case shows as recorded; to change --threshold, name a --model too.")
    return model or (STARTER if case.manifest.links else None)


def default_output(case: Case, name: str) -> Path:
    """In the case's folder or, for a plain video, beside it."""
    if not case.manifest.links:
        return case.folder / name
    return case.folder.with_name(f"{case.linked_videos()[0].stem}-{name}")


def check_output(case: Case, out: Path, *, force: bool) -> None:
    if out.is_dir():
        raise ScopelineError(f"{out} is a folder; give a file's name as --out.")
    if out.exists() and any(map(out.samefile, filter(Path.exists, case.linked_videos()))):
        raise ScopelineError(f"{out} is the case's own video; choose another --out.")
    check_overwrite(out, force=force)

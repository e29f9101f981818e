"""How much correction each round's masks needed."""

from collections.abc import Sequence
from pathlib import Path

from scopeline.studies.kidney.correction import Change, RoundFigures, Rounds
from scopeline_models.errors import ScopelineError, one_line
from scopeline_models.progress import Progress, silent
from scopeline_models.volumes.kidneys.pairing import distinct_names
from scopeline_models.volumes.kidneys.round import in_order
from scopeline_models.volumes.reading import read_mask, read_scan


def compare_rounds(
    folders: Sequence[Path], progress: Progress = silent
) -> tuple[Rounds, list[str]]:
    """With a line for each mask that cannot be compared. The scans themselves are not needed."""
    rounds, figures, problems = in_order(folders), [], []
    names = distinct_names(one.folder for one in rounds)
    for one in rounds:
        changes, name, corrections = [], names[one.folder], one.corrections()
        for done, (scan, path) in enumerate(corrections.items()):
            progress(f"Comparing {name}", done, len(corrections))
            try:
                original = read_scan(one.original(scan))
                changes.append(Change.of(scan.name, original.image, read_mask(path, original)))
            except (ScopelineError, OSError) as error:
                problems.append(f"{name}, {scan.name}: {one_line(error)}")
        figures.append(RoundFigures.of(name, one.record, changes))
    return Rounds(rounds=tuple(figures)), problems

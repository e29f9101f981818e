"""The phantom clip, and its overlay as a file for a machine with no display."""

import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from scopeline.overlay.mode import Mode
from scopeline_models.errors import ScopelineError
from scopeline_models.overwriting import check_overwrite
from scopeline_models.progress import Progress

DEMO_CLIP = Path(__file__).parents[1] / "phantom" / "phantom.mp4"


def unused_demo_path() -> Path:
    names = (f"scopeline-demo{f'-{number}' if number > 1 else ''}.mp4" for number in count(1))
    return next(path for path in map(Path, names) if not path.exists())


def write_demo(
    out: Path,
    *,
    model: Sequence[str],
    threshold: float | None,
    mode: Mode,
    force: bool,
    progress: Progress,
) -> None:
    from scopeline.workflows.batch import segment_to_folder

    if out.suffix.lower() != ".mp4" or out.is_dir():
        raise ScopelineError(f"The demo is written as MP4, not as {out}; give a name ending .mp4.")
    check_overwrite(out, force=force)
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".scopeline-", dir=out.parent) as folder:
        summary = segment_to_folder(
            DEMO_CLIP,
            folder,
            write=["overlay"],
            model=model,
            threshold=threshold,
            mode=mode,
            keep_surround=True,  # It holds the word "phantom", and no patient's name.
            progress=progress,
        )
        if summary.failures:
            raise ScopelineError(summary.failures[0])
        shutil.move(Path(folder, "overlay", DEMO_CLIP.name), out)

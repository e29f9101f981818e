"""`prelabel`: hands out the most useful unlabelled pictures, outlined, for correction."""

import shutil
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from scopeline.overlay.blanking import Blanking
from scopeline.workflows.ahead import ahead
from scopeline.workflows.frames import write_picture
from scopeline_calibration.arrays import Picture
from scopeline_calibration.field import find_field
from scopeline_models.datasets.choices import Part, Unit
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.exports import EXPORT_SUFFIXES
from scopeline_models.datasets.exports.writing import (
    COCO_FILE,
    CVAT_FILE,
    Outlined,
    write_for_correction,
)
from scopeline_models.datasets.images import files_below
from scopeline_models.datasets.labelled import LabelledSet
from scopeline_models.datasets.names import case_in, folded
from scopeline_models.datasets.saved_split import SavedSplit
from scopeline_models.errors import ScopelineError
from scopeline_models.evaluation.usefulness import LOOK_SIZE, doubt, look, most_useful
from scopeline_models.overwriting import check_overwrite, is_vacant
from scopeline_models.parallel import in_parallel
from scopeline_models.progress import Progress
from scopeline_models.runtime.ensemble import check_outlines
from scopeline_models.runtime.segmenter import Segmenter


def check_destination(out: Path, *, force: bool) -> None:
    """Beside older corrections, new pictures would pass for corrected ones."""
    if is_vacant(out):
        return
    own = {out / COCO_FILE, out / CVAT_FILE}
    if set(files_below(out, EXPORT_SUFFIXES)) != own:
        raise ScopelineError(f"{out} holds corrections or other files; name a new folder.")
    check_overwrite(out, force=force)


def prelabel(
    labels: LabelledSet, segmenter: Segmenter, out: Path, count: int, progress: Progress
) -> list[Example]:
    """The pictures that were handed out. Those of a test part never are."""
    check_outlines(segmenter.engine.bundles)
    splits = [*filter(None, (SavedSplit.of_bundle(b.folder) for b in segmenter.engine.bundles))]
    candidates = [e for e in labels.unlabelled if not _is_for_testing(e, splits)]
    clear, doubts, looks = [], [], []
    with closing(ahead(_read(candidates))) as pictures:
        for done, (example, picture) in enumerate(pictures, start=1):
            segmentation = segmenter.still(picture)
            if segmentation.field and segmentation.looked:
                clear.append(example)
                doubts.append(doubt(segmentation))
                looks.append(look(picture, segmentation.field))
            progress("Judging pictures", done, len(candidates))
    if not clear:
        raise ScopelineError(
            "No unlabelled picture with a clear scope view was found; take some from your videos "
            "with `scopeline frames`."
        )
    known = [seen for seen in in_parallel(_look, labels.examples) if seen is not None]
    picks = most_useful(
        np.array(doubts), np.array(looks), np.reshape(known, (-1, LOOK_SIZE)), count
    )
    chosen = [clear[index] for index in sorted(picks)]
    names: set[str] = set()
    outlined = [_handed_out(example, segmenter, out, names) for example in chosen]
    classes = [tissue.name for tissue in segmenter.classes]
    write_for_correction(out, outlined, classes, segmenter.identity.name)
    return chosen


def _is_for_testing(example: Example, splits: Sequence[SavedSplit]) -> bool:
    """Labels that began as a model's outlines would flatter that model."""
    by_case = (split for split in splits if split.unit is Unit.CASE)
    return example.part is Part.TEST or any(s.names(Part.TEST, example.case) for s in by_case)


def _read(examples: Sequence[Example]) -> Generator[tuple[Example, Picture]]:
    return ((example, example.picture()) for example in examples)


def _look(example: Example) -> NDArray[np.float32] | None:
    picture = example.picture()
    return look(picture, field) if (field := find_field(picture)) else None


def _handed_out(example: Example, segmenter: Segmenter, out: Path, names: set[str]) -> Outlined:
    """Labelling tools know a picture by its name alone, so each copy's must differ."""
    image, picture = example.image, example.picture()
    segmentation = segmenter.still(picture)
    is_frame = case_in(image.stem) is not None
    folder = out / example.video if example.video and not is_frame else out
    stem = image.stem if folder == out else f"{example.video}_{image.stem}"
    while folded(stem) in names:
        stem += "+"
    names.add(folded(stem))
    if is_frame:
        out.mkdir(parents=True, exist_ok=True)
        target = shutil.copyfile(image, folder / f"{stem}{image.suffix}")
    else:
        blanked = Blanking().applied(picture, segmentation.field)
        write_picture(target := folder / f"{stem}.png", cv2.cvtColor(blanked, cv2.COLOR_BGRA2BGR))
    return Outlined(target.name, segmentation.frame_size, segmentation.outlines)

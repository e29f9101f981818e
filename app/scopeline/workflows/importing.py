"""`import`: a checkpoint as a bundle, with its preprocessing named, scored or shown."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from scopeline.overlay import lettering
from scopeline.overlay.mode import Mode
from scopeline.reports.gallery import PANEL, panel
from scopeline.workflows.evaluate import evaluate
from scopeline.workflows.frames import write_picture
from scopeline.workflows.review import Opening, open_case
from scopeline.workflows.sampling import Sampling, sampled
from scopeline_calibration.arrays import Picture
from scopeline_models.datasets.choices import Scope
from scopeline_models.datasets.labelled import LabelledSet
from scopeline_models.datasets.splits import evenly
from scopeline_models.errors import ScopelineError
from scopeline_models.importing.foreign import Foreign
from scopeline_models.networks.architecture import Preprocess
from scopeline_models.overwriting import check_overwrite
from scopeline_models.parallel import spare_cores
from scopeline_models.progress import Progress
from scopeline_models.runtime.segmenter import Segmenter
from scopeline_models.training.plan import Say
from scopeline_models.training.publishing import Destination

_SCORED_PICTURES, _SHOWN_PICTURES = 24, 6
# The wrong preprocessing gives nonsense, so a close or poor contest decides nothing.
_LEAST_DICE, _LEAST_LEAD = 0.2, 0.05
_TITLE_HEIGHT = 36


def import_named(
    model: Foreign, preprocess: Preprocess, out: Destination, progress: Progress
) -> None:
    with _drafts(model, [preprocess], out, progress) as drafts:
        out.publish(drafts[preprocess])


def import_scored(
    model: Foreign,
    choices: Sequence[Preprocess],
    labels: LabelledSet,
    out: Destination,
    progress: Progress,
    say: Say,
) -> Preprocess:
    drawn = [example for example in labels.examples if example.truth]
    few = replace(labels, examples=evenly(drawn or labels.examples, _SCORED_PICTURES))
    with _drafts(model, choices, out, progress) as drafts:
        evaluation = evaluate(few, [*map(str, drafts.values())], scope=Scope.ALL, progress=progress)
        scores = {}
        for choice, result in zip(choices, evaluation.results.models, strict=True):
            if (dice := list(result.classes.values())[-1].dice) is None:
                raise ScopelineError("None of the labelled pictures shows the class; give some.")
            scores[choice] = dice.mean
            say(f"{choice}: Dice {dice.mean:.3f} on {dice.frames} pictures")
        best, *others = sorted(scores, key=lambda choice: -scores[choice])
        if scores[best] < max([_LEAST_DICE, *(scores[other] + _LEAST_LEAD for other in others)]):
            raise ScopelineError(
                "These scores do not settle the preprocessing, so no bundle was written; check "
                "--class and the labels, look with --clip, or name one --preprocess."
            )
        out.publish(drafts[best])
    return best


def show_choices(
    model: Foreign, choices: Sequence[Preprocess], clip: Path, out: Destination, progress: Progress
) -> Path:
    """Write a sheet beside the bundle's place: the clip's frames, then a row for each choice."""
    sheet = out.folder.resolve().with_name(f"{out.name}-preprocessing.png")
    check_overwrite(sheet, force=out.force)
    case, sampling = open_case([clip], Opening()), Sampling(skip_blank=True)
    with case.video() as video:
        times = sampling.times(video)
    pictures = [crop for _, crop in sampled(case, times, _SHOWN_PICTURES, sampling, Counter())]
    if not pictures:
        raise ScopelineError(f"{clip} has no clear scope picture; give a clip that shows a lesion.")
    rows: list[Picture] = []
    with _drafts(model, choices, out, progress) as drafts:
        for choice, folder in drafts.items():
            segmenter = Segmenter(folder, threads=spare_cores(kept=0))
            pairs = [(picture, segmenter.still(picture)) for picture in pictures]
            rows = rows or _titled("The clip", [panel(*pair, None) for pair in pairs])
            rows += _titled(
                f"--preprocess {choice}", [panel(*pair, Mode.HEATMAP) for pair in pairs]
            )
    write_picture(sheet, cv2.cvtColor(np.vstack(rows), cv2.COLOR_BGRA2BGR))
    return sheet


@contextmanager
def _drafts(
    model: Foreign, choices: Sequence[Preprocess], out: Destination, progress: Progress
) -> Iterator[dict[Preprocess, Path]]:
    parent = out.folder.resolve().parent
    parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".scopeline-", dir=parent) as scratch:
        drafts = {}
        for done, choice in enumerate(choices):
            progress("Converting", done, len(choices))
            drafts[choice] = model.write(Path(scratch, choice), choice, out).folder
        yield drafts


def _titled(title: str, panels: list[Picture]) -> list[Picture]:
    band = np.full((_TITLE_HEIGHT, PANEL * len(panels), 4), (22, 18, 14, 255), np.uint8)
    lettering.write(band, title, (10, 25), 18)
    return [band, np.hstack(panels)]

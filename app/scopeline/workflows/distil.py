"""`distil`: from slow bundles and unlabelled videos to one small model."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from time import perf_counter

from scopeline.cases.case import CASE_FILE
from scopeline.reports.evaluation import score_line
from scopeline.workflows.evaluate import evaluate
from scopeline.workflows.frames import extract, recordings
from scopeline.workflows.sampling import Sampling
from scopeline.workflows.training import train_and_plot
from scopeline_models.datasets.case_table import CaseTable
from scopeline_models.datasets.choices import Scope
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.labelled import LabelledSet, pictures_in
from scopeline_models.datasets.names import counted
from scopeline_models.datasets.saved_split import veiled
from scopeline_models.datasets.splits import Splitting, evenly
from scopeline_models.datasets.summary import size_of
from scopeline_models.errors import ScopelineError
from scopeline_models.parallel import spare_cores
from scopeline_models.progress import Progress
from scopeline_models.runtime.ensemble import check_outlines
from scopeline_models.runtime.manifest import LONGEST_CAUTION
from scopeline_models.runtime.modality import Modality
from scopeline_models.runtime.segmenter import Segmenter
from scopeline_models.training.card import plain
from scopeline_models.training.estimate import in_words
from scopeline_models.training.job import Job
from scopeline_models.training.plan import Say
from scopeline_models.training.publishing import CARD_FILE, Destination
from scopeline_models.training.recipe import Recipe
from scopeline_models.training.start import Start
from scopeline_models.training.teaching import taught

_FEWEST_CASES, _FEWEST_FOR_TEST = 2, 3
_TIMED_PICTURES = 5


def distil(
    inputs: Sequence[Path],
    teachers: Sequence[str],
    out: Destination,
    recipe: Recipe,
    budget: int,
    table: CaseTable,
    *,
    progress: Progress,
    say: Say,
) -> None:
    """The teachers' answers are kept until the end, so an interrupted run resumes."""
    teacher = Segmenter(teachers, threads=spare_cores(kept=0))
    check_outlines(teacher.engine.bundles)
    if teacher.modality is not Modality.SCOPE:
        raise ScopelineError("Only a model for a scope can teach; use `scopeline train`.")
    classes = tuple(tissue.name for tissue in teacher.classes)
    out = replace(out, caution=out.caution or teacher.identity.caution[:LONGEST_CAUTION])
    out.check(classes)
    Start.of(recipe)
    work = out.work_folder("teaching")
    try:
        pictures = _pictures(inputs, budget, table, work / "frames", progress, say)
        examples = _answered(teacher, pictures, work / "answers", progress, say)
    except ScopelineError:
        if not any(work.glob("answers/*")):
            shutil.rmtree(work, ignore_errors=True)
        raise
    labels = LabelledSet(classes, examples, [], [], CaseTable())
    job = Job(
        labels=labels,
        source=f"unlabelled video, model-labelled by {teacher.identity.name}",
        out=out,
        recipe=recipe,
        splitting=Splitting(seed=recipe.seed, fewest_for_test=_FEWEST_FOR_TEST, case_share=0.1),
        teachers=teacher.engine.bundles,
    )
    train_and_plot(job, progress=progress, say=say)

    _report_agreement(labels, teacher.identity.name, out.folder, progress, say)
    shutil.rmtree(work)


def _report_agreement(
    labels: LabelledSet, teacher: str, bundle: Path, progress: Progress, say: Say
) -> None:
    tested = len({example.group for example in labels.examples}) >= _FEWEST_FOR_TEST
    scope = Scope.TEST if tested else Scope.VAL
    results = evaluate(labels, [str(bundle)], scope=scope, progress=progress).results
    cases = counted(results.cases, "case") + ", which also set its thresholds" * (not tested)
    heading = f"Agreement with {teacher} on what was left out ({cases})"
    lines = [f"{name}: {score_line(scores)}" for name, scores in results.models[0].classes.items()]
    for line in (f"{heading}:", *lines):
        say(line)
    with (bundle / CARD_FILE).open("a", encoding="utf-8") as card:
        card.write(f"\n## {plain(heading)}\n\nThis is no measure of accuracy.\n\n")
        card.writelines(f"- {plain(line)}\n" for line in lines)


def _pictures(
    inputs: Sequence[Path],
    budget: int,
    table: CaseTable,
    folder: Path,
    progress: Progress,
    say: Say,
) -> list[Example]:
    stills = pictures_in([path for path in inputs if path.is_dir() and _holds_frames(path)])
    videos = recordings(inputs)
    _check_enough(len({still.group for still in stills}) + len(videos))
    pictures = evenly(stills, budget // 2 if videos else budget)
    sampling = Sampling(budget=budget - len(pictures), skip_duplicates=True, skip_blank=True)
    for result in extract(videos, folder, sampling, force=True, progress=progress):
        if result.failure:
            raise ScopelineError(result.failure)
        pictures += (Example(file, result.case) for file in result.files)
    pictures = [
        replace(
            picture,
            video=picture.video and veiled(picture.video),
            part=None,
            patient=table.patient(picture.case),
        )
        for picture in pictures
    ]
    say(f"To learn from: {size_of(pictures)}.")
    return pictures


def _holds_frames(folder: Path) -> bool:
    """A case's snapshots have an overlay on them."""
    return not any(folder.rglob(CASE_FILE))


def _answered(
    teacher: Segmenter, pictures: list[Example], folder: Path, progress: Progress, say: Say
) -> list[Example]:
    examples: list[Example] = []
    began = perf_counter()
    for done, example in enumerate(taught(teacher, pictures, folder), start=1):
        examples += filter(None, [example])
        progress("Running the teachers", done, len(pictures))
        if done == _TIMED_PICTURES:
            seconds = (perf_counter() - began) / done * len(pictures)
            say(f"The teachers need about {in_words(seconds)}; training comes after that.")
    _check_enough(len({example.group for example in examples}))
    return examples


def _check_enough(cases: int) -> None:
    if cases < _FEWEST_CASES:
        raise ScopelineError(
            f"Distilling needs {_FEWEST_CASES} videos with a scope picture, one to learn from "
            f"and one to check on, and has {cases}; give more."
        )

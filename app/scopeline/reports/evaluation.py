"""An evaluation in words, and as one HTML page."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

from scopeline.reports.gallery import Exhibit
from scopeline.reports.pages import templates
from scopeline.reports.plots import line_plot
from scopeline_models.datasets.names import counted, some_of
from scopeline_models.evaluation.intervals import Figure
from scopeline_models.evaluation.results import (
    Agreement,
    ClassResult,
    FrameLabelResult,
    ModelResult,
    Results,
    Scores,
    VideoFigures,
)
from scopeline_models.evaluation.scoring import SIZES
from scopeline_models.runtime.engines.names import PROVIDER_NAMES
from scopeline_models.runtime.manifest import RESEARCH_ONLY

_FEW_CASES = 5
_HEADINGS = {
    "dice": "Dice",
    "iou": "IoU",
    "bce": "BCE",
    "auc": "AUC",
    "accuracy": "Pixel accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}


def evaluation_page(results: Results, galleries: Sequence[Mapping[str, list[Exhibit]]]) -> str:
    """`galleries` has, for each model, the exhibits of each class."""
    pages = templates()
    pages.filters |= {"counted": counted}
    return pages.get_template("evaluation.html.jinja").render(
        results=results,
        classes=list(dict.fromkeys(name for model in results.models for name in model.classes)),
        galleries=galleries,
        warnings=list(warnings_of(results)),
        headings=_HEADINGS,
        sizes=SIZES,
        engines=PROVIDER_NAMES,
        plot=line_plot,
        research_only=RESEARCH_ONLY,
        release=version("scopeline"),
    )


def summary_lines(results: Results) -> Iterator[str]:
    if results.models:
        sizes = f"{counted(results.pictures, 'picture')} of {counted(results.cases, 'case')}"
        yield f"Scored {results.chosen}: {sizes}."
    for model in results.models:
        yield model.name + (f", {model.speed.model_ms:.1f} ms a frame:" if model.speed else ":")
        for name, scores in model.classes.items():
            yield f"  {name}: {score_line(scores)}"
            yield from (f"    {line}" for line in _details(scores))
        if model.frame_labels:
            yield from (f"  {line}" for line in _frame_label_lines(model.frame_labels))
    for name, agreement in results.agreement.items():
        yield f"The two sets of labels on {name}: {_kappa(agreement)}."
    yield from warnings_of(results)


def score_line(scores: Scores) -> str:
    parts = []
    if dice := scores.dice:
        cases = f", from {counted(dice.cases, 'case')}" * (dice.cases < dice.frames)
        parts.append(f"Dice {_spread(dice)} on {counted(dice.frames, 'picture')} with it{cases}")
    if alarms := scores.false_alarms:
        parts.append(f"outlined on {alarms.mean:.0%} of {alarms.frames} without")
    return f"{'; '.join(parts) or 'not labelled in these pictures'}."


def warnings_of(results: Results) -> Iterator[str]:
    for model in results.models:
        yield from _overlap_warnings(model)
        yield from dict.fromkeys(filter(None, (bundle.caution for bundle in model.bundles)))
    if results.cases < _FEW_CASES:
        yield f"With only {counted(results.cases, 'case')}, these figures say little about others."


def _details(scores: ClassResult) -> Iterator[str]:
    if len(sizes := scores.dice_by_size) > 1:
        bands = (f"{size} {dice.mean:.3f} ({dice.frames})" for size, dice in sizes.items())
        yield f"Dice by size: {', '.join(bands)}."
    if scores.video and (stills := scores.as_stills) and stills.video:
        yield f"As {60 * scores.video.minutes:.1f} s of video: {_video_line(scores.video)}"
        yield f"Each frame alone: {score_line(stills)}"
        yield f"  {_video_line(stills.video)}"


def _frame_label_lines(result: FrameLabelResult) -> Iterator[str]:
    yield (
        f"Frame labels: mean accuracy {result.mean_accuracy.mean:.1%}; always answering "
        f"“absent” scores {result.mean_accuracy_if_absent.mean:.1%}."
    )
    for name, scores in result.classes.items():
        f1, auc = ("undefined" if n is None else f"{n:.3f}" for n in (scores.f1, scores.auc))
        pictures = counted(scores.shown + scores.absent, "picture")
        yield f"  {name}: F1 {f1}, AUC {auc}; shown in {scores.shown} of {pictures}."


def _video_line(video: VideoFigures) -> str:
    wait = "" if video.first_outline_s is None else f", after {video.first_outline_s:.2f} s"
    return (
        f"{video.lesions_found} of {counted(video.lesions, 'lesion')} found{wait}; a minute has "
        f"{video.flicker_a_minute:.1f} flickers and {video.false_alarms_a_minute:.1f} false alarms."
    )


def _overlap_warnings(model: ModelResult) -> Iterator[str]:
    overlap, name = model.overlap, model.name
    if cases := overlap.in_training:
        yield (
            f"{name} had {counted(len(cases), 'case')} of these in its training, so its scores "
            f"are too high: {some_of(cases)}."
        )
    if cases := overlap.in_validation:
        yield f"{name} was tuned on {counted(len(cases), 'case')} of these: {some_of(cases)}."
    if cases := overlap.same_name:
        yield f"{name} learnt from other pictures under these cases' names: {some_of(cases)}."
    if not overlap.recorded:
        yield f"{name} does not record its training pictures, so these may be among them."


def _spread(figure: Figure) -> str:
    text = f"{figure.mean:.3f}" + ("" if figure.sd is None else f" ± {figure.sd:.3f}")
    return text + (" (95%: {:.3f} to {:.3f})".format(*figure.interval) if figure.interval else "")


def _kappa(agreement: Agreement) -> str:
    kappa = (
        "undefined, as neither shows it" if agreement.kappa is None else f"{agreement.kappa:.3f}"
    )
    return f"Cohen's kappa {kappa}, over the pixels of {counted(agreement.frames, 'picture')}"

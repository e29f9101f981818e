"""A scan model's scores, as a page and as lines."""

from collections.abc import Sequence

from scopeline.reports.contact_sheet import Card, NamedModel, contact_sheet
from scopeline_models.datasets.names import counted
from scopeline_models.evaluation.intervals import Figure
from scopeline_models.volumes.scoring.scores import MEASURES, ScanScores, Score, Summary

FOUND_COLOUR, TRUE_COLOUR = "#00ccff", "#ffff00"
_HOW_TO_READ = (
    "Means by patient, with 95% intervals from resampling the patients. The volume difference is "
    "found minus true, and its error is unsigned. A scan is missed if one of its two masks is "
    "empty: it scores a Dice of 0, and has no distances. The worst scans come first."
)
_SHOWN = {
    "dice": ("Dice", ".3f"),
    "jaccard": ("Jaccard", ".3f"),
    "hausdorff_mm": ("Hausdorff, mm", ".1f"),
    "mean_surface_mm": ("mean surface, mm", ".1f"),
    "volume_difference_ml": ("volume difference, ml", "+.1f"),
    "volume_error_percent": ("volume error, %", ".1f"),
}


def scores_page(scores: ScanScores, cards: Sequence[Card], models: Sequence[NamedModel]) -> str:
    headings = ["", *(heading for heading, _ in _SHOWN.values())]
    rows = [
        [_named(one, "\n"), *(_with_interval(one.figures[key], _SHOWN[key][1]) for key in _SHOWN)]
        for one in scores.summaries
    ]
    return contact_sheet(
        f"Scores of a {scores.task} model",
        cards,
        legend={"model": FOUND_COLOUR, "truth": TRUE_COLOUR},
        failures=scores.failures,
        models=models,
        note=f"{_HOW_TO_READ} {left_out(scores)}",
        table=[headings, *rows],
    )


def summary_line(one: Summary) -> str:
    means = {key: figure.mean if figure else None for key, figure in one.figures.items()}
    return f"{_named(one, ', ')}: " + "; ".join(map(" ".join, _in_words(means).items()))


def left_out(scores: ScanScores) -> str:
    if not scores.learnt_from:
        return ""
    return f"Left out: {counted(len(scores.learnt_from), 'scan')} that the model has learnt from."


def card_figures(scores: Sequence[Score]) -> dict[str, str]:
    if len(scores) > 1:
        return {f"Dice of {one.structure}": f"{one.agreement.dice:.3f}" for one in scores}
    return _in_words({key: measure(scores[0].agreement) for key, measure in MEASURES.items()})


def _in_words(values: dict[str, float | None]) -> dict[str, str]:
    words = {}
    for key, (heading, form) in _SHOWN.items():
        name, _, unit = heading.partition(", ")
        if (value := values[key]) is not None:
            words[name] = f"{value:{form}} {unit}".strip().replace(" %", "%")
    return words


def _named(one: Summary, between: str) -> str:
    missed = f", {one.missed} missed" if one.missed else ""
    return f"{one.structure} by {one.method}{between}{counted(one.patients, 'patient')}{missed}"


def _with_interval(figure: Figure | None, form: str) -> str:
    if figure is None:
        return ""
    interval = " to ".join(f"{end:{form}}" for end in figure.interval or ())
    return f"{figure.mean:{form}}" + (f"\n({interval})" if interval else "")

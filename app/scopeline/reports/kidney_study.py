"""The pages of a kidney study: correction by round, and agreement by vendor."""

from math import ceil

from scopeline.reports.agreement import bland_altman_plot
from scopeline.reports.pages import templates
from scopeline.reports.plots import line_plot, round_range
from scopeline.studies.kidney.correction import Rounds
from scopeline.studies.kidney.vendors import VendorStudy
from scopeline_models.runtime.manifest import RESEARCH_ONLY


def rounds_page(rounds: Rounds) -> str:
    numbered = [*enumerate(rounds.rounds, start=1)]
    line = [(n, one.changed_percent) for n, one in numbered if one.changed_percent is not None]
    scans = [
        (n, 100 * change.changed_ml / change.volume_ml)
        for n, one in numbered
        for change in one.changes
        if change.volume_ml
    ]
    plot = line_plot(
        {"all checked scans; the dark dots are single ones": line},
        "round",
        "volume changed, %",
        limits=(5 * ceil(len(numbered) / 5), round_range([0, 1, *(y for _, y in line + scans)])[1]),
        dots=True,
        scatter=scans,
    )
    return _page("kidney_rounds", rounds=rounds.rounds, plot=plot)


def agreement_page(study: VendorStudy) -> str:
    between = [
        bland_altman_plot(pair.pairs, pair.bland_altman, pair.first, pair.second, "ml")
        for pair in study.between_vendors
    ]
    repeats = {
        vendor.name: bland_altman_plot(vendor.pairs, vendor.repeats, "first", "second", "ml")
        for vendor in study.vendors
        if vendor.repeats
    }
    return _page("kidney_agreement", study=study, between=between, repeats=repeats)


def _page(name: str, **contents: object) -> str:
    template = templates().get_template(f"{name}.html.jinja")
    return template.render(research_only=RESEARCH_ONLY, **contents)

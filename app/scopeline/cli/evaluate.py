"""`scopeline evaluate`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from scopeline.cli import label_options as labelling
from scopeline.cli.options import Engine, Force, ProfileFile
from scopeline.cli.terminal import progress_display, say
from scopeline_models.datasets.choices import Scope
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.engines.names import EngineName


def evaluate(
    data: labelling.Data,
    out: Annotated[Path, Option(metavar="DIR", help="For report.html and results.json.")],
    models: Annotated[
        list[str] | None,
        Option("--model", metavar="BUNDLE", help="Repeat it to compare. Else: the starter."),
    ] = None,
    scope: Annotated[
        Scope | None,
        Option("--part", help="Else: what the first model has not learnt from, or all."),
    ] = None,
    merged: Annotated[bool, Option("--merge", help="Score all classes as one.")] = False,
    against: Annotated[
        list[Path] | None, Option(metavar="LABELS", help="A second set of labels, for kappa.")
    ] = None,
    sequence: Annotated[
        bool, Option("--sequence", help="Play each video's pictures in order, for video figures.")
    ] = False,
    fps: Annotated[
        list[str] | None,
        Option(metavar="[VIDEO=]N", help="The rate of the sequences, or of one. Else: 25."),
    ] = None,
    classes: labelling.Classes = None,
    renamed: labelling.Renamed = None,
    ignored: labelling.Ignored = None,
    unlisted: labelling.UnlistedAre = None,
    skip_missing: labelling.SkipMissing = False,
    cases: labelling.Cases = None,
    airway: labelling.Airway = None,
    profile: ProfileFile = None,
    engine: Engine = EngineName.AUTO,
    force: Force = False,
) -> None:
    """Score models against labels, or two sets of labels against each other."""
    from scopeline.reports.evaluation import summary_lines
    from scopeline.video.stills import SEQUENCE_FPS
    from scopeline.workflows import evaluate as work
    from scopeline_models.datasets.airway import findings_of
    from scopeline_models.datasets.broncholc import groups_in
    from scopeline_models.datasets.labelled import read_set
    from scopeline_models.datasets.profiled import with_profile
    from scopeline_models.evaluation.entrant import bundles_of
    from scopeline_models.evaluation.stretches import Rates
    from scopeline_models.runtime.bundle import STARTER, load_bundle
    from scopeline_models.runtime.profile import as_profile

    if fps and not sequence:
        raise BadParameter("it applies only with --sequence", param_hint="--fps")
    named = dict(map(_rate, fps or ()))
    rates = Rates(named.pop("", SEQUENCE_FPS), named) if sequence else None
    work.check_destination(out, force=force)
    if not (models or against) and any(any(groups_in(path)) for path in data):
        raise ScopelineError(
            "No bronchoscopy model ships; train one with `scopeline train DATA --findings "
            "landmarks --task both --out BUNDLE`, and give it as --model."
        )
    models = models or ([] if against else [STARTER])
    rules = labelling.label_rules(classes, renamed, ignored, unlisted, skip_missing, cases, airway)
    rules = replace(rules, merged=merged)
    if models:
        manifests = [load_bundle(bundles_of(model)[0]).manifest for model in models]
        known = max(([one.name for one in m.frame_labels or m.classes] for m in manifests), key=len)
        rules = replace(rules, mask_classes=tuple(known), airway=airway or findings_of(known))
    labels = read_set(data, rules, skipping=[*(against or ()), out / work.RESULTS_FILE]).required(
        data
    )
    labels, others = with_profile(labels, as_profile(profile)), None
    if against:
        rules = replace(rules, classes=labels.classes, table=labels.table)
        others = read_set(against, rules, pictures_from=data).required(against)
    with progress_display() as progress:
        evaluation = work.evaluate(
            labels,
            models,
            scope=scope,
            merged=merged,
            other_labels=others,
            rates=rates,
            engine=engine,
            progress=progress,
        )
        work.write_evaluation(evaluation, out)
    for line in (*labels.remarks, *evaluation.results.remarks, *summary_lines(evaluation.results)):
        say(line)
    say(f"Wrote {out / work.REPORT_FILE} and {work.RESULTS_FILE}")


def _rate(text: str) -> tuple[str, float]:
    video, _, number = (part.strip() for part in text.rpartition("="))
    if not re.fullmatch(r"\d{1,4}([.,]\d+)?", number) or not (
        rate := float(number.replace(",", "."))
    ):
        raise BadParameter(f"'{text}' is not a rate such as 25 or case1=6.25", param_hint="--fps")
    return video, rate

"""Scores a scan model, or the folds of one, on patients that it has not learnt from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from scopeline_models.datasets.choices import Part
from scopeline_models.runtime.bundle import folds_in
from scopeline_models.runtime.scan_manifest import CT_ALONE, EARLY, LATE
from scopeline_models.runtime.scan_task import ScanTask
from scopeline_models.volumes.outlining.channels import truth_of
from scopeline_models.volumes.outlining.model import Outlined, ScanModel
from scopeline_models.volumes.scoring.baselines import SUV_SHARE, fixed_margins, suv_threshold
from scopeline_models.volumes.scoring.metrics import Agreement
from scopeline_models.volumes.scoring.scores import Score
from scopeline_models.volumes.scoring.split import Member, ScanSplit
from scopeline_models.volumes.subject import CTV, GTV, Entry, Subject

_METHODS = {CT_ALONE: "CT alone", EARLY: "early fusion", LATE: "chained fusion"}


@dataclass(frozen=True)
class Scored:
    """`outlined` is the model's last word, and `own` its scores."""

    subject: Subject
    outlined: Outlined
    truth: Mapping[str, sitk.Image]
    own: Sequence[Score]


class Scorer:
    """`organs` outlines those that a patient lacks."""

    def __init__(self, folder: Path, task: ScanTask, organs: ScanModel | None = None) -> None:
        folders = folds_in(folder) or [folder]
        self.models = [ScanModel(each, task) for each in folders]
        self._splits = [*map(ScanSplit.of_bundle, folders, (m.manifest for m in self.models))]
        self._task, self._organs = task, organs
        self._scores: list[Score] = []
        self._margins: list[list[Score]] = []

    def add(self, entry: Entry) -> Scored | None:
        """None for a patient whom every model has learnt from."""
        subject = entry.read()
        if (model := self._stranger_to(Member.of(entry, subject))) is None:
            return None
        if self._organs:
            automatic = self._organs.outline(subject).masks
            subject = replace(subject, structures={**automatic, **subject.structures})
        truth = {tissue.name: truth_of(subject, tissue.name) for tissue in model.manifest.classes}

        def score(method: str, name: str, mask: sitk.Image, doubt: float | None = None) -> Score:
            return Score(
                scan=entry.name,
                patient=entry.patient,
                model=model.manifest.name,
                method=method,
                structure=name,
                doubt=doubt,
                agreement=Agreement.of(mask, truth[name]),
            )

        for outlined in model.outline_by_each_graph(subject):
            method = _METHODS.get(outlined.graph, "model")
            own = [score(method, n, mask, outlined.doubts[n]) for n, mask in outlined.masks.items()]
            self._scores += own
        if self._task is ScanTask.GTV and subject.pet is not None:
            found = suv_threshold(subject, subject.pet)
            self._scores.append(score(f"{SUV_SHARE:.0%} of SUVmax", GTV, found))
        if self._task is ScanTask.CTV:
            grown = fixed_margins(subject).values()
            self._margins.append([score("fixed margin", CTV, mask) for mask in grown])
        return Scored(subject, outlined, truth, own)

    def scores(self) -> list[Score]:
        """Each patient's fixed margin is the one that suits the other patients best."""
        chosen = []
        for tried in self._margins:
            others = [row for row in self._margins if row[0].patient != tried[0].patient]
            if others:
                dice = [[score.agreement.dice for score in row] for row in others]
                chosen.append(tried[int(np.mean(dice, 0).argmax())])
        return self._scores + chosen

    def _stranger_to(self, member: Member) -> ScanModel | None:
        strangers = [
            (member.is_among(split.parts.get(Part.TEST, [])), model)
            for model, split in zip(self.models, self._splits, strict=True)
            if not member.is_among(split.learnt_from)
        ]
        return max(strangers, key=lambda pair: pair[0])[1] if strangers else None

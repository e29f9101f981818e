"""The correction that a model's masks needed, by scan and by round."""

from collections.abc import Sequence
from statistics import fmean
from typing import Self

import SimpleITK as sitk

from scopeline_models.stored import Record, Stored
from scopeline_models.volumes.grids import volume_ml
from scopeline_models.volumes.kidneys.round import ModelCredit, RoundRecord
from scopeline_models.volumes.scoring.metrics import dice


class Change(Record):
    """A voxel that only changes its label is kidney either way, and no change."""

    scan: str
    volume_ml: float
    added_ml: float
    removed_ml: float
    dice: float

    @classmethod
    def of(cls, scan: str, original: sitk.Image, corrected: sitk.Image) -> Self:
        before, after = original != 0, corrected != 0
        return cls(
            scan=scan,
            volume_ml=volume_ml(after),
            added_ml=volume_ml(after > before),
            removed_ml=volume_ml(before > after),
            dice=dice(before, after),
        )

    @property
    def changed_ml(self) -> float:
        return self.added_ml + self.removed_ml


class RoundFigures(Record):
    """`changed_percent` is all that was added or removed, over all the corrected volume."""

    name: str
    model: ModelCredit
    scans: int
    checked: int
    share_changed: float | None
    changed_ml: float
    changed_percent: float | None
    mean_dice: float | None
    changes: tuple[Change, ...]

    @classmethod
    def of(cls, name: str, record: RoundRecord, changes: Sequence[Change]) -> Self:
        changed_ml = sum(one.changed_ml for one in changes)
        whole_ml = sum(one.volume_ml for one in changes)
        return cls(
            name=name,
            model=record.model,
            scans=len(record.scans),
            checked=len(changes),
            share_changed=fmean(one.changed_ml > 0 for one in changes) if changes else None,
            changed_ml=changed_ml,
            changed_percent=100 * changed_ml / whole_ml if whole_ml else None,
            mean_dice=fmean(one.dice for one in changes) if changes else None,
            changes=tuple(changes),
        )

    @property
    def figures(self) -> dict[str, str]:
        def worded(value: float | None, form: str) -> str:
            return "–" if value is None else form.format(value)

        return {
            "Round": self.name,
            "Model": self.model.name,
            "Checked": f"{self.checked} of {self.scans}",
            "Scans changed": worded(self.share_changed, "{:.0%}"),
            "Volume changed": worded(self.changed_percent, "{:.1f}%"),
            "Dice": worded(self.mean_dice, "{:.3f}"),
        }


class Rounds(Stored):
    """The earliest first."""

    rounds: tuple[RoundFigures, ...]

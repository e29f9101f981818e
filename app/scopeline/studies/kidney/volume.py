"""The kidney volumes of a scan and of a batch, as they are stored and put in words."""

from collections.abc import Sequence
from typing import Self

from scopeline.studies.kidney.sides import Kidney, Sides
from scopeline_models.stored import Record, Stored
from scopeline_models.volumes.kidneys.round import ModelCredit


class Volumes(Record):
    """An absent kidney is 0. `doubt` is the model's, and None for a given mask."""

    left_ml: float
    right_ml: float
    transplant_ml: float
    total_ml: float
    doubt: float | None
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, sides: Sides, doubt: float | None, warnings: Sequence[str]) -> Self:
        return cls(
            left_ml=sides.ml[Kidney.LEFT],
            right_ml=sides.ml[Kidney.RIGHT],
            transplant_ml=sides.ml[Kidney.TRANSPLANT],
            total_ml=sum(sides.ml.values()),
            doubt=doubt,
            warnings=(*warnings, *sides.warnings),
        )

    @property
    def figures(self) -> dict[str, str]:
        parts = {"total": self.total_ml, "left": self.left_ml, "right": self.right_ml}
        parts |= {"transplant": self.transplant_ml} if self.transplant_ml else {}
        doubt = {} if self.doubt is None else {"doubt": f"{self.doubt:.3f}"}
        return {name: f"{ml:.1f} ml" for name, ml in parts.items()} | doubt


class NamedVolumes(Volumes):
    scan: str


class ManyScans(Stored):
    """`scans` are in the order in which to check them. `failures` has a cause for each name."""

    scans: tuple[NamedVolumes, ...]
    failures: dict[str, str]
    model: ModelCredit | None


class OneScan(Volumes, Stored):
    """Without the scan's name, which may be a patient's."""

    model: ModelCredit | None

    @classmethod
    def only_one_in(cls, batch: ManyScans) -> Self:
        (volumes,) = batch.scans
        return cls(**volumes.model_dump(exclude={"scan"}), model=batch.model)

"""Many scans, and how their volumes agree with what was voided."""

from collections.abc import Sequence
from typing import Self

from scopeline.studies.agreement import BlandAltman, OriginFit, Screening
from scopeline.studies.bladder.volume import THRESHOLDS_ML, BladderVolume
from scopeline_models.datasets.names import counted
from scopeline_models.runtime.manifest import ModelIdentity
from scopeline_models.stored import Record, Stored


class ScanResult(Record):
    """Known by its `row` in the table alone, since its other cells may name the patient."""

    row: int
    voided_ml: float | None
    volume_ml: float | None
    measurement: BladderVolume | None = None

    @property
    def note(self) -> str:
        if self.volume_ml is None:
            return "Not measured."
        return " ".join(self.measurement.warnings) if self.measurement else "From the table."


class Cohort(Stored):
    """`coefficient` is None if every volume came from the table."""

    compared: int
    fit: OriginFit | None
    bland_altman: BlandAltman | None
    screening: tuple[Screening, ...]
    coefficient: float | None
    model: ModelIdentity | None
    scans: tuple[ScanResult, ...]

    @classmethod
    def of(cls, scans: Sequence[ScanResult]) -> Self:
        pairs = _pairs(scans)
        voided, volumes = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        measurements = [scan.measurement for scan in scans if scan.measurement]
        return cls(
            compared=len(pairs),
            fit=OriginFit.of(voided, volumes),
            bland_altman=BlandAltman.of(voided, volumes),
            screening=tuple(Screening.of(voided, volumes, ml) for ml in THRESHOLDS_ML if pairs),
            coefficient=measurements[0].coefficient if measurements else None,
            model=next((m.model for m in measurements if m.model), None),
            scans=tuple(scans),
        )

    @property
    def pairs(self) -> list[tuple[float, float]]:
        """Voided, then estimated."""
        return _pairs(self.scans)

    @property
    def figures(self) -> dict[str, str]:
        """In words, for the terminal and the page."""
        missed = sum(scan.volume_ml is None for scan in self.scans)
        short = sum(bool(s.measurement and s.measurement.underestimate) for s in self.scans)
        figures = {
            "Scans": f"{len(self.scans)}, of which {self.compared} compared with a voided volume, "
            f"{missed} not measured, and {counted(short, 'underestimate')}"
        }
        if fit := self.fit:
            figures["Slope through the origin"] = f"{fit.slope:.3f}"
            squares = fit.r_squared, fit.r_squared_uncentred, fit.pearson_r_squared
            shown = ("none" if square is None else f"{square:.3f}" for square in squares)
            figures["R²"] = "{} (uncentred {}, Pearson's {})".format(*shown)
        if spread := self.bland_altman:
            figures["Bias, estimated − voided"] = f"{spread.bias:+.1f} ml"
            figures["95% limits of agreement"] = "{:+.1f} to {:+.1f} ml".format(*spread.limits)
        for test in self.screening:
            limit = f"{test.threshold:g} ml"
            figures[f"Sensitivity at {limit}"] = str(test.sensitivity or "none voided so much")
            figures[f"Specificity at {limit}"] = str(test.specificity or "none voided less")
        return figures


def _pairs(scans: Sequence[ScanResult]) -> list[tuple[float, float]]:
    return [
        (scan.voided_ml, scan.volume_ml)
        for scan in scans
        if scan.voided_ml is not None and scan.volume_ml is not None
    ]

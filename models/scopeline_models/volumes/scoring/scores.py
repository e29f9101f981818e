"""`scores.json`: a scan model's scores, scan by scan and by patient."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Self

from scopeline_models.evaluation.intervals import Figure
from scopeline_models.runtime.scan_task import ScanTask
from scopeline_models.stored import Record, Stored
from scopeline_models.volumes.scoring.metrics import Agreement


def _volume_error(one: Agreement) -> float | None:
    return 100 * abs(one.volume_difference_ml) / one.true_ml if one.true_ml else None


MEASURES: dict[str, Callable[[Agreement], float | None]] = {
    "dice": lambda one: one.dice,
    "jaccard": lambda one: one.jaccard,
    "hausdorff_mm": lambda one: one.hausdorff_mm,
    "mean_surface_mm": lambda one: one.mean_surface_mm,
    "volume_difference_ml": lambda one: one.volume_difference_ml,
    "volume_error_percent": _volume_error,
}


class Score(Record):
    scan: str
    patient: str
    model: str
    method: str
    structure: str
    doubt: float | None
    agreement: Agreement


class Summary(Record):
    """Each patient counts once, by the mean of their scans. A `missed` scan has no distances."""

    method: str
    structure: str
    patients: int
    missed: int
    figures: dict[str, Figure | None]

    @classmethod
    def of(cls, scores: Sequence[Score]) -> Self:
        patients = defaultdict(list)
        for score in scores:
            patients[score.patient].append(score.agreement)

        def figure(measure: Callable[[Agreement], float | None]) -> Figure | None:
            known = ([v for v in map(measure, own) if v is not None] for own in patients.values())
            return Figure.of([fmean(values) if values else None for values in known], [*patients])

        return cls(
            method=scores[0].method,
            structure=scores[0].structure,
            patients=len(patients),
            missed=sum(s.agreement.hausdorff_mm is None and not s.agreement.dice for s in scores),
            figures={name: figure(measure) for name, measure in MEASURES.items()},
        )


class ScanScores(Stored):
    """`models` has checksums by name. The scans in `learnt_from` were left out for that."""

    task: ScanTask
    models: dict[str, str]
    summaries: list[Summary]
    scores: list[Score]
    learnt_from: list[str]
    failures: dict[str, str]


def summarised(scores: Sequence[Score]) -> list[Summary]:
    groups = defaultdict(list)
    for score in scores:
        groups[score.structure, score.method].append(score)
    return [Summary.of(group) for group in groups.values()]

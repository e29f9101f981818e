"""What `scopeline targets` finds for each patient, as `--json` stores it."""

from scopeline_models.runtime.scan_task import ScanTask
from scopeline_models.stored import Record, Stored
from scopeline_models.volumes.alignment.registration import RegistrationFigures
from scopeline_models.volumes.subject import CTV, GTV


def title_of(structure: str) -> str:
    return structure.upper() if structure in (GTV, CTV) else structure.replace("_", " ")


class Structure(Record):
    """`source` says in words where it came from. Only a model's has a `doubt`, from 0 to 1."""

    volume_ml: float
    source: str
    by_model: bool = False
    doubt: float | None = None

    @property
    def amount(self) -> str:
        if self.volume_ml:
            return f"{self.volume_ml:.1f} ml" if self.volume_ml >= 0.1 else "under 0.1 ml"
        return "none found" if self.by_model else "empty"


class PatientTargets(Record):
    """`pet` says in words how it was aligned, and is None if there is none."""

    name: str
    structures: dict[str, Structure]
    gtv_suv_max: float | None
    pet: str | None
    registration: RegistrationFigures | None
    warnings: tuple[str, ...]

    @property
    def pet_words(self) -> str:
        return "; ".join(map(str, filter(None, (self.pet, self.registration)))) or "none"


class UsedModel(Record):
    task: ScanTask
    name: str
    checksum: str
    trained_on: str
    caution: str


class Targets(Stored):
    """`failures` has the cause for each patient who has no result."""

    patients: list[PatientTargets]
    failures: dict[str, str]
    models: list[UsedModel]

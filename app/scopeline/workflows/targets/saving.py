"""What `targets --out` writes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from scopeline.reports.contact_sheet import Card
from scopeline.reports.targets import targets_page
from scopeline.studies.targets import PatientTargets, Targets
from scopeline.workflows.calibrating.saving import check_new_file
from scopeline.workflows.csv_file import write_csv
from scopeline.workflows.targets.chain import Outlines
from scopeline_models.errors import ScopelineError
from scopeline_models.overwriting import check_is_no_file
from scopeline_models.volumes.alignment.registration import RegistrationFigures
from scopeline_models.volumes.dicom.rtstruct import write_rtstruct
from scopeline_models.volumes.dicom.seg import write_seg
from scopeline_models.volumes.reading import write_mask
from scopeline_models.volumes.volume_files import write_volume

PAGE, TABLE, FIGURES = "report.html", "targets.csv", "targets.json"
_SET_ASIDE = "earlier run"
_PET = "pet.nii.gz"
_DICOM = {"rtstruct.dcm": write_rtstruct, "seg.dcm": write_seg}


@dataclass(frozen=True)
class Outputs:
    """`structures` are all that a patient may come to have."""

    out: Path | None
    json: Path | None
    structures: Sequence[str]
    force: bool

    def check(self, patients: Iterable[str], inputs: Sequence[Path]) -> None:
        """Before any work. Not even `force` writes over an input."""
        written = self._check_out(self.out, patients, inputs) if self.out else []
        others = [path for path in written if path.name != FIGURES]
        check_new_file(self.json, "--json", force=self.force, keeping=[*inputs, self.out, *others])
        for folder in filter(None, (self.out, self.json and self.json.parent)):
            _check_writable(folder)

    def _check_out(self, out: Path, patients: Iterable[str], inputs: Sequence[Path]) -> list[Path]:
        check_is_no_file(out)
        places = {path.resolve(): path for path in inputs}
        around = {folder: path for place, path in places.items() for folder in place.parents}
        written = [out / name for name in (PAGE, TABLE, FIGURES)]
        for patient in patients:
            check_is_no_file(folder := out / patient)
            real = folder.resolve()
            within = (places[place] for place in (real, *real.parents) if place in places)
            if mixed := around.get(real) or next(within, None):
                raise ScopelineError(
                    f"{folder} would mix results with the input {mixed}; choose another --out."
                )
            written += [folder / name for name in self._files_of(patient)]
        for path in written:
            check_new_file(path, "--out", force=self.force)
        return written

    @cached_property
    def _earlier(self) -> dict[str, list[str]]:
        """Each patient's structures in the run that this one replaces."""
        assert self.out is not None
        try:
            patients = Targets.read(self.out / FIGURES).patients
        except (ScopelineError, OSError):
            return {}
        return {each.name: [Path(name).name for name in each.structures] for each in patients}

    def _files_of(self, patient: str) -> list[str]:
        structures = dict.fromkeys((*self.structures, *self._earlier.get(patient, ())))
        return [*(f"{name}.nii.gz" for name in structures), _PET, *_DICOM]

    def save_patient(self, name: str, found: Outlines, models: str) -> list[str]:
        """All or nothing. Returns warnings."""
        assert self.out is not None
        self.out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.out, prefix=".partial") as temporary:
            warnings = _write_patient(Path(temporary), found, models)
            (folder := self.out / name).mkdir(exist_ok=True)
            files = self._files_of(name)
            # If this run is cut short, the last one's figures must not stand beside its masks.
            for file in (PAGE, TABLE, FIGURES):
                (self.out / file).unlink(missing_ok=True)
            for file in files:
                if (new := Path(temporary, file)).exists():
                    new.replace(folder / file)
                else:
                    # An earlier run's CTV must not pass for this run's.
                    (folder / file).unlink(missing_ok=True)
        return warnings

    def save_batch(self, targets: Targets, cards: Sequence[Card]) -> None:
        for path in filter(None, (self.json, self.out and self.out / FIGURES)):
            path.parent.mkdir(parents=True, exist_ok=True)
            targets.write(path)
        if self.out:
            for name in targets.failures:
                _set_aside(self.out / name, self._files_of(name))
            self._write_table(self.out / TABLE, targets)
            page = targets_page(targets, cards, self.structures)
            (self.out / PAGE).write_text(page, encoding="utf-8", errors="replace")

    def _write_table(self, path: Path, targets: Targets) -> None:
        headings = [
            "patient",
            *(f"{name}_ml" for name in self.structures),
            "gtv_suv_max",
            *(f"{name}_source" for name in self.structures),
            "pet",
            *(f"registration_{name}" for name in RegistrationFigures.model_fields),
            *("warnings", "failure"),
        ]
        rows = [*map(_cells, targets.patients)]
        rows += [{"patient": name, "failure": cause} for name, cause in targets.failures.items()]
        write_csv(path, headings, ([row.get(heading) for heading in headings] for row in rows))


def _set_aside(folder: Path, files: Iterable[str]) -> None:
    """A failed patient's earlier results are not lost, and do not pass for this run's."""
    for file in files:
        if (folder / file).exists():
            (folder / _SET_ASIDE).mkdir(exist_ok=True)
            (folder / file).replace(folder / _SET_ASIDE / file)


def _cells(patient: PatientTargets) -> dict[str, object]:
    figures = patient.registration.model_dump() if patient.registration else {}
    cells = {f"registration_{name}": value for name, value in figures.items()}
    for name, structure in patient.structures.items():
        cells |= {f"{name}_ml": structure.volume_ml, f"{name}_source": structure.source}
    return cells | {
        "patient": patient.name,
        "gtv_suv_max": patient.gtv_suv_max,
        "pet": patient.pet,
        "warnings": " ".join(patient.warnings),
    }


def _write_patient(folder: Path, found: Outlines, models: str) -> list[str]:
    for name, mask in found.masks.items():
        write_mask(mask, folder / f"{name}.nii.gz")
    if (pet := found.patient.pet_on_grid) is not None:
        write_volume(pet, folder / _PET)
    made = {
        name: mask
        for name, mask in found.masks.items()
        if found.structures[name].by_model and found.has(name)
    }
    warnings = []
    for file, write in _DICOM.items() if made and found.patient.scan.series else ():
        try:
            write(folder / file, found.patient.scan, made, models)
        except ScopelineError as error:
            warnings.append(f"There is no {file}. {error}")
    return warnings


def _check_writable(folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    try:
        TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise ScopelineError(
            f"{folder} cannot be written to ({error.strerror}); choose another place."
        ) from None

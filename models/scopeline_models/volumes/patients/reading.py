"""Reads what a patient's folder holds: the planning CT, the aligned PET and the structures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import SimpleITK as sitk

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.alignment.pet import AlignedPet, align_pet, check_is_suv
from scopeline_models.volumes.dicom.series import read_series
from scopeline_models.volumes.patients.files import Part, PatientFiles, sort_files
from scopeline_models.volumes.patients.folders import Holding, find_patients, in_full
from scopeline_models.volumes.patients.given_structures import GivenStructures, find_structures
from scopeline_models.volumes.patients.privacy import without_paths
from scopeline_models.volumes.patients.structure_names import Chosen
from scopeline_models.volumes.reading import read_scan
from scopeline_models.volumes.scan import Scan
from scopeline_models.volumes.subject import Entry, Subject, dicom_patient

# A crop inside the body still has fat, at about -100.
_HIGHEST_LOWEST_HU = -20


@dataclass(frozen=True)
class Patient:
    """`scan` is the planning CT or, where there is none, the PET. `masks` are on its grid."""

    scan: Scan
    pet: AlignedPet | None
    masks: Mapping[str, sitk.Image]
    warnings: tuple[str, ...]

    @cached_property
    def pet_on_grid(self) -> sitk.Image | None:
        return self.pet.on(self.scan.image) if self.pet else None

    def subject(self) -> Subject:
        aligned = self.pet.native if self.pet and not self.pet.transform else self.pet_on_grid
        return Subject(self.scan.image, aligned, self.masks, self.warnings)


def read_patient(files: PatientFiles, given: GivenStructures) -> Patient:
    ct = _read(files.ct, "CT", "the planning CT")
    pet = _read(files.pet, "PT", "the PET")
    own_ct = _read(files.pet_ct, "CT", "the PET's own CT")
    scans = [scan for scan in (ct, pet, own_ct) if scan]
    masks, doubts = given.read(scans[0])
    aligned = None
    if pet:
        check_is_suv(pet)
        alone = AlignedPet(pet.image, "on its own grid, since there is no CT")
        aligned = align_pet(pet, own_ct, ct) if ct else alone
    warnings = [warning for scan in scans for warning in scan.warnings]
    if len({scan.series.patient_id for scan in scans if scan.series} - {""}) > 1:
        warnings.append("The scans' headers name different patients; check that they are one.")
    if ct and sitk.GetArrayViewFromImage(ct.image).min() > _HIGHEST_LOWEST_HU:
        warnings.append("The CT has no air or fat; check that it is in Hounsfield units.")
    warnings += [*given.warnings, *doubts, *(aligned.warnings if aligned else ())]
    return Patient(scans[0], aligned, masks, tuple(warnings))


def patient_entries(
    folders: Sequence[Path],
    structures: Sequence[str],
    *,
    pet: bool = True,
    chosen: Chosen | None = None,
) -> list[Entry]:
    """For patients' folders, or folders of them. A subject has those `structures` that exist.

    Folders with one DICOM PatientID are one `patient`.
    """
    return [
        Entry(
            holding.name,
            dicom_patient(holding.patient_ids) or holding.name,
            partial(_subject_in, holding, structures, chosen, pet=pet),
            partial(without_paths, holding=holding),
        )
        for holding in find_patients(folders)
    ]


def _subject_in(
    holding: Holding, structures: Sequence[str], chosen: Chosen | None, *, pet: bool
) -> Subject:
    files = sort_files(holding, pet=pet)
    if files.ct is None:
        raise ScopelineError(f"{holding.path} holds a PET but no CT; add the planning CT.")
    return read_patient(files, find_structures(files, structures, chosen)).subject()


def _read(part: Part | None, modality: str, what: str) -> Scan | None:
    if part is None:
        return None
    scan = read_scan(part) if isinstance(part, Path) else read_series(in_full(part))
    if scan.series and scan.series.modality != modality:
        raise ScopelineError(f"{part} is a {scan.series.modality} series; give {what} there.")
    # An export's folders may be named for the patient, and messages use this name.
    return replace(scan, name=what)

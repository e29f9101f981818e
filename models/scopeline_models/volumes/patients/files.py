"""Decides from names and headers which of a patient's files is what. No voxel is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scopeline_models.datasets.names import label_key, some_of
from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.alignment.pet import check_one_frame
from scopeline_models.volumes.dicom.series import RTSTRUCT, SeriesFiles, series_among
from scopeline_models.volumes.dicom.suv import is_attenuation_corrected
from scopeline_models.volumes.patients.folders import CT, PET, PET_CT, Holding
from scopeline_models.volumes.scan_paths import scan_name

type Part = Path | SeriesFiles


@dataclass(frozen=True)
class Named:
    """Parts that the user pointed to, in place of those in the folder."""

    pet: Path | None = None
    pet_ct: Path | None = None
    rtstruct: Path | None = None
    masks: Mapping[str, Path] = field(default_factory=dict)

    @property
    def paths(self) -> list[Path]:
        return [*filter(None, (self.pet, self.pet_ct, self.rtstruct)), *self.masks.values()]


@dataclass(frozen=True)
class PatientFiles:
    """There is a `ct` or a `pet`. `masks` are the folder's other volumes."""

    name: str
    ct: Part | None
    pet: Part | None
    pet_ct: Part | None
    rtstruct: Path | None
    masks: Sequence[Path]
    named_masks: Mapping[str, Path]


def sort_files(holding: Holding, named: Named | None = None, *, pet: bool = True) -> PatientFiles:
    named = named or Named()
    if len(holding.patient_ids) > 1:
        raise ScopelineError(
            f"{holding.path} holds DICOM files of {len(holding.patient_ids)} patients, going by "
            "their PatientID; give each patient a folder."
        )
    rtstruct = _rtstruct(holding, named.rtstruct)
    pets = _pets(holding)
    ct: Part | None = holding.path if holding.path.is_file() else _volume(holding, CT)
    ct = ct or _planning_ct(holding, rtstruct, pets)
    own_pet = own_ct = None
    if pet:
        own_pet = named.pet or _volume(holding, PET) or _only(pets, "PET series", "--pet")
        own_ct = named.pet_ct or _volume(holding, PET_CT) or _own_ct(holding, own_pet, ct)
    if not (ct or own_pet):
        raise ScopelineError(
            f"{holding.path} holds no CT; give a folder with ct.nii.gz or a DICOM CT series, "
            "or the CT's own file."
        )
    if own_ct and not (ct and own_pet):
        raise ScopelineError(
            f"The PET's own CT is there, but no {'PET' if ct else 'planning CT'}; add that."
        )
    together = (part for part in (own_pet, own_ct or ct) if isinstance(part, SeriesFiles))
    check_one_frame({part.frame_of_reference for part in together}, own=bool(own_ct))
    scans = {part.resolve() for part in (own_pet, own_ct) if isinstance(part, Path)}
    masks = [
        path
        for path in holding.volumes
        if label_key(scan_name(path)) not in (CT, PET, PET_CT) and path.resolve() not in scans
    ]
    outlines = rtstruct.files[0] if rtstruct else None
    return PatientFiles(holding.name, ct, own_pet, own_ct, outlines, masks, named.masks)


def _only[T: Part](parts: Sequence[T], what: str, option: str) -> T | None:
    if len(parts) > 1:
        places = [part if isinstance(part, Path) else part.files[0] for part in parts]
        raise ScopelineError(
            f"There are {len(parts)} {what} ({some_of(places)}); keep one, or give one file of it "
            f"as {option}."
        )
    return parts[0] if parts else None


def _volume(holding: Holding, key: str) -> Path | None:
    option = "the patient" if key == CT else f"--{key.replace(' ', '-')}"
    return _only(holding.volumes_called(key), f"files called {key.replace(' ', '_')}", option)


def _rtstruct(holding: Holding, named: Path | None) -> SeriesFiles | None:
    if named is None:
        return _only(holding.of_modality(RTSTRUCT), "RTSTRUCTs", "--rtstruct")
    found = series_among([named]) if named.is_file() else []
    if not found or found[0].modality != RTSTRUCT:
        raise ScopelineError(f"{named} is no RTSTRUCT file; give one as --rtstruct.")
    return found[0]


def _pets(holding: Holding) -> list[SeriesFiles]:
    """An export often has the uncorrected PET beside the corrected one."""
    pets = holding.of_modality("PT")
    return [pet for pet in pets if is_attenuation_corrected(pet.header)] or pets


def _planning_ct(
    holding: Holding, rtstruct: SeriesFiles | None, pets: Sequence[SeriesFiles]
) -> SeriesFiles | None:
    cts = holding.of_modality("CT")
    if rtstruct and cts:
        referenced = [ct for ct in cts if ct.series_uid == rtstruct.referenced_series_uid]
        cts = referenced or [ct for ct in cts if _share_frame(ct, rtstruct)]
        if not cts:
            raise ScopelineError(
                f"{rtstruct.files[0]} was drawn on a scan that is not in {holding.path}; add that "
                "CT, or take the RTSTRUCT away."
            )
    else:
        cts = [ct for ct in cts if not any(_share_frame(ct, pet) for pet in pets)] or cts
    return _only(cts, "CT series that could be the planning CT", "the patient")


def _own_ct(holding: Holding, pet: Part | None, planning: Part | None) -> SeriesFiles | None:
    if isinstance(pet, Path) and holding.of_modality("CT"):
        pet = next((each for each in holding.series if _is_at(each, pet)), None)
    if not isinstance(pet, SeriesFiles):
        return None
    if isinstance(planning, SeriesFiles) and _share_frame(pet, planning):
        return None
    cts = [ct for ct in holding.of_modality("CT") if _share_frame(ct, pet)]
    return _only(cts, "CT series in the PET's frame of reference", "--pet-ct")


def _is_at(series: SeriesFiles, path: Path) -> bool:
    places = {place.resolve() for place in (series.place, *series.files)}
    return series.modality == "PT" and path.resolve() in places


def _share_frame(one: SeriesFiles, other: SeriesFiles) -> bool:
    return bool(one.frame_of_reference) and one.frame_of_reference == other.frame_of_reference

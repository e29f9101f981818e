"""Tells a patient's folder from a folder of patients, and lists what each holds."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydicom import Dataset

from scopeline_models.datasets.images import natural_order
from scopeline_models.datasets.names import folded, label_key
from scopeline_models.errors import ScopelineError
from scopeline_models.progress import Progress, silent
from scopeline_models.volumes.dicom.series import RTSTRUCT, SeriesFiles, series_among
from scopeline_models.volumes.scan_paths import scan_name, visible_files, volume_suffix

CT, PET, PET_CT = "ct", "pet", "pet ct"
_KIND_OF_FILE = re.compile(
    r"(?:image|img|scan|volume|nifti|nii|ct|pet|pet ?ct"
    r"|mask|label|seg|segmentation|structure|roi|contour|outline|annotation|organ|oar)s?"
)


@dataclass(frozen=True)
class Holding:
    """What lies at or below `path`, which is a patient's folder or the CT alone."""

    name: str
    path: Path
    volumes: tuple[Path, ...] = ()
    series: tuple[SeriesFiles, ...] = ()

    @property
    def patient_ids(self) -> set[str]:
        return {series.patient_id for series in self.series if series.patient_id}

    @property
    def paths(self) -> list[Path]:
        return [self.path, *self.volumes, *(file for each in self.series for file in each.files)]

    def volumes_called(self, key: str) -> list[Path]:
        return [path for path in self.volumes if label_key(scan_name(path)) == key]

    def of_modality(self, modality: str) -> list[SeriesFiles]:
        return [series for series in self.series if series.modality == modality]


def find_patients(paths: Sequence[Path], progress: Progress = silent) -> list[Holding]:
    """Each once, under names that differ even where letter case does not count."""
    found: dict[Path, Holding] = {}
    for path in paths:
        if not path.exists():
            raise ScopelineError(f"{path} does not exist; check the path.")
        in_folder = _patients_among(path, visible_files(path), progress) if path.is_dir() else None
        for holding in in_folder or [_lone_ct(path)]:
            found.setdefault(holding.path.resolve(), holding)
    return _named_apart(list(found.values()))


def _lone_ct(file: Path) -> Holding:
    is_named = volume_suffix(file) and label_key(scan_name(file)) != CT
    return Holding(scan_name(file if is_named else file.parent), file)


def in_full(series: SeriesFiles) -> SeriesFiles:
    """A holding's series with its slices again, ready to be read."""
    if not (found := series_among(series.files)):
        raise ScopelineError(f"The files in {series.place} have changed; run this again.")
    return replace(found[0], warnings=series.warnings)


def _holding(folder: Path, files: Sequence[Path]) -> Holding:
    return Holding(scan_name(folder), folder, (*filter(volume_suffix, files),), _listed(files))


def _listed(files: Iterable[Path]) -> tuple[SeriesFiles, ...]:
    """Without their slices and contours, which for a whole study would take gigabytes."""
    return tuple(
        replace(series, slices=(), header=Dataset() if series.modality != "PT" else series.header)
        for series in series_among(files)
    )


def _patients_among(folder: Path, files: Sequence[Path], progress: Progress) -> Iterator[Holding]:
    below: dict[Path, list[Path]] = {}
    for file in files:
        below.setdefault(folder / file.relative_to(folder).parts[0], []).append(file)
    own = _holding(folder, [file for file in files if file.parent == folder])
    subfolders = sorted((path for path in below if below[path] != [path]), key=natural_order)
    parts = []
    for done, subfolder in enumerate(subfolders):
        progress("Looking for patients", done, len(subfolders))
        if (part := _holding(subfolder, below[subfolder])).volumes or part.series:
            parts.append(part)
    if own.volumes_called(CT) or own.of_modality("CT") or not _are_patients(parts):
        yield _joined(own, parts)
        return
    for part in parts:
        is_group = len(part.volumes_called(CT)) + len(part.of_modality("CT")) > 1
        lies_deeper = any(ct.parent != part.path for ct in part.volumes_called(CT))
        if is_group or lies_deeper:
            yield from _patients_among(part.path, below[part.path], silent)
        else:
            yield part


def _are_patients(parts: Sequence[Holding]) -> bool:
    """As against the series of one patient, each in a folder of its own."""
    if _are_kinds_of_file(parts):
        return False
    if any(part.volumes_called(CT) or part.name in part.patient_ids for part in parts):
        return True
    if sum(bool(part.volumes_called(PET)) for part in parts) > 1:
        return True
    with_ct = [part for part in parts if part.of_modality("CT")]
    outlined = [part for part in parts if part.of_modality(RTSTRUCT)]
    # A PET alone belongs with another folder's CT. If it names someone else, that is refused.
    whole = with_ct + [part for part in outlined if part.of_modality("PT")]
    patients = {patient for part in whole for patient in part.patient_ids}
    return len(patients) > 1 or sum(bool(part.of_modality(RTSTRUCT)) for part in with_ct) > 1


def _are_kinds_of_file(parts: Sequence[Holding]) -> bool:
    """Such as `images` and `masks`. Only names tell those from patients who lack their CT."""
    holders = [part for part in parts for ct in part.volumes_called(CT)]
    if len(holders) != 1 or holders[0].volumes_called(CT)[0].parent != holders[0].path:
        return False
    others = [part for part in parts if part is not holders[0]]
    return any(
        group and all(_KIND_OF_FILE.fullmatch(label_key(part.name)) for part in group)
        for group in (holders, others)
    )


def _joined(own: Holding, parts: Sequence[Holding]) -> Holding:
    series = tuple(series for part in (own, *parts) for series in part.series)
    if len({each.series_uid for each in series}) < len(series):
        # One series is spread over several folders, or is there twice.
        series = _listed(file for each in series for file in each.files)
    volumes = (volume for part in (own, *parts) for volume in part.volumes)
    return replace(own, volumes=tuple(volumes), series=series)


def _named_apart(holdings: list[Holding]) -> list[Holding]:
    """A name that several share gets its parent folder's in front, and failing that a number."""
    counts = Counter(folded(holding.name) for holding in holdings)
    taken = {name for name, count in counts.items() if count == 1}
    named = []
    for holding in holdings:
        name = holding.name
        if counts[folded(name)] > 1:
            stem = name = f"{scan_name(holding.path.parent)}_{name}"
            number = 1
            while folded(name) in taken:
                name = f"{stem}_{(number := number + 1)}"
            taken.add(folded(name))
        named.append(replace(holding, name=name))
    return named

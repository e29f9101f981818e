"""`split.json` of a scan bundle: who it has learnt from, and who is held out to test it."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import SimpleITK as sitk
from pydantic import Field

from scopeline_models.datasets.choices import Part
from scopeline_models.datasets.names import counted, folded
from scopeline_models.datasets.saved_split import SPLIT_FILE
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.bundle import damaged
from scopeline_models.runtime.scan_manifest import ScanManifest
from scopeline_models.stored import Record, Stored
from scopeline_models.volumes.grids import canonical
from scopeline_models.volumes.subject import Entry, Subject

_VAL_SHARE = 0.1


class Member(Record):
    """Digests of a patient's name and of a scan's voxels."""

    patient: str
    scan: str

    @classmethod
    def of(cls, entry: Entry, subject: Subject) -> Self:
        voxels = sitk.Hash(sitk.Cast(canonical(subject.image), sitk.sitkFloat32))
        return cls(patient=_digest(folded(entry.patient)), scan=voxels[:16])

    def is_among(self, members: Sequence["Member"]) -> bool:
        return any(self.patient == one.patient or self.scan == one.scan for one in members)


class ScanSplit(Stored):
    """`earlier` is who the model that this one started from had learnt from."""

    parts: dict[Part, list[Member]]
    earlier: list[Member] = Field(default_factory=list)

    @classmethod
    def of_bundle(cls, folder: Path, manifest: ScanManifest) -> Self:
        """A bundle that was made elsewhere has none."""
        if (file := folder / SPLIT_FILE).is_file():
            return cls.read(file)
        if SPLIT_FILE in manifest.checksums:
            raise damaged(folder, f"{SPLIT_FILE}, which says whom it has learnt from, is missing")
        return cls(parts={})

    @property
    def learnt_from(self) -> list[Member]:
        return [*self.parts.get(Part.TRAIN, []), *self.parts.get(Part.VAL, []), *self.earlier]


def deal_patients(
    members: Sequence[Member], folds: int | None, seed: int, earlier: Sequence[Member] = ()
) -> list[ScanSplit]:
    """One split with no test part or, with `folds`, so many that each patient is tested once.

    A scan that stands under two names makes them one patient.
    """
    patients: list[list[Member]] = []
    for member in members:
        same = [one for patient in patients if member.is_among(patient) for one in patient]
        patients = [*(p for p in patients if not member.is_among(p)), [*same, member]]
    check_enough(len(patients), folds)
    # By a hash, so that the order is the same on every machine.
    patients.sort(key=lambda patient: min(_digest(f"{seed} {one.patient}") for one in patient))
    splits = []
    for fold in range(folds or 1):
        test = patients[fold::folds] if folds else []
        rest = [patient for patient in patients[fold:] + patients[:fold] if patient not in test]
        rest.sort(key=lambda patient: any(one.is_among(earlier) for one in patient))
        watched = max(round(_VAL_SHARE * len(rest)), 1)
        dealt = {Part.TRAIN: rest[watched:], Part.VAL: rest[:watched], Part.TEST: test}
        parts = {part: [one for each in group for one in each] for part, group in dealt.items()}
        splits.append(ScanSplit(parts=parts, earlier=list(dict.fromkeys(earlier))))
    return splits


def check_enough(patients: int, folds: int | None) -> None:
    if patients < (needed := max(folds, 4) if folds else 2):
        remedy = "lower --folds, or label more" if folds else "label more"
        raise ScopelineError(
            f"This needs the scans of {needed} patients, and has {counted(patients, 'patient')}; "
            f"{remedy}."
        )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]

"""One scan's kidneys, from a model or from a given mask."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import SimpleITK as sitk

from scopeline.studies.kidney.sides import Kidney, assign_sides
from scopeline.studies.kidney.volume import Volumes
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.scan_manifest import ScanTask
from scopeline_models.volumes.kidneys.pairing import Pairing, spellings
from scopeline_models.volumes.kidneys.round import ModelCredit
from scopeline_models.volumes.mask_files import on_grid, shares_voxels
from scopeline_models.volumes.outlining.model import ScanModel
from scopeline_models.volumes.reading import read_labels, read_scan
from scopeline_models.volumes.scan import Scan
from scopeline_models.volumes.subject import KIDNEY, Subject

_MOST_DOUBT = 0.08  # Held-out scans that were outlined well reach 0.05.
_UNSURE = "The model is unsure of this scan; correct the outline before you use the volume."


@dataclass(frozen=True)
class Found:
    mask: sitk.Image
    doubt: float | None = None
    warnings: tuple[str, ...] = ()


class Finder(Protocol):
    credit: ModelCredit | None

    def find(self, path: Path, scan: Scan) -> Found: ...


class ModelFinder:
    def __init__(self, bundle: Path) -> None:
        self._model = ScanModel(bundle, ScanTask.KIDNEY)
        fields = {name: getattr(self._model.manifest, name) for name in ModelCredit.model_fields}
        self.credit: ModelCredit | None = ModelCredit(**fields)

    def find(self, path: Path, scan: Scan) -> Found:
        if scan.series and scan.series.modality != "MR":
            raise ScopelineError(f"{path} is {scan.series.modality}; give the model an MRI.")
        outlined = self._model.outline(Subject(scan.image))
        unsure = (_UNSURE,) * (outlined.doubt > _MOST_DOUBT)
        return Found(outlined.masks[KIDNEY], outlined.doubt, (*unsure, *outlined.warnings))


class GivenMasks:
    """`place` is the mask of a single scan, or a folder of masks that are named as their scans."""

    credit: ModelCredit | None = None

    def __init__(self, place: Path, scans: Mapping[Path, str]) -> None:
        self._place = place
        if not place.exists():
            raise ScopelineError(f"{place} does not exist; check the path of --mask.")
        if place.is_dir():
            self._pairing = Pairing.of({scan: spellings(scan) for scan in scans}, place)
        elif len(scans) == 1:
            self._pairing = Pairing(dict.fromkeys(scans, place), {}, [])
        else:
            raise ScopelineError(
                f"There is one mask for {len(scans)} scans; give --mask a folder with a mask "
                "named as each."
            )

    @property
    def files(self) -> Iterable[Path]:
        return self._pairing.masks.values()

    def find(self, path: Path, scan: Scan) -> Found:
        if path not in self._pairing.masks:
            absent = f"{self._place} has no mask named {scan.name}; add one, as NIfTI or NRRD."
            raise ScopelineError(self._pairing.doubtful.get(path, absent))
        given = read_labels(file := self._pairing.masks[path])
        mask, warnings = on_grid(given, scan.image, file), []
        voxels = sitk.GetArrayViewFromImage(mask)
        if (labels := len(np.unique(voxels[voxels != 0]))) > len(Kidney):
            warnings.append(f"The mask has {labels} labels, and all count as kidney.")
        if not shares_voxels(given, scan.image):
            warnings.append("The mask has another grid, and is resampled; check that it fits.")
        return Found(mask, None, tuple(warnings))


@dataclass(frozen=True)
class Measured:
    image: sitk.Image
    labels: sitk.Image
    volumes: Volumes


def measure_scan(path: Path, finder: Finder) -> Measured:
    scan = read_scan(path)
    found = finder.find(path, scan)
    sides = assign_sides(scan.image, found.mask)
    volumes = Volumes.of(sides, found.doubt, (*scan.warnings, *found.warnings))
    return Measured(scan.image, sides.labels, volumes)

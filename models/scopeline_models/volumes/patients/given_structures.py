"""The structures that come with a patient, as masks or in an RTSTRUCT."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from scopeline_models.datasets.names import some_of
from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.dicom.rtstruct import read_rtstruct, roi_names
from scopeline_models.volumes.patients.files import PatientFiles
from scopeline_models.volumes.patients.structure_names import (
    Chosen,
    is_one_lung,
    names_of,
    passed_over,
)
from scopeline_models.volumes.reading import read_mask
from scopeline_models.volumes.scan import Scan
from scopeline_models.volumes.scan_paths import scan_name


@dataclass(frozen=True)
class Origin:
    """The mask files, or else the RTSTRUCT's outlines, that are united into one structure."""

    files: tuple[Path, ...] = ()
    rois: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.files:
            return f"mask {' + '.join(file.name for file in self.files)}"
        return f"RTSTRUCT {' + '.join(self.rois)}"


@dataclass(frozen=True)
class GivenStructures:
    """`names` are of all outlines and masks, whether used or not."""

    rtstruct: Path | None
    origins: Mapping[str, Origin]
    names: tuple[str, ...]
    warnings: tuple[str, ...]

    def read(self, scan: Scan) -> tuple[dict[str, sitk.Image], list[str]]:
        """Masks of 0 and 1 on the grid of `scan`, and what casts doubt on them."""
        wanted = {roi for origin in self.origins.values() for roi in origin.rois}
        drawn = {}
        if self.rtstruct and wanted:
            drawn = read_rtstruct(self.rtstruct, scan, wanted.__contains__)
        masks, warnings = {}, []
        for structure, origin in self.origins.items():
            parts = [drawn[roi] for roi in origin.rois if roi in drawn]
            for file in origin.files:
                parts.append(labels := read_mask(file, scan))
                values = sitk.GetArrayViewFromImage(labels)
                if structure != "lung" and len(np.unique(values[values > 0])) > 1:
                    warnings.append(f"{file.name} has several labels; all count as {structure}.")
            blank = sitk.Image(scan.image.GetSize(), sitk.sitkUInt8)
            blank.CopyInformation(scan.image)
            masks[structure] = reduce(sitk.Or, (part > 0 for part in parts), blank)
        return masks, warnings


def find_structures(
    files: PatientFiles, structures: Iterable[str], chosen: Chosen | None = None
) -> GivenStructures:
    """Those of `structures` that there are. A mask comes before the RTSTRUCT's outline."""
    chosen = chosen or {}
    rois = list(roi_names(files.rtstruct)) if files.rtstruct else []
    masks: dict[str, list[Path]] = {}
    for path in files.masks:
        masks.setdefault(scan_name(path), []).append(path)
    names = (*dict.fromkeys([*masks, *rois]),)
    origins, warnings = {}, []
    for structure in structures:
        if structure in files.named_masks:
            origins[structure] = Origin(files=(files.named_masks[structure],))
            continue
        if structure in chosen:
            found = names_of(structure, names, chosen)
        else:
            found = names_of(structure, masks, chosen) or names_of(structure, rois, chosen)
        if found:
            origins[structure] = _origin(found, masks)
        if structure == "lung" and is_one_lung(found):
            warnings.append(f"Only one lung is outlined ({some_of(found)}).")
    if unused := passed_over(names, chosen):
        warnings.append(
            f"Not used: {some_of(unused)}. To use one, give --structure gtv=NAME, "
            "nodes=NAME or ctv=NAME."
        )
    return GivenStructures(files.rtstruct, origins, names, tuple(warnings))


def _origin(found: list[str], masks: Mapping[str, list[Path]]) -> Origin:
    if not all(name in masks for name in found):
        if any(name in masks for name in found):
            raise ScopelineError(f"{some_of(found)} are part mask, part RTSTRUCT; choose one kind.")
        return Origin(rois=tuple(found))
    for name in found:
        if len(masks[name]) > 1:
            raise ScopelineError(f"Several masks share a name ({some_of(masks[name])}); keep one.")
    return Origin(files=tuple(masks[name][0] for name in found))

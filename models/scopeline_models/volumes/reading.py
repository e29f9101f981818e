"""Finds and reads scans, and reads and writes their masks, whatever the format."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from scopeline_models.datasets.images import natural_order
from scopeline_models.datasets.names import some_of
from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.dicom.files import is_dicom
from scopeline_models.volumes.dicom.series import RTSTRUCT, SeriesFiles, read_series, series_among
from scopeline_models.volumes.grids import like
from scopeline_models.volumes.mask_files import labels_in, on_grid, shares_voxels
from scopeline_models.volumes.scan import Scan
from scopeline_models.volumes.scan_paths import scan_name, visible_files, volume_suffix
from scopeline_models.volumes.volume_files import read_volume, write_volume

__all__ = [
    "find_scans",
    "read_drawn_mask",
    "read_labels",
    "read_mask",
    "read_scan",
    "scan_name",
    "write_mask",
]

_FORMATS = "NIfTI, NRRD or MetaImage"


def read_scan(path: Path) -> Scan:
    """From a volume's file, a DICOM series' folder, or any one file of a DICOM series."""
    _check_exists(path)
    if path.is_dir():
        scan = read_series(_only_series_in(path))
        return Scan(scan.image, scan_name(path), scan.series, scan.warnings)
    if volume_suffix(path):
        return _read_file(path)
    return read_series(_series_of(path))


def read_mask(path: Path, scan: Scan) -> sitk.Image:
    """uint8 labels on the scan's grid. A mask of 0 and 255 comes back as 0 and 1."""
    return on_grid(read_labels(path), scan.image, path)


def read_drawn_mask(path: Path, scan: Scan) -> sitk.Image:
    """As `read_mask`, where no warning would be seen: one that needs resampling is refused."""
    mask = on_grid(labels := read_labels(path), scan.image, path)
    if not shares_voxels(labels, scan.image):
        raise ScopelineError(
            f"{path} is not on the grid of the scan {scan.name}, so may be another scan's; if it "
            "is this one's, resample it with `scopeline kidney SCAN --mask MASK --out DIR`."
        )
    return mask


def read_labels(path: Path) -> sitk.Image:
    """A mask on its own grid."""
    _check_exists(path)
    if path.is_dir() or not volume_suffix(path):
        raise ScopelineError(f"{path} is not a mask's file; give one as {_FORMATS}.")
    return labels_in(read_volume(path), path)


def write_mask(mask: sitk.Image, path: Path) -> None:
    """Whole or not at all, with the geometry and nothing else of any header."""
    write_volume(like(sitk.GetArrayViewFromImage(mask).astype(np.uint8), mask), path)


def find_scans(paths: Iterable[Path]) -> list[Path]:
    """What `read_scan` takes, at or below `paths`. A file that is named is never left out."""
    found: dict[Path, Path] = {}
    for path in paths:
        _check_exists(path)
        below = [path]
        if path.is_dir():
            files = visible_files(path)
            below = [file for file in files if volume_suffix(file)]
            below += [series.place for series in _images_among(files, headers=False)]
        for scan in below:
            found.setdefault(scan.resolve(), scan)
    return sorted(found.values(), key=natural_order)


def _check_exists(path: Path) -> None:
    if not path.exists():
        raise ScopelineError(f"{path} does not exist; check the path.")


def _images_among(files: Iterable[Path], *, headers: bool = True) -> list[SeriesFiles]:
    return [one for one in series_among(files, headers=headers) if one.modality != RTSTRUCT]


def _only_series_in(folder: Path) -> SeriesFiles:
    found = _images_among(visible_files(folder))
    # A folder's own series comes before those of its subfolders, as `find_scans` lists them.
    found = [series for series in found if series.place == folder] or found
    if not found:
        raise ScopelineError(
            f"{folder} holds no CT, MR or PET series of two or more slices, apart from any "
            f"localiser; give the folder of one, or a {_FORMATS} file."
        )
    if len(found) > 1:
        raise ScopelineError(
            f"{folder} mixes {len(found)} series ({some_of([each.summary for each in found])}); "
            "give a folder with one series, or one file of the series that you want."
        )
    return found[0]


def _series_of(file: Path) -> SeriesFiles:
    if not is_dicom(file):
        raise ScopelineError(f"{file} is not a scan; give DICOM, or a {_FORMATS} file.")
    if alone := _images_among([file]):
        return alone[0]
    beside = [each for each in sorted(file.parent.glob("[!.]*")) if each.is_file() and each != file]
    # First, so that it is the one kept if it has a copy.
    for series in _images_among([file, *beside]):
        if file in series.files:
            return series
    raise ScopelineError(
        f"{file} is damaged, or no part of a CT, MR or PET series of two or more slices; "
        "give the folder of such a series."
    )


def _read_file(path: Path) -> Scan:
    image = read_volume(path)
    if image.GetNumberOfComponentsPerPixel() > 1 or "complex" in image.GetPixelIDTypeAsString():
        raise ScopelineError(f"{path} has colour or several values a voxel; give a grey scan.")
    if min(image.GetSize()) < 2:
        raise ScopelineError(f"{path} is a single slice; give a 3D scan.")
    voxels = sitk.GetArrayViewFromImage(image).astype(np.float32, copy=False)
    warnings = []
    if not (finite := np.isfinite(voxels)).all():
        if not finite.any():
            raise ScopelineError(f"{path} has no voxel with a value; export it again.")
        voxels = np.where(finite, voxels, voxels[finite].min())
        warnings.append(f"Voxels with no value ({(~finite).sum():,}) were given the scan's lowest.")
    return Scan(like(voxels, image), scan_name(path), None, tuple(warnings))

"""Reads NIfTI-1 with SimpleITK, making up for what it does silently.

It invents a missing spacing or orientation, takes an sform's spacing from pixdim, pads a file
that is cut short, and turns NaN into 0, which in a CT is water.
"""

import gzip
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import SimpleITK as sitk

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.grids import like
from scopeline_models.volumes.scan import without_fourth_axis
from scopeline_models.volumes.volume_checks import (
    CONVERT_AGAIN,
    DamagedError,
    are_lengths,
    check_placed,
    check_shape,
    check_square,
)

_HEADER_BYTES = 348
_FIELDS = {
    "sizeof_hdr": ("<i4", 0),
    "dim": ("(8,)<i2", 40),
    "datatype": ("<i2", 70),
    "bitpix": ("<i2", 72),
    "qfac": ("<f4", 76),
    "pixdim": ("(3,)<f4", 80),
    "vox_offset": ("<f4", 108),
    "qform_code": ("<i2", 252),
    "sform_code": ("<i2", 254),
    "srow": ("(3,4)<f4", 280),
}
_DATATYPES = (2, 4, 8, 16, 32, 64, 128, 256, 512, 768, 1024, 1280, 1536, 1792, 2048, 2304)
_FLOATS = {16: "f4", 64: "f8"}
_SCANNER_COORDINATES = 1


def read_nifti(path: Path) -> sitk.Image:
    """Through an unpacked copy, which has a mended header and a name that ITK accepts."""
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    with TemporaryDirectory() as folder, gzip.open(path) if is_packed else path.open("rb") as file:
        stored = bytearray(file.read(_HEADER_BYTES))
        header = _view_of(stored, path)
        size = tuple(header["dim"][1:][: header["dim"][0]].tolist())
        check_shape(size, path)
        _keep_one_transform(header, path)
        header["vox_offset"] = start = max(int(header["vox_offset"]), _HEADER_BYTES + 4)
        left = start + prod(size) * int(header["bitpix"]) // 8 - len(stored)
        plain = Path(folder, "volume.nii")
        with plain.open("wb") as copy:
            copy.write(stored)
            while left > 0 and (block := file.read(min(left, 2**20))):
                left -= copy.write(block)
        if left > 0:
            raise DamagedError(path)
        file.read(1)  # gzip checks its sum on reaching the end
        image = without_fourth_axis(sitk.ReadImage(plain, imageIO="NiftiImageIO"))
        return _with_nan_restored(image, plain, header)


def _view_of(stored: bytearray, path: Path) -> np.ndarray:
    """Its fields can be set, which changes `stored`."""
    if stored[4:7] == b"n+2":
        raise ScopelineError(f"{path} is NIfTI-2; save it as NIfTI-1.")
    if stored[344:347] != b"n+1":
        raise ScopelineError(f"{path} is not a NIfTI file, or is cut short; {CONVERT_AGAIN}.")
    formats, offsets = zip(*_FIELDS.values(), strict=True)
    layout = np.dtype({"names": list(_FIELDS), "formats": formats, "offsets": offsets})
    header = np.ndarray((), layout, stored)
    if header["sizeof_hdr"] != _HEADER_BYTES:
        header = header.view(layout.newbyteorder())
    if not (
        0 < header["dim"][0] < 8
        and header["datatype"] in _DATATYPES
        and 0 < header["bitpix"] <= 256
        and 0 <= header["vox_offset"] < 2**30
        and (header["sform_code"] <= 0 or np.isfinite(header["srow"]).all())
    ):
        raise DamagedError(path)
    return header


def _keep_one_transform(header: np.ndarray, path: Path) -> None:
    """The sform, unless it leads to another space and a qform has the scanner's: ITK's choice."""
    with np.errstate(invalid="ignore"):
        axes = header["srow"][:, :3].astype(float)
    steps = np.linalg.norm(axes, axis=0)
    has_sform, has_qform = header["sform_code"] > 0 and are_lengths(steps), header["qform_code"] > 0
    if has_sform and has_qform and (np.linalg.det(axes) < 0) != (header["qfac"] < 0):
        raise ScopelineError(
            f"{path} has a qform and an sform that mirror each other, so left and right are "
            f"unknown; {CONVERT_AGAIN}."
        )
    if has_sform and (not has_qform or header["sform_code"] == _SCANNER_COORDINATES):
        cosines = axes / steps
        check_square(cosines, path)
        left, _, right = np.linalg.svd(cosines)
        header["srow"][:, :3] = left @ right * steps
        header["pixdim"], header["qform_code"] = steps, 0
        return
    spaced = are_lengths(header["pixdim"]) and (has_qform or header["sform_code"] <= 0)
    check_placed(path, spaced=bool(spaced), oriented=bool(has_qform))
    header["sform_code"] = 0


def _with_nan_restored(image: sitk.Image, plain: Path, header: np.ndarray) -> sitk.Image:
    if not (kind := _FLOATS.get(int(header["datatype"]))):
        return image
    voxels = sitk.GetArrayViewFromImage(image)
    order = header["vox_offset"].dtype.byteorder
    stored = np.fromfile(plain, order + kind, voxels.size, offset=int(header["vox_offset"]))
    if stored.size < voxels.size:
        raise EOFError
    finite = np.isfinite(stored).reshape(voxels.shape)
    return image if finite.all() else like(np.where(finite, voxels, np.nan), image)

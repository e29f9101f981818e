"""NIfTI, NRRD and MetaImage files.

SimpleITK reads them, but it makes up a missing spacing or orientation and pads a NIfTI file that
is cut short, so the header is looked at first.
"""

import gzip
import re
import shutil
import struct
import zlib
from math import isfinite, prod
from pathlib import Path
from tempfile import TemporaryDirectory

import SimpleITK as sitk

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.dicom_files import DamagedError
from scopeline_models.volumes.itk_messages import itk_silenced
from scopeline_models.volumes.scan import check_size
from scopeline_models.volumes.scan_paths import NIFTI, volume_suffix
from scopeline_models.volumes.whole_file import written_whole

_NIFTI_HEADER = 348
_LONGEST_TEXT_HEADER = 2**20
_AGAIN = "convert it again from the scanner's files"


def read_volume(path: Path) -> sitk.Image:
    """3D. It may have several values a voxel, as colour and 3D Slicer's layers do."""
    suffix = volume_suffix(path)
    try:
        with itk_silenced():
            image = _read_nifti(path) if suffix in NIFTI else _read_text_headed(path, suffix)
    except (EOFError, RuntimeError, gzip.BadGzipFile, struct.error, zlib.error):
        raise DamagedError(path) from None
    return image[:, :, :, 0] if image.GetDimension() == 4 else image


def write_volume(image: sitk.Image, path: Path) -> None:
    if (suffix := volume_suffix(path)) in ("", ".mhd"):
        raise ScopelineError(f"{path} names no format; end it in .nii.gz, .nii, .nrrd or .mha.")
    # ITK is particular about names, and does not notice every failure to write.
    with TemporaryDirectory() as folder, written_whole(path) as partial:
        plain = Path(folder, f"volume{suffix}")
        try:
            sitk.WriteImage(image, plain, useCompression=suffix != ".nii")
            read_volume(plain)
        except (RuntimeError, DamagedError):
            raise ScopelineError(
                f"{path} could not be written; free some space in {plain.parent.parent}."
            ) from None
        shutil.copyfile(plain, partial)


def _read_nifti(path: Path) -> sitk.Image:
    """Through an unpacked copy, which shows that the file is whole and has a name ITK accepts."""
    with path.open("rb") as file:
        opener = gzip.open if file.read(2) == b"\x1f\x8b" else open
    with TemporaryDirectory() as folder, opener(path, "rb") as file:
        header = file.read(_NIFTI_HEADER)
        left = _checked_length(header, path) - len(header)
        plain = Path(folder, "volume.nii")
        with plain.open("wb") as copy:
            copy.write(header)
            while left > 0 and (block := file.read(min(left, 2**20))):
                left -= copy.write(block)
        if left > 0:
            raise DamagedError(path)
        file.read(1)  # gzip checks its sum on reaching the end
        return sitk.ReadImage(plain, imageIO="NiftiImageIO")


def _checked_length(header: bytes, path: Path) -> int:
    """How many bytes the NIfTI file should have."""
    if header[4:7] == b"n+2":
        raise ScopelineError(f"{path} is NIfTI-2; save it as NIfTI-1.")
    if header[344:347] != b"n+1":
        raise ScopelineError(f"{path} is not a NIfTI file, or is cut short; {_AGAIN}.")
    order = "<" if struct.unpack_from("<i", header)[0] == _NIFTI_HEADER else ">"

    def field(layout: str, offset: int) -> tuple:
        return struct.unpack_from(order + layout, header, offset)

    rank, *size = field("8h", 40)
    size = size[:rank]
    _check_shape(tuple(size), path)
    _check_placed(path, spaced=_are_lengths(field("3f", 80)), oriented=max(field("2h", 252)) > 0)
    (bits,), (start,) = field("h", 72), field("f", 108)
    if not 0 <= start < 2**30 or not 0 < bits <= 256:
        raise DamagedError(path)
    return max(int(start), _NIFTI_HEADER + 4) + prod(size) * bits // 8


def _read_text_headed(path: Path, suffix: str) -> sitk.Image:
    with path.open("rb") as file:
        start = file.read(_LONGEST_TEXT_HEADER).decode("latin-1").replace("\r", "")
    header = re.split(r"\n\n|\nElementDataFile", start, maxsplit=1)[0]

    def stated(pattern: str) -> str:
        found = re.search(rf"^(?:{pattern}) *[:=] *(.*)", header, re.M | re.I)
        return found[1] if found else ""

    reader = sitk.ImageFileReader()
    reader.SetImageIO("NrrdImageIO" if suffix.endswith("nrrd") else "MetaImageIO")
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    _check_shape(reader.GetSize(), path)
    if suffix.endswith("nrrd"):
        spaced = bool(stated("space directions|spacings"))
        oriented = stated("space").lower().startswith(("left", "right", "ras", "las", "lps"))
    else:
        spaced = bool(stated("ElementSpacing|ElementSize"))
        oriented = bool(stated("TransformMatrix|Orientation|Rotation"))
    _check_placed(path, spaced=spaced and _are_lengths(reader.GetSpacing()), oriented=oriented)
    return reader.Execute()


def _are_lengths(spacing: tuple[float, ...]) -> bool:
    return all(isfinite(step) and step != 0 for step in spacing)


def _check_shape(size: tuple[int, ...], path: Path) -> None:
    if min(size, default=0) < 1:
        raise DamagedError(path)
    if len(size) < 3:
        raise ScopelineError(f"{path} is a single picture; give a 3D scan.")
    if (volumes := prod(size[3:])) > 1:
        raise ScopelineError(f"{path} is 4D, with {volumes} volumes; save one of them alone.")
    check_size(size, path)


def _check_placed(path: Path, *, spaced: bool, oriented: bool) -> None:
    if not spaced:
        raise ScopelineError(f"{path} has no voxel spacing, so sizes are unknown; {_AGAIN}.")
    if not oriented:
        raise ScopelineError(f"{path} has no orientation, so left and right are unknown; {_AGAIN}.")

"""Reads and writes NIfTI, NRRD and MetaImage files."""

import gzip
import re
import shutil
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import SimpleITK as sitk

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.itk_messages import itk_silenced, stderr_closed
from scopeline_models.volumes.nifti import read_nifti
from scopeline_models.volumes.scan import without_fourth_axis
from scopeline_models.volumes.scan_paths import NIFTI, volume_suffix
from scopeline_models.volumes.volume_checks import (
    DamagedError,
    are_lengths,
    check_placed,
    check_shape,
    check_square,
)
from scopeline_models.volumes.whole_file import written_whole

_LONGEST_TEXT_HEADER = 2**20
_NRRD_END, _META_END = r"\n\r?\n", r"\nElementDataFile.*\n"
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS


def read_volume(path: Path) -> sitk.Image:
    """3D. It may have several values a voxel, as colour and 3D Slicer's layers do."""
    suffix = volume_suffix(path)
    try:
        with itk_silenced():
            if suffix in NIFTI:
                return read_nifti(path)
            with stderr_closed():
                return _read_text_headed(path, suffix)
    except (EOFError, RuntimeError, gzip.BadGzipFile, zlib.error):
        raise DamagedError(path) from None


def write_volume(image: sitk.Image, path: Path) -> None:
    if (suffix := volume_suffix(path)) in ("", ".mhd"):
        raise ScopelineError(f"{path} names no format; end it in .nii.gz, .nii, .nrrd or .mha.")
    # ITK is particular about names, and does not notice every failure to write.
    with TemporaryDirectory() as folder, itk_silenced(), written_whole(path) as partial:
        plain = Path(folder, f"volume{suffix}")
        try:
            sitk.WriteImage(image, plain, useCompression=suffix != ".nii")
            read_volume(plain)
        except (RuntimeError, DamagedError):
            raise ScopelineError(
                f"{path} could not be written; free some space in {plain.parent.parent}."
            ) from None
        shutil.copyfile(plain, partial)


def _read_text_headed(path: Path, suffix: str) -> sitk.Image:
    """The header is looked at here too, since ITK invents a missing spacing or orientation."""
    with path.open("rb") as file:
        start = file.read(_LONGEST_TEXT_HEADER).decode("latin-1")
    end = re.search(_NRRD_END if suffix.endswith("nrrd") else _META_END, start)
    header = start[: end.end() if end else None].replace("\r", "")

    def stated(pattern: str) -> str:
        found = re.search(rf"^(?:{pattern}) *[:=] *(.*)", header, re.M | re.I)
        return found[1] if found else ""

    reader = sitk.ImageFileReader()
    reader.SetImageIO("NrrdImageIO" if suffix.endswith("nrrd") else "MetaImageIO")
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    check_shape(reader.GetSize(), path)
    if suffix.endswith("nrrd"):
        spaced = bool(stated("space directions|spacings"))
        oriented = stated("space").lower().startswith(("left", "right", "ras", "las", "lps"))
    else:
        spaced = bool(stated("ElementSpacing|ElementSize"))
        oriented = bool(stated("TransformMatrix|Orientation|Rotation"))
    check_placed(path, spaced=spaced and are_lengths(reader.GetSpacing()), oriented=oriented)
    if set(re.findall(r'"(\w+)"', stated("space units"))[:3]) - {"mm"}:
        raise ScopelineError(f"{path} is not in millimetres; save it so, or as NIfTI.")
    if end and (stated("encoding") in ("gz", "gzip") or stated("CompressedData") == "True"):
        apart = stated("ElementDataFile").strip()
        if apart.upper() in ("", "LOCAL"):
            _check_stream(path, end.end())
        elif (data := path.parent / apart).is_file():
            _check_stream(data, 0)
    image = without_fourth_axis(reader.Execute())
    check_square(np.reshape(image.GetDirection(), (3, 3)), path)
    return image


def _check_stream(path: Path, start: int) -> None:
    """ITK skips the checksum, and may give whatever was in memory for what it cannot unpack."""
    unpacker = zlib.decompressobj(_ZLIB_OR_GZIP)
    with path.open("rb") as file:
        file.seek(start)
        while not unpacker.eof:
            if not (block := file.read(2**16)):
                raise EOFError
            unpacker.decompress(block)

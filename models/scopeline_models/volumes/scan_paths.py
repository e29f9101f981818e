"""What the name of a scan's file says, and which files a folder holds."""

import os
from pathlib import Path

from scopeline_models.datasets.images import files_below

NIFTI = (".nii.gz", ".nii")
_VOLUMES = (*NIFTI, ".seg.nrrd", ".nrrd", ".mha", ".mhd")


def volume_suffix(path: Path) -> str:
    """In lower case; empty unless the file is named as NIfTI, NRRD or MetaImage."""
    return next((suffix for suffix in _VOLUMES if path.name.lower().endswith(suffix)), "")


def scan_name(path: Path) -> str:
    """A folder's name, or a file's without the suffix of its format."""
    name = Path(os.path.abspath(path)).name  # noqa: PTH100, since a link keeps its own name
    suffix = volume_suffix(path) or (".dcm" if name.lower().endswith(".dcm") else "")
    return name if path.is_dir() else name[: len(name) - len(suffix)]


def visible_files(path: Path) -> list[Path]:
    """`path` itself if it is a file. Broken links and pipes are left out."""
    return [path] if path.is_file() else list(filter(Path.is_file, files_below(path)))

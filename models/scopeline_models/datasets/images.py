"""Still pictures on disk."""

import os
import re
from collections.abc import Collection
from pathlib import Path

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture
from scopeline_models.errors import ScopelineError

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
_TWELVE_BITS = 4096

# A damaged file gets our one line, not OpenCV's log as well.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_image(path: Path) -> Picture:
    """8-bit BGR, turned upright as a viewer would show it."""
    try:
        # Through bytes, because `imread` cannot open accented paths on Windows.
        encoded = np.fromfile(path, np.uint8)
        # libpng would print its own complaint about a file that lacks its last chunk.
        cut = encoded[1:4].tobytes() == b"PNG" and b"IEND" not in encoded.tobytes()
        picture = None if cut else cv2.imdecode(encoded, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except OSError as error:
        raise ScopelineError(f"Cannot read {path} ({error.strerror}); check the path.") from None
    except cv2.error:
        picture = None
    if picture is None:
        raise ScopelineError(f"{path} is empty, cut short or not a picture; export it again.")
    if path.suffix.lower() in (".tif", ".tiff") and cv2.imdecodemulti(encoded, 0, range=(1, 2))[0]:
        raise ScopelineError(f"{path} holds several pages; save each as a file of its own.")
    if picture.dtype == np.uint8:
        return picture
    if picture.dtype != np.uint16 or 0 < picture.max() < _TWELVE_BITS:
        raise ScopelineError(f"{path} does not say which of its values is white; save it as 8-bit.")
    return cv2.convertScaleAbs(picture, alpha=1 / 257)


def files_below(folder: Path, suffixes: Collection[str] | None = None) -> list[Path]:
    """Files at any depth, with one of any `suffixes` in any letter case, frame2 before frame10.

    Hidden files and folders, such as the `._*` that macOS leaves, are passed over.
    """
    found: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__MACOSX"))
            and os.path.realpath(Path(parent, name)) not in visited
        ]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += (path for path in paths if suffixes is None or path.suffix.lower() in suffixes)
    return sorted(found, key=natural_order)


def natural_order(path: Path) -> list[list[str | int]]:
    pieces = (re.split(r"(\d+)", part.casefold()) for part in path.parts)
    return [[int(piece) if n % 2 else piece for n, piece in enumerate(part)] for part in pieces]

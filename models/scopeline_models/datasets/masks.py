"""Mask pictures as label maps."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from scopeline_calibration.arrays import Plane
from scopeline_models.errors import ScopelineError

# More grey levels than this in a bright mask come from anti-aliasing or JPEG, not from classes.
_MOST_EXACT_LEVELS = 8
_JPEG_NOISE = 32
_NUMBER_THEM = "number the classes 1, 2, … in the masks and give --class once for each"


def read_labels(path: Path, classes: int | None, *, remedy: str = _NUMBER_THEM) -> Plane:
    """0 for background, 1 for the first class, and so on.

    With one class, any single colour on black is that class. With more, pixel values or palette
    indices must be the class numbers, since nothing says which colour is which. With
    None, every class is 1.
    """
    try:
        with Image.open(path) as image:
            lossy = image.format == "JPEG"
            values = _levels(ImageOps.exif_transpose(image), path)
    except (OSError, Image.DecompressionBombError):
        raise ScopelineError(
            f"The mask {path} is damaged or not a picture; export it again."
        ) from None

    levels = np.unique(values[values > 0]).tolist()
    brightest = max(levels, default=0)
    if lossy and 0 < brightest < _JPEG_NOISE:
        raise ScopelineError(f"JPEG has blurred the class numbers in {path}; save masks as PNG.")
    blurred = brightest >= _JPEG_NOISE and (lossy or len(levels) > _MOST_EXACT_LEVELS)
    if classes is None:
        return (values > (brightest / 2 if blurred else 0)).astype(np.uint8)
    if brightest <= classes:
        return values.astype(np.uint8)
    if classes == 1 and (len(levels) == 1 or blurred):
        return (values > brightest / 2).astype(np.uint8)
    shown = ", ".join(map(str, levels[:5])) + (", …" if len(levels) > 5 else "")
    raise ScopelineError(
        f"The mask {path} holds the values {shown}, but {classes} "
        f"{'class is' if classes == 1 else 'classes are'} named; {remedy}."
    )


def _levels(image: Image.Image, path: Path) -> Plane:
    if len(image.getbands()) == 1:
        return np.asarray(image, np.uint8 if image.mode in "1LP" else np.int32)
    pixels = np.asarray(image.convert("RGBA")).astype(np.int32)
    colours, alpha = pixels[..., :3], pixels[..., 3]
    painted = alpha > alpha.max() / 2
    levels = colours.max(2) * painted
    strong = colours[levels > levels.max() / 2]
    # JPEG and anti-aliasing blur a colour at its edges only; a second colour covers an area.
    tints = strong / np.maximum(strong.max(1, keepdims=True), 1)
    if len(tints) and (np.abs(tints - np.median(tints, 0)).max(1) > 0.6).mean() > 0.003:
        raise ScopelineError(
            f"The mask {path} has several colours, and nothing says which is which; paint one "
            "class on black, or store class numbers as grey values."
        )
    # A shape painted on a transparent layer may be any colour, even black.
    return 255 * painted if alpha.min() == 0 and not levels.any() else levels

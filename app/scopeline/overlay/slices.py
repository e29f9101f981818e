"""Slices of a 3D scan with the outlines of masks, the way round that radiologists read them."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

from scopeline.overlay.lettering import TEXT, width_of, write
from scopeline_calibration.arrays import Picture
from scopeline_models.runtime.scan_manifest import Plane
from scopeline_models.volumes.grids import canonical, plane_of

type GreyWindow = tuple[float, float]
"""The values drawn as black and as white."""

SOFT_TISSUE_HU: GreyWindow = (-160, 240)
_LETTER_SIZE = 14
_LETTERS = {Plane.AXIAL: "RLAP", Plane.CORONAL: "RLSI", Plane.SAGITTAL: "APSI"}
_RIM = 4


class Outline(NamedTuple):
    """`mask` is on the scan's grid, and `colour` is like "#00ccff".

    One that is `context`, such as an organ beside a tumour, has no say in which slices are shown.
    """

    mask: sitk.Image
    colour: str
    context: bool = False


def outlined_slices(
    image: sitk.Image,
    outlines: Sequence[Outline],
    *,
    count: int = 4,
    window: GreyWindow | None = None,
    plane: Plane | None = None,
    margin_mm: float | None = None,
    side: int = 320,
) -> list[Picture]:
    """Up to `count` BGRA pictures with square pixels, spread over the slices that are outlined.

    An earlier outline is drawn over a later one. Without a `plane` it is the scan's own, and
    without a `window` one is taken from the slices. `margin_mm` crops to that far round the
    outlines. An oblique scan is shown in its own slices, lettered by the nearest patient axes.
    """
    plane = plane or plane_of(image) or Plane.AXIAL
    # Only as far as axial: ITK takes seconds to turn a CT to another plane, and a view takes none.
    upright = [canonical(part) for part in (image, *(one.mask for one in outlines))]
    stack, *masks = (_facing(sitk.GetArrayViewFromImage(part), plane) for part in upright)
    pixel_mm = np.delete(upright[0].GetSpacing(), [*Plane].index(plane))[::-1]
    leading = [mask for mask, one in zip(masks, outlines, strict=True) if not one.context]
    depths, rows, columns = (_filled(leading, axis, stack.shape[axis]) for axis in range(3))
    reach = np.ceil(margin_mm / pixel_mm).astype(int) if margin_mm else stack.shape[1:]
    down, across = [
        slice(max(filled[0] - margin, 0), filled[-1] + margin + 1)
        for filled, margin in zip((rows, columns), reach, strict=True)
    ]
    shown = np.unique(depths[((np.arange(count) + 0.5) * len(depths) / count).astype(int)])
    greys = _greys(stack[shown, down, across], window)
    in_mm = np.multiply(greys.shape[1:], pixel_mm)[::-1]
    width, height = np.maximum(np.rint(in_mm * side / in_mm.max()), 16).astype(int).tolist()

    pictures = []
    for depth, grey in zip(shown, greys, strict=True):
        picture = cv2.cvtColor(_resized(grey, (width, height)), cv2.COLOR_GRAY2BGRA)
        for mask, outline in reversed([*zip(masks, outlines, strict=True)]):
            _stroke(picture, mask[depth, down, across] > 0, outline.colour)
        _letter(picture, plane)
        pictures.append(picture)
    return pictures


def _facing(upright: NDArray, plane: Plane) -> NDArray:
    stack = np.moveaxis(upright, 2 - [*Plane].index(plane), 0)
    return stack if plane is Plane.AXIAL else stack[:, ::-1]


def _filled(masks: Sequence[NDArray], axis: int, length: int) -> NDArray:
    """Where along `axis` the masks are, or else everywhere."""
    others = tuple({0, 1, 2} - {axis})
    filled = np.flatnonzero(sum(mask.any(others) for mask in masks))
    return filled if len(filled) else np.arange(length)


def _greys(slices: NDArray, window: GreyWindow | None) -> Picture:
    values = np.nan_to_num(slices.astype(np.float32), posinf=0, neginf=0)
    black, white = window or np.percentile(values, (0.5, 99.5))
    if white <= black:
        black, white = float(values.min()), float(values.max())
    return (np.clip((values - black) / (white - black or 1), 0, 1) * 255).astype(np.uint8)


def _resized(grey: Picture, size: tuple[int, int]) -> Picture:
    shrinks = size[0] < grey.shape[1] and size[1] < grey.shape[0]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def _stroke(picture: Picture, inside: NDArray, colour: str) -> None:
    levels = _resized(inside * np.uint8(255), (picture.shape[1], picture.shape[0]))
    # Carried on past the picture's edge, where the mask is only cut and does not end.
    carried = np.pad((levels > 127).astype(np.uint8), _RIM, "edge")
    curves, _ = cv2.findContours(
        carried, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(-_RIM, -_RIM)
    )
    cv2.drawContours(picture, curves, -1, (*bytes.fromhex(colour[1:])[::-1], 255), 2)


def _letter(picture: Picture, plane: Plane) -> None:
    height, width = picture.shape[:2]
    middle = (height + _LETTER_SIZE) // 2
    places = (10, middle), (width - 10, middle), (width // 2, 16), (width // 2, height - 5)
    for letter, (x, y) in zip(_LETTERS[plane], places, strict=True):
        left = x - width_of(letter, _LETTER_SIZE) // 2
        write(picture, letter, (left + 1, y + 1), _LETTER_SIZE, (0, 0, 0))
        write(picture, letter, (left, y), _LETTER_SIZE, TEXT)

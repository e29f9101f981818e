"""The honeycomb of a fibre-optic scope: finds its pitch, and filters it out."""

import math
from functools import lru_cache

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture, Plane, Size
from scopeline_calibration.field import Field

_WINDOW = 128
_FEWEST_ACROSS, _MOST_ACROSS = 30, 260  # fibres across the field
_FINEST_PITCH = 2.6
_ROW_SPACING = math.sqrt(3) / 2  # of a hexagonal lattice, in pitches
_DIRECTIONS = 12
_LEAST_PROMINENCE = 5.0
_LEAST_POWER = 4e-6  # of a ring, which is a honeycomb of about 1% contrast
_LOOK_EVERY_S = 0.5
_WORKING_PITCH = 4.5
_BLUR = 0.38  # pitches; it leaves 2% of the honeycomb


def fibre_pitch(picture: Picture, field: Field) -> float | None:
    """Pixels from one fibre to the next, or None if the picture shows no honeycomb.

    A bundle puts a ring in the spectrum, or six points on one. Print, mesh, interlacing and
    compression blocks put points in one or two directions only.
    """
    across = max(field.box.size)
    if min(field.box.size) < _WINDOW:
        return None
    # The second try, at half the size, is for fibres too coarse for the window.
    for step in (1, 2) if min(field.box.size) >= 4 * _WINDOW else (1,):
        spectrum = _spectrum(picture[field.box.slices], step)
        radius = _ring(spectrum, across / step)
        if radius is not None:
            return step * _WINDOW / radius / _ROW_SPACING
    return None


class FibreWatch:
    """Follows one video. A view too dark to show the honeycomb does not end it."""

    def __init__(self) -> None:
        self._pitch: float | None = None
        self._looked_at, self._misses = -math.inf, 0

    def update(self, picture: Picture, field: Field, time: float) -> float | None:
        if abs(time - self._looked_at) >= _LOOK_EVERY_S:
            self._looked_at, pitch = time, fibre_pitch(picture, field)
            self._misses = 0 if pitch else self._misses + 1
            if pitch or self._misses > 3:
                self._pitch = pitch
        return self._pitch


def without_honeycomb(crop: Picture, pitch: float) -> Picture:
    """`crop` with the detail that the fibres resolve and no finer. It may come back smaller."""
    if pitch > _WORKING_PITCH:
        size = np.rint(np.multiply(crop.shape[1::-1], _WORKING_PITCH / pitch)).astype(int)
        crop, pitch = cv2.resize(crop, size.tolist()), _WORKING_PITCH
    return cv2.GaussianBlur(crop, (0, 0), _BLUR * pitch)


def _spectrum(crop: Picture, step: int) -> Plane:
    """Power by direction and cycles per window, as a share of the mean level squared."""
    height, width = crop.shape[:2]
    side, power, level = step * _WINDOW, np.zeros((_WINDOW, _WINDOW), np.float32), 0.0
    for x, y in ((0.5, 0.25), (0.25, 0.65), (0.75, 0.65)):
        left, top = round(x * (width - side)), round(y * (height - side))
        grey = cv2.cvtColor(crop[top : top + side, left : left + side], cv2.COLOR_BGRA2GRAY)
        window = cv2.resize(grey, (_WINDOW,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32)
        mean = cv2.mean(window)[0]
        parts = cv2.dft((window - mean) * _taper((_WINDOW,) * 2), flags=cv2.DFT_COMPLEX_OUTPUT)
        power += parts[..., 0] ** 2 + parts[..., 1] ** 2
        level += max(mean, 8.0) ** 2
    bins, counts = _polar_bins()
    summed = np.bincount(bins, power.ravel(), len(counts)) / counts
    return summed.reshape(-1, _DIRECTIONS).T[:, : _WINDOW // 2] / level / _WINDOW**4


def _ring(spectrum: Plane, across: float) -> float | None:
    """The radius of the lowest ring that stands out in three directions, 60° apart."""
    widened = np.maximum(spectrum, np.roll(spectrum, 1, 0))
    widened = cv2.blur(widened, (3, 1))
    threefold = widened.reshape(3, _DIRECTIONS // 3, -1).min(0).max(0)
    usual = spectrum.mean(0)
    per_fibre = _WINDOW / across / _ROW_SPACING
    first = max(math.floor(_FEWEST_ACROSS * per_fibre), 7)
    last = min(_MOST_ACROSS * per_fibre, _WINDOW / _FINEST_PITCH / _ROW_SPACING)
    radii = np.arange(first, math.ceil(last))
    if not len(radii):
        return None
    # Tissue's own spectrum only falls, so a ring is power that rises again.
    valleys = np.array([usual[radius // 2 : radius - 1].min() for radius in radii])
    least = np.maximum(_LEAST_PROMINENCE * valleys, _LEAST_POWER / radii)
    rings, peaks = radii[threefold[radii] > least], radii[usual[radii] > least]
    # A mesh has overtones in every direction, but its lowest peaks lie in two.
    if not len(rings) or (peaks < 0.7 * (lowest := rings[0])).any():
        return None
    peak = lowest + usual[lowest : math.ceil(1.4 * lowest)].argmax()
    near = np.arange(peak - 2, min(peak + 3, len(usual)))
    return float(np.average(near, weights=usual[near]))


@lru_cache(maxsize=1)
def _taper(size: Size) -> Plane:
    return np.outer(*map(np.hanning, size)).astype(np.float32)


@lru_cache(maxsize=1)
def _polar_bins() -> tuple[Plane, Plane]:
    x, y = np.meshgrid(*[np.fft.fftfreq(_WINDOW, 1 / _WINDOW)] * 2)
    direction = np.rint(np.arctan2(y, x) / np.pi * _DIRECTIONS).astype(int) % _DIRECTIONS
    bins = (np.rint(np.hypot(x, y)).astype(int) * _DIRECTIONS + direction).ravel()
    return bins, np.maximum(np.bincount(bins, minlength=_WINDOW * _DIRECTIONS), 1)

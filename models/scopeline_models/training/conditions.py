"""What a ureteroscope adds to a view, drawn at random onto a square RGB crop."""

from functools import lru_cache

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture, Plane
from scopeline_models.training.augment import Rng

_HAZES = ((170, 35, 30), (205, 95, 75), (215, 160, 120), (205, 200, 180))  # blood to cloudy urine
_DEBRIS = ((235, 225, 205), (215, 170, 140), (200, 170, 90), (130, 20, 20), (45, 28, 22))
_SHEATHS = ((50, 90, 200), (70, 170, 110), (215, 220, 225), (35, 35, 45))
_BEAMS = ((70, 255, 90), (255, 45, 40))
_COARSE, _BLACK = 32, 6


def in_conditions(picture: Picture, planes: Plane, rng: Rng) -> tuple[Picture, Plane]:
    """Each condition has its own chance, so about a quarter of the pictures get none."""
    seen = picture
    if rng.random() < 0.1:
        seen, unhidden = laser_fibre(seen, rng)
        planes = planes & unhidden
    for effect, chance in ((bubbles, 0.14), (glare, 0.06), (haze, 0.18), (debris, 0.14)):
        seen = effect(seen, rng) if rng.random() < chance else seen
    if seen is not picture and rng.random() < 0.8:
        lit = cv2.medianBlur((picture[..., 0] > _BLACK).view(np.uint8), 3)
        seen = cv2.copyTo(seen, lit, picture.copy())
    optics = (motion_blur, 0.08), (white_balance, 0.15), (fibre_bundle, 0.22), (compression, 0.12)
    for effect, chance in optics:
        seen = effect(seen, rng) if rng.random() < chance else seen
    return seen, planes


def haze(picture: Picture, rng: Rng) -> Picture:
    """Blood or cloudy urine: uneven, and it scatters the detail behind it."""
    side = len(picture)
    clouds = cv2.resize(rng.standard_normal((rng.integers(2, 7),) * 2), (_COARSE,) * 2)
    density = np.clip(rng.uniform(0.15, 0.62) + rng.uniform(0.03, 0.16) * clouds, 0, 0.8)
    scattered = cv2.GaussianBlur(picture, (0, 0), side / 256 * rng.uniform(0.3, 1.5))
    return _tinted(scattered, _near(_HAZES, rng), density)


def debris(picture: Picture, rng: Rng) -> Picture:
    """Flakes of tissue, clot and stone, most of them small and some streaked by the irrigation."""
    side = len(picture)
    flakes, cover = picture.copy(), np.zeros((side, side), np.uint8)
    count, largest = int(np.exp(rng.uniform(2, 5))), rng.uniform(0.012, 0.045)
    radii = side * (0.003 + largest * rng.random((count, 1, 1)) ** 3)
    turns = np.sort(rng.uniform(0, 2 * np.pi, (count, 7)))
    shapes = np.stack([np.cos(turns), np.sin(turns)], 2) * rng.uniform(0.5, 1.3, (count, 7, 2))
    colours = [_near(_DEBRIS, rng) for _ in range(3)]
    outlines = (radii * shapes + rng.uniform(0, side, (count, 1, 2))).astype(np.int32)
    for number, outline in enumerate(outlines):
        cv2.fillPoly(flakes, [outline], colours[number % 3])
        cv2.fillPoly(cover, [outline], int(rng.integers(130, 256)))
    softened = cv2.GaussianBlur(flakes, (0, 0), rng.uniform(0.4, 1.5))
    cover = motion_blur(cover, rng) if rng.random() < 0.3 else cover
    return _over(picture, softened, cv2.blur(cover, (3, 3)) * np.float32(1 / 255))


def bubbles(picture: Picture, rng: Rng) -> Picture:
    """Round and shiny, like a lesion. Those on the lens are large and out of focus."""
    side, on_lens = len(picture), rng.random() < 0.5
    rims, shine = np.zeros((2, side, side), np.uint8)
    for _ in range(rng.integers(1, 4 if on_lens else 9)):
        x, y = rng.integers(side, size=2).tolist()
        radius = side * np.exp(rng.uniform(-2.5, -1.1) if on_lens else rng.uniform(-4.3, -2.2))
        axes, turn = radius * np.array([1, rng.uniform(0.6, 1)]), rng.uniform(0, 360)
        outer, inner = (np.ceil(share * axes).astype(int).tolist() for share in (1, 0.85))
        width = 1 + int(radius * rng.uniform(0.03, 0.16))
        cv2.ellipse(rims, (x, y), outer, turn, 0, rng.uniform(200, 400), 255, width)
        cv2.ellipse(shine, (x, y), inner, turn, 150, rng.uniform(190, 350), 255, (width + 1) // 2)
        cv2.circle(shine, (x + inner[1] // 2, y - inner[1] // 3), width // 2, 255, -1)
    blur = side / 256 * (rng.uniform(1, 3.5) if on_lens else 0.6)
    for marks, colour in ((rims, (60, 25, 20)), (shine, (250, 240, 225))):
        share = cv2.GaussianBlur(marks, (0, 0), blur) * np.float32(rng.uniform(0.4, 1) / 255)
        picture = _over(picture, _plain(side, colour), share)
    return picture


def glare(picture: Picture, rng: Rng) -> Picture:
    spot = _spot(rng.random(2), rng.uniform(0.05, 0.2))
    return _tinted(picture, (255, 250, 245), np.minimum(rng.uniform(0.5, 1.4) * spot, 0.95))


def laser_fibre(picture: Picture, rng: Rng) -> tuple[Picture, Plane]:
    """With its aiming beam. The second result is 255 wherever the fibre hides nothing."""
    side, turn = len(picture), rng.uniform(0, 2 * np.pi)
    outward = np.array([np.cos(turn), np.sin(turn)])
    tip = 0.5 + outward * rng.uniform(0.05, 0.35)
    if rng.random() < 0.7:
        beam = _spot(tip - outward * rng.uniform(0.02, 0.12), rng.uniform(0.025, 0.09))
        picture = _tinted(picture, _near(_BEAMS, rng), rng.uniform(0.4, 0.9) * beam)
    across, base = np.array([-outward[1], outward[0]]) * rng.uniform(0.015, 0.04), 0.5 + outward
    corners = side * np.array([tip - across, tip + across, base + 3 * across, base - 3 * across])
    hidden = cv2.fillPoly(np.zeros((side, side), np.uint8), [corners.astype(np.int32)], 255)
    fibre = _plain(side, _near(_SHEATHS, rng))
    start, end = (side * np.array([tip, base + across])).astype(int).tolist()
    cv2.line(fibre, start, end, (245, 245, 245), 2, cv2.LINE_AA)
    return _over(picture, fibre, cv2.blur(hidden, (3, 3)) * np.float32(0.9 / 255)), 255 - hidden


def motion_blur(picture: Picture, rng: Rng) -> Picture:
    reach, turn = int(rng.integers(1, 5)), rng.uniform(0, np.pi)
    step = np.rint(reach * np.array([np.cos(turn), np.sin(turn)])).astype(int)
    kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
    cv2.line(kernel, (reach - step).tolist(), (reach + step).tolist(), 1)
    return cv2.filter2D(picture, -1, kernel / kernel.sum())


def white_balance(picture: Picture, rng: Rng) -> Picture:
    return cv2.transform(picture, np.diag(np.exp(rng.uniform(-0.28, 0.18, 3))))


def compression(picture: Picture, rng: Rng) -> Picture:
    _, stored = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 85))))
    return np.asarray(cv2.imdecode(stored, cv2.IMREAD_COLOR))


def fibre_bundle(picture: Picture, rng: Rng) -> Picture:
    """One colour for each of some 3,000 to 13,000 fibres.

    Mostly as the model gets it once the honeycomb is removed, and sometimes with it left in.
    """
    side = len(picture)
    across = int(rng.integers(7, 16)) * 8
    cores, honeycomb = _lattice(side, across, int(rng.integers(4)))
    sampled = cv2.GaussianBlur(picture, (0, 0), 0.25 * side / across)
    chance = rng.random((side, side), np.float32)
    # Fibres differ in the light that they lose, and a few are broken.
    loss = np.where(chance < rng.uniform(0, 0.006), np.float32(1), rng.uniform(0, 0.25) * chance)
    fibres = _dimmed(sampled, loss).reshape(-1, 3).take(cores, 0)
    if rng.random() < 0.2:
        return _dimmed(fibres, rng.uniform(0.1, 0.7) * honeycomb)
    smooth = cv2.GaussianBlur(fibres, (0, 0), rng.uniform(0.25, 0.45) * side / across)
    return cv2.convertScaleAbs(smooth, alpha=rng.uniform(0.65, 1.25))


@lru_cache(maxsize=64)
def _lattice(side: int, across: int, twist: int) -> tuple[Plane, Plane]:
    """For each pixel, the flat index of its fibre's centre, and its nearness to the cladding."""
    turns = 0.26 * twist + np.array([0, np.pi / 3])
    basis = side / across * np.stack([np.cos(turns), np.sin(turns)], 1)
    pixels = np.dstack(np.meshgrid(np.arange(side), np.arange(side)))
    cell = np.floor(pixels @ np.linalg.inv(basis))
    corners = np.stack([(cell + corner) @ basis for corner in ((0, 0), (0, 1), (1, 0), (1, 1))])
    distances = np.linalg.norm(corners - pixels, axis=3) * across / side
    nearest = np.take_along_axis(corners, distances.argmin(0)[None, ..., None], 0)[0]
    cladding = np.minimum(2 * distances.min(0), 1) ** 2
    cores = np.clip(np.rint(nearest), 0, side - 1) @ (1, side)
    return cores.astype(np.int32), cladding.astype(np.float32)


def _near(colours: tuple[tuple[int, int, int], ...], rng: Rng) -> list[float]:
    colour = np.array(colours[rng.integers(len(colours))]) * np.exp(rng.normal(0, 0.08, 3))
    return np.minimum(colour * rng.uniform(0.65, 1.1), 255).tolist()


def _spot(centre: Plane, radius: float) -> Plane:
    x, y = np.exp(-(((np.linspace(0, 1, _COARSE) - centre[:, None]) / radius) ** 2) / 2)
    return np.outer(y, x)


def _plain(side: int, colour: list[float] | tuple[int, ...]) -> Picture:
    return cv2.rectangle(np.empty((side, side, 3), np.uint8), (0, 0), (side, side), colour, -1)


def _tinted(picture: Picture, colour: list[float] | tuple[int, ...], share: Plane) -> Picture:
    side = len(picture)
    return _over(picture, _plain(side, colour), cv2.resize(share.astype(np.float32), (side, side)))


def _dimmed(picture: Picture, loss: Plane) -> Picture:
    return _over(picture, np.zeros_like(picture), loss)


def _over(below: Picture, above: Picture, share: Plane) -> Picture:
    return cv2.blendLinear(above, below, share, 1 - share)

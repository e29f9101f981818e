"""Degrades a labelled set as ureteroscopy does, as a test that shares no code with training.

python scripts/poor_views.py SOURCE OUT

SOURCE holds images/ and masks/, and so will OUT/fibre, OUT/haze and OUT/debris.
"""

import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

GAMMA = 2.2  # Light adds and is absorbed linearly, so the conditions work on linear BGR.
HAEMOGLOBIN = np.array([1.0, 0.85, 0.06], np.float32)  # Relative absorption.
STONE, TISSUE, CLOT = (0.38, 0.7, 1.0), (0.42, 0.52, 1.0), (0.015, 0.02, 0.3)


def blur(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (0, 0), sigma)


def clouds(shape: tuple[int, ...], cells: int, rng: Generator) -> np.ndarray:
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def field_of(pixels: np.ndarray) -> np.ndarray:
    """All but the black that reaches the border: a dark lumen still has fluid in front of it."""
    dark = np.pad(pixels.max(axis=2) < 16, 1, constant_values=True)
    labels = cv2.connectedComponents(dark.view(np.uint8))[1]
    return labels[1:-1, 1:-1] != labels[0, 0]


def fibre(light: np.ndarray, field: np.ndarray, rng: Generator) -> np.ndarray:
    pitch, row = rng.uniform(6, 8), np.exp(1j * np.pi / 3)  # Places are complex: x + iy.
    scale = pitch * np.sqrt(rng.uniform(4000, 10000) * row.imag / field.sum())
    # A core averages the light on its face, so finer detail is lost before the enlargement.
    light = cv2.resize(blur(light, 0.3 * pitch / scale), None, fx=scale, fy=scale)
    height, width = shape = light.shape[:2]
    steps = np.arange(-(reach := int(np.hypot(*shape) / pitch)), reach)
    cores = (steps + row * steps[:, None]).ravel() * pitch * row ** rng.random()
    cores += complex(width, height) / 2 + rng.normal(0, 0.04 * pitch, (len(cores), 2)) @ [1, 1j]
    drift = 0.3 * pitch * (clouds(shape, 8, rng) + 1j * clouds(shape, 8, rng))  # Rows wander.
    cores += drift[cores.imag.astype(int) % height, cores.real.astype(int) % width]
    cores = cores[(abs(cores.real / width - 0.5) < 0.5) & (abs(cores.imag / height - 0.5) < 0.5)]
    at = cores.imag.astype(int), cores.real.astype(int)
    gain = rng.normal(1, rng.uniform(0.04, 0.1), (len(cores), 1))
    gain[rng.choice(len(cores), rng.integers(3, 31))] = 0.02  # Broken fibres.
    seeds = np.ones(shape, np.uint8)
    seeds[at] = 0
    cells = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    core_of = np.zeros(len(cores) + 1, int)
    core_of[cells[1][at].astype(int)] = np.arange(len(cores))
    nearest = core_of[cells[1].astype(int)]
    radius = abs(np.arange(width) + 1j * np.arange(height)[:, None] + 0.5 + 0.5j - cores[nearest])
    face = 0.06 + np.exp(-((radius / (rng.uniform(0.36, 0.44) * pitch)).astype(np.float32) ** 4))
    # Exposure makes up only part of what the cladding takes, or the cores would burn out.
    seen = (light[at] * gain).astype(np.float32)[nearest] * (face / face.mean() ** 0.6)[..., None]
    return blur(seen, rng.uniform(0.09, 0.17) * pitch)  # The camera's focus on the eyepiece.


def haze(light: np.ndarray, field: np.ndarray, rng: Generator) -> np.ndarray:
    size, inside = max(field.shape), field.astype(np.float32)
    # The lamp is beside the lens, so brightness falls with the square of distance.
    shade = blur(light[..., 2] * inside, size / 40) / (blur(inside, size / 40) + 1e-6) + 1e-3
    distance = np.sqrt(np.median(shade[field]) / shade).clip(0.5, 3)
    plumes = np.exp(0.3 * clouds(field.shape, 4, rng) + 0.12 * clouds(field.shape, 11, rng))
    depth = (rng.uniform(0.55, 1.15) * distance * plumes)[..., None]
    absorption = HAEMOGLOBIN * rng.uniform(0.5, 1.1)
    # Red cells scatter mostly forwards, which blurs; the rest comes back as a veil.
    direct, through = np.exp(-1.5 * depth), np.exp(-0.7 * depth)
    spread = size * rng.uniform(0.006, 0.016)
    halo = blur(light, spread) / (blur(inside, spread)[..., None] + 1e-6)
    veil = float(np.median(shade[field])) * np.exp(-2.6 * absorption) * (1 - through)
    seen = (light * direct + halo * (through - direct)) * np.exp(-absorption * depth) + veil
    return seen * np.sqrt(light[field].mean() / seen[field].mean())  # Exposure recovers part.


def debris(light: np.ndarray, field: np.ndarray, rng: Generator) -> np.ndarray:
    size, seen = max(field.shape), light
    lamp, flow = float(np.percentile(light[..., 2][field], 85)), rng.uniform(0, 2 * np.pi)
    amount, stony = rng.uniform(0.7, 1.6), rng.uniform(0.2, 0.8)
    # From far to near: fewer, larger, brighter and further out of focus.
    layers = (300, 0.003, 0.0015, 0.9), (60, 0.011, 0.002, 1.1), (8, 0.036, 0.008, 1.2)
    for count, radius, defocus, brightness in layers:
        paint = np.zeros((*field.shape, 4), np.uint8)  # Premultiplied, so blur leaves no fringe.
        for _ in range(round(count * amount)):
            stone = rng.random() < stony
            colour = STONE if stone else TISSUE if rng.random() < 0.8 else CLOT
            # Stone is angular and opaque; tissue is ragged, translucent and drawn out by the flow.
            corners, stretch, opacity = (6, 1.1, 1.0) if stone else (16, 1.8, rng.uniform(0.4, 0.9))
            turns = (np.arange(corners) + rng.random(corners)) / corners
            rim = rng.uniform(0.5, 1.2, corners) * np.exp(2j * np.pi * turns)
            rim = (rim.real * stretch + 1j * rim.imag / stretch) * np.exp(1j * rng.normal(flow, 1))
            rim *= size * radius * np.exp(rng.uniform(-0.6, 0.6))
            points = np.stack([rim.real, rim.imag], 1) + rng.random(2) * field.shape[::-1]
            ink = 255 * opacity * np.append(np.multiply(colour, rng.uniform(0.6, 1)), 1)
            cv2.fillPoly(paint, [(points * 16).astype(np.int32)], ink.tolist(), cv2.LINE_8, 4)
        layer = paint.astype(np.float32) / 255
        layer[..., :3] *= np.exp(0.2 * clouds(field.shape, 90, rng))[..., None]  # Rough faces.
        smear = np.zeros((9, 9), np.float32)  # The particles move during the exposure.
        dx, dy = (round(radius**0.5 * 20 * v) for v in (np.cos(flow), np.sin(flow)))
        cv2.line(smear, (4 - dx, 4 - dy), (4 + dx, 4 + dy), (1,))
        layer = blur(cv2.filter2D(layer, -1, smear / smear.sum()), size * defocus)
        seen = seen * (1 - layer[..., 3:]) + layer[..., :3] * lamp * brightness
    return seen


def main(source: Path, out: Path) -> None:
    pictures = [p for p in (source / "images").rglob("*") if p.suffix in (".jpg", ".jpeg", ".png")]
    if not pictures:
        sys.exit(f"No pictures in {source / 'images'}.")
    for picture in sorted(pictures):
        name = picture.relative_to(source / "images").with_suffix(".png")
        pixels = cv2.imread(str(picture))
        mask = cv2.imread(str(source / "masks" / name), cv2.IMREAD_GRAYSCALE)
        if pixels is None or mask is None or not (field := field_of(pixels)).any():
            sys.exit(f"{picture} is unreadable, is black or has no mask.")
        light = (pixels.astype(np.float32) / 255) ** GAMMA
        for condition in (fibre, haze, debris):
            rng = np.random.default_rng(zlib.crc32(f"{condition.__name__}/{name}".encode()))
            seen = (255 * condition(light, field, rng).clip(0, 1) ** (1 / GAMMA)).round()
            both = np.dstack([field, mask])
            both = cv2.resize(both, seen.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            for kind, values in (("images", seen * both[..., :1]), ("masks", both[..., 1])):
                path = out / condition.__name__ / kind / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(cv2.imencode(".png", values.astype(np.uint8))[1].tobytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))

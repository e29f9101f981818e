"""A scope that moves over still tissue, and a fibre bundle to see it through."""

import cv2
import numpy as np

from support.scenes import CENTRE, RADIUS, SIZE, disc, textured

TISSUE = 85, 115, 225
LESION = (240, 135), 30
FIELD = disc(CENTRE, RADIUS)


def lesion_after(shift):
    return disc((LESION[0][0] + shift, LESION[0][1]), LESION[1])


def panned(shift=0, probability=0.99, *, seed=0, second=0.0):
    """The tissue `shift` pixels to the right. The colour model gives its lesions these values."""
    world = textured(TISSUE, seed=seed).astype(float)
    for region, wanted in ((disc(*LESION), probability), (disc((330, 135), 22), second)):
        if wanted:
            # Green gains what red loses, at the same brightness: only the model sees a lesion.
            lead = (np.log(wanted / (1 - wanted)) + 0.5) / 0.05 + TISSUE[2] - TISSUE[1]
            world[region] += lead * np.array([0, 0.3375, -0.6625])
    picture = np.roll(np.clip(world.round(), 0, 255).astype(np.uint8), shift, 1)
    return picture * FIELD[..., None]


def flash():
    return np.full((*SIZE[::-1], 3), 250, np.uint8) * FIELD[..., None]


def through_fibres(picture, pitch, turn=0.3):
    """Under a hexagonal pattern of dark cladding."""
    y, x = np.indices(picture.shape[:2])
    waves = sum(
        np.cos(4 * np.pi / 3**0.5 / pitch * (x * np.cos(angle) + y * np.sin(angle)))
        for angle in turn + np.arange(3) * np.pi / 3
    )
    passed = np.clip(0.7 + 0.3 * waves, 0.2, 1).astype(np.float32)
    return cv2.multiply(picture, cv2.merge([passed] * 3), dtype=cv2.CV_8U)

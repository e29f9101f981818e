"""Scope pictures whose right answer is known, for the model in `bundles`."""

import cv2
import numpy as np

SIZE = (480, 270)
CENTRE, RADIUS = (280, 135), 125
TISSUE, TUMOUR, ABLATED = (80, 90, 190), (60, 190, 70), (200, 80, 70)


def disc(centre, radius, size=SIZE):
    y, x = np.mgrid[: size[1], : size[0]] + 0.5
    return np.hypot(x - centre[0], y - centre[1]) < radius


def textured(colour, size=SIZE, seed=0):
    grain = cv2.resize(np.random.default_rng(seed).normal(0, 9, (27, 48)), size)
    return np.clip(np.add(colour, grain[..., None]), 0, 255).astype(np.uint8)


def scene(tumour=None, ablated=None, *, field=None, name="JANE ROE", seed=0):
    """A BGR frame: tissue in an off-centre circle, and a name burnt in beside it."""
    field = disc(CENTRE, RADIUS) if field is None else field
    size = field.shape[::-1]
    picture = textured(TISSUE, size, seed)
    for region, colour in ((ablated, ABLATED), (tumour, TUMOUR)):
        if region is not None:
            picture[region] = textured(colour, size, seed)[region]
    picture[~field] = 0
    cv2.putText(picture, name, (8, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1)
    return picture


def lesion_at(frame):
    return disc((230 + 2 * frame, 135), 36)


def moving_lesion(frames):
    return [scene(lesion_at(frame)) for frame in range(frames)]


def alive(picture, frame):
    """With the shimmer that tells live tissue from a frozen picture."""
    shimmer = textured((128,) * 3, picture.shape[1::-1], seed=1 + frame % 7)
    return cv2.multiply(picture, shimmer, scale=1 / 128)


def bgra(picture):
    return cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, picture)[1].tobytes())
    return path


def load(path):
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)


def painted_in(picture, colour):
    """Where a BGR or BGRA picture has exactly the colour "#rrggbb"."""
    return (picture[..., 2::-1] == list(bytes.fromhex(colour[1:]))).all(2)

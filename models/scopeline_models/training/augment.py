"""Random changes that keep a crop's labels true."""

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture, Plane
from scopeline_models.datasets.example import HALF
from scopeline_models.training.crops import Planes

Rng = np.random.Generator
_LUMA = np.array([0.299, 0.587, 0.114])
_CLOSE_UP_SHARE, _DISTANT_SHARE = 0.14, 0.15


def augment(picture: Picture, planes: Planes, side: int, rng: Rng) -> tuple[Picture, Planes]:
    """A square RGB crop and its truth, moved, relit and resized to `side`."""
    framing = rng.random()
    if close_up := framing < _CLOSE_UP_SHARE:
        warp = _close_up(_lesions(planes), side, rng)
    elif framing < _CLOSE_UP_SHARE + _DISTANT_SHARE:
        picture, warp = cv2.blur(picture, (2, 2)), _distant(len(picture), side, rng)
    else:
        warp = _whole(len(picture), side, rng)
    picture, planes = _warped(picture, planes, warp, side)
    if rng.random() < 0.85:
        picture = _relight(picture, rng)
    if rng.random() < 0.1:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.8))
    if close_up or rng.random() < 0.15:
        field = _random_field(side, rng)
        picture, planes = cv2.copyTo(picture, field), planes & field
    return picture, planes


def augment_upright(
    picture: Picture, planes: Planes, side: int, rng: Rng, *, degrees: float, mirror: bool
) -> tuple[Picture, Planes]:
    """For anatomy, which is known by the whole view and by which way up it lies."""
    zoom = np.exp(rng.uniform(-0.25, 0.25)) * side / len(picture)
    target = side * (0.5 + rng.uniform(-0.08, 0.08, 2))
    turn, centre = rng.triangular(-degrees, 0, degrees), np.full(2, len(picture) / 2)
    warp = _warp(centre, target, turn, zoom, rng, mirror=mirror)
    picture, planes = _warped(picture, planes, warp, side)
    if rng.random() < 0.15:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.5))
    return _relight(picture, rng), planes


def transplant(
    host: Picture, donor: Picture, donor_planes: Planes, rng: Rng
) -> tuple[Picture, Planes]:
    """The donor's lesion, blended into a lesion-free host.

    Lesion-free frames tend to come from their own videos. Without this the network can learn to
    recognise those videos, and then misses every lesion in ones like them.
    """
    side = len(host)
    left, top, width, height = cv2.boundingRect(_lesions(donor_planes))
    zoom = min(rng.uniform(0.14, 0.5) * side / max(width, height), 1.2)
    source = np.array([left + width / 2, top + height / 2])
    warp = _warp(source, rng.uniform(0.25, 0.75, 2) * side, rng.uniform(0, 360), zoom, rng)
    donor, planes = _warped(donor, donor_planes, warp, side)
    both_lit = (np.minimum(donor[..., 0], host[..., 0]) > 25).astype(np.uint8)
    planes *= both_lit
    labels = _lesions(planes)

    # The blend fades out beyond the lesion, so that its true border is kept.
    beyond = cv2.distanceTransform((labels == 0).view(np.uint8), cv2.DIST_L2, 3)
    share = np.clip(1.15 - beyond / (0.06 * side), 0, 1) * both_lit
    ring = ((share > 0) & (labels == 0)).view(np.uint8)
    gain = (np.array(cv2.mean(host, ring)[:3]) + 5) / (np.array(cv2.mean(donor, ring)[:3]) + 5)
    return cv2.blendLinear(cv2.transform(donor, np.diag(gain)), host, share, 1 - share), planes


def _lesions(planes: Planes) -> Plane:
    return (planes.max(0) > HALF).view(np.uint8)


def _warped(picture: Picture, planes: Planes, warp: Plane, side: int) -> tuple[Picture, Planes]:
    moved = [cv2.warpAffine(plane, warp, (side, side), flags=cv2.INTER_NEAREST) for plane in planes]
    return cv2.warpAffine(picture, warp, (side, side)), np.stack(moved).astype(np.uint8, copy=False)


def _warp(
    source: Plane, target: Plane, degrees: float, zoom: float, rng: Rng, *, mirror: bool = True
) -> Plane:
    stretch = np.exp(rng.uniform(-0.12, 0.12))
    linear = cv2.getRotationMatrix2D((0, 0), degrees, zoom)[:, :2]
    linear = linear * [stretch * (rng.choice([-1, 1]) if mirror else 1), 1 / stretch]
    return np.column_stack([linear, target - linear @ source])


def _right_angle(rng: Rng) -> float:
    return 90.0 * int(rng.integers(4))


def _whole(source_side: int, side: int, rng: Rng) -> Plane:
    # At inference the field is upright and fills the crop, so half the draws stay near that.
    free = rng.random() < 0.5
    degrees = rng.uniform(0, 360) if free else _right_angle(rng)
    zoom = np.exp(rng.uniform(-0.3, 0.35) if free else rng.uniform(-0.03, 0.15))
    target = side * (0.5 + rng.uniform(-1, 1, 2) * (0.12 if free else 0.04))
    return _warp(np.full(2, source_side / 2), target, degrees, zoom * side / source_side, rng)


def _distant(source_side: int, side: int, rng: Rng) -> Plane:
    """Labelled sets favour large, near lesions, and a network that sees only those expects them."""
    zoom = np.exp(rng.uniform(-0.9, -0.2))
    target = side * (0.5 + (1 - zoom) / 2 * rng.uniform(-1, 1, 2))
    centre = np.full(2, source_side / 2)
    return _warp(centre, target, rng.uniform(0, 360), zoom * side / source_side, rng)


def _close_up(labels: Plane, side: int, rng: Rng) -> Plane:
    """Mostly beside the lesion, which makes lesion-free views of the very same patients."""
    half = round(len(labels) / 2 / rng.uniform(1.5, 2.2))
    for _ in range(12 if rng.random() < 0.7 else 1):
        x, y = rng.integers(half, len(labels) - half, 2)
        if not labels[y - half : y + half, x - half : x + half].any():
            break
    return _warp(np.array([x, y]), np.full(2, side / 2), _right_angle(rng), side / 2 / half, rng)


def _relight(picture: Picture, rng: Rng) -> Picture:
    saturation = rng.uniform(0.6, 1.35)
    mixing = saturation * np.eye(3) + (1 - saturation) * _LUMA
    tint = rng.normal(0, 0.05, (3, 3))
    mixing += tint - tint.mean(1, keepdims=True)
    gains = np.exp(rng.uniform(-0.35, 0.22) + rng.normal(0, 0.06, (3, 1)))
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.3, 0.35))
    return cv2.LUT(cv2.transform(picture, gains * mixing), np.rint(curve).astype(np.uint8))


def _random_field(side: int, rng: Rng) -> Plane:
    field = np.zeros((side, side), np.uint8)
    if rng.random() < 0.5:
        return cv2.circle(
            field, (side // 2, side // 2), round(side * rng.uniform(0.42, 0.6)), 255, -1
        )
    near = round(side * rng.uniform(0.1, 0.29))
    far = side - near
    corners = [near, 0, far, 0, side, near, side, far, far, side, near, side, 0, far, 0, near]
    return cv2.fillPoly(field, [np.array(corners, np.int32).reshape(-1, 2)], 255)

"""A second CT made from a first by a known warp, against which a registration is judged."""

import numpy as np
import SimpleITK as sitk

from scopeline_models.volumes.alignment import bspline
from scopeline_models.volumes.alignment.coarse_grids import coarse_ct, covering
from scopeline_models.volumes.alignment.lungs import body_of


def hurry_registration(monkeypatch):
    monkeypatch.setitem(bspline._SETTINGS, "MaximumNumberOfIterations", [10])


def body_points(ct, mm=6.0):
    coarse = coarse_ct(ct, 3.0)
    step = round(mm / 3.0)
    indices = np.argwhere(body_of(coarse)[::step, ::step, ::step])[:, ::-1] * step
    return coarse.GetOrigin() + 3.0 * indices


class KnownWarp:
    """An offset plus Gaussian bumps, which no B-spline holds exactly. `peak_mm` is in the body."""

    def __init__(self, ct, seed, peak_mm=12.0, offset_mm=300.0, widths_mm=(35, 80), bumps=14):
        self.random = random = np.random.default_rng(seed)
        self.points = body_points(ct)
        self.offset = random.uniform(-offset_mm, offset_mm, 3)
        self._centres = random.choice(self.points, bumps)
        self._widths = random.uniform(*widths_mm, bumps)
        self._pushes = random.normal(size=(bumps, 3))
        self._pushes *= peak_mm / np.linalg.norm(self._bend(self.points), axis=1).max()

    def _bend(self, points):
        return sum(
            np.exp(-((points - centre) ** 2).sum(axis=-1, keepdims=True) / (2 * width**2)) * push
            for centre, width, push in zip(self._centres, self._widths, self._pushes, strict=True)
        )

    def back(self, points):
        """From the second scan's coordinates to the first's."""
        return points - self.offset + self._bend(points - self.offset)

    def applied(self, image, spacing, outside=-1000.0, noise=0.0):
        """`image` as the second scanner sees it, on a grid of its own."""
        coarse = covering(image, 5.0, margin_mm=10)
        places = coarse.GetOrigin() + 5.0 * np.indices(coarse.GetSize()).T + self.offset
        field = sitk.GetImageFromArray(self.back(places) - places, isVector=True)
        field.SetOrigin(places[0, 0, 0].tolist())
        field.SetSpacing(coarse.GetSpacing())
        box = covering(image, 1.0)
        seen = sitk.Resample(
            image,
            (np.array(box.GetSize()) / spacing).astype(int).tolist(),
            sitk.DisplacementFieldTransform(field),
            sitk.sitkLinear,
            (box.GetOrigin() + self.offset).tolist(),
            spacing,
            box.GetDirection(),
            outside,
            sitk.sitkFloat32,
        )
        seed = int(self.random.integers(1, 2**31))
        return sitk.AdditiveGaussianNoise(seen, noise, seed=seed) if noise else seen

    def errors(self, transform, points=None):
        """How far each point ends from where it began, once registered and brought back."""
        points = self.points if points is None else points
        moved = np.array([transform.TransformPoint(point) for point in points.tolist()])
        return np.linalg.norm(self.back(moved) - points, axis=1)

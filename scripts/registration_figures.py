"""How well a known smooth warp of a real chest CT is recovered, and how long that takes.

python scripts/registration_figures.py CT_FOLDER [FIRST_SEED [SEEDS]]

The settings were chosen on seeds below 100.
"""

import sys
import time
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.alignment.registration import register
from scopeline_models.volumes.reading import read_scan

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.warps import KnownWarp, body_points

PET_CT_SPACING, NOISE_HU = (1.37, 1.37, 3.27), 30.0
type Pair = tuple[sitk.Image, sitk.Image]


def as_made(planning: sitk.Image, other: sitk.Image) -> Pair:
    return planning, other


def whole_body(planning: sitk.Image, other: sitk.Image) -> Pair:
    """The belly goes on for 60 cm, soft tissue takes up contrast, and there is another couch."""
    values = sitk.GetArrayFromImage(other)
    smooth = sitk.GetArrayFromImage(sitk.Mean(other, (3, 3, 0)))
    values += 80 * ((smooth > 25) & (smooth < 150))
    values[:, -30:-26, 40:-40] = 300
    values = np.concatenate([np.pad(values[6:30], ((154, 0), (0, 0), (0, 0)), "reflect"), values])
    longer = sitk.GetImageFromArray(values)
    longer.SetSpacing(other.GetSpacing())
    longer.SetOrigin(other.TransformIndexToPhysicalPoint((0, 0, -178)))
    return planning, sitk.DICOMOrient(longer, "SRA")


def upper_half(planning: sitk.Image, other: sitk.Image) -> Pair:
    return planning[:, :, planning.GetDepth() * 55 // 100 :], other


def belly(planning: sitk.Image, other: sitk.Image) -> Pair:
    return planning[:, :, : planning.GetDepth() // 4], other


CONDITIONS = {
    "as made": as_made,
    "whole body, contrast, couch, other axes": whole_body,
    "planning CT cuts the lungs": upper_half,
    "no lungs in the planning CT": belly,
}


def main(folder: str, first_seed: str = "100", seeds: str = "5") -> None:
    ct = sitk.DICOMOrient(read_scan(Path(folder)).image, "LPS")
    rows: dict[str, list[tuple[float, ...]]] = {name: [] for name in CONDITIONS}
    for seed in range(int(first_seed), int(first_seed) + int(seeds)):
        warp = KnownWarp(ct, seed, peak_mm=15.0)
        warped = warp.applied(ct, PET_CT_SPACING, noise=NOISE_HU)
        for name, condition in CONDITIONS.items():
            planning, other = condition(ct, warped)
            began = time.process_time()
            try:
                done = register(planning, other)
            except ScopelineError as error:
                print(f"Seed {seed}, {name}: {error}")
                continue
            seconds, points = time.process_time() - began, body_points(planning)
            errors = warp.errors(done.transform, points)
            left = points - warp.back(points + warp.offset)
            by_shift = np.linalg.norm(left - left.mean(axis=0), axis=1).mean()
            rows[name].append((by_shift, errors.mean(), np.percentile(errors, 95), seconds))
            print(f"Seed {seed}, {name}: {errors.mean():.2f} mm; {done.figures}", *done.warnings)
    print("condition | runs | best shift alone | mean mm | worst mean | 95th percentile | CPU s")
    for name, found in rows.items():
        by_shift, mean, high, seconds = np.array(found).reshape(-1, 4).T
        figures = (by_shift.mean(), mean.mean(), mean.max(initial=0), high.mean(), seconds.mean())
        print(name, len(found), *(f"{figure:.2f}" for figure in figures), sep=" | ")


if __name__ == "__main__":
    main(*sys.argv[1:])

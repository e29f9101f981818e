"""Measures `scopeline kidney` on the CHAOS T2 scans.

python scripts/kidney_figures.py CHAOS_FOLDER OUT [folds] [wrap-around] [rounds] [speed]

`folds` cross-validates the usual training. `wrap-around` does so for a shorter one, without and
with simulated artefacts. `rounds` plays the study's loop, with the published masks as the
corrections. `speed` needs `folds` to have run. Run it again to resume.
"""

import shutil
import subprocess
import sys
from itertools import permutations, product
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
import SimpleITK as sitk

from scopeline.workflows.kidney.measuring import ModelFinder, measure_scan
from scopeline_models.volumes.artefacts import narrow_field, wrap_around
from scopeline_models.volumes.grids import like

_BATCH, _STEPS_A_ROUND = 3, 600


def scopeline(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "scopeline", "kidney", *map(str, arguments)], check=True)


def train(bundle: Path, *arguments: object) -> None:
    if not bundle.exists():
        scopeline("train", "--out", bundle, *arguments)


def wrapped_copy(chaos: Path, out: Path) -> Path:
    """Each scan as if its field were too narrow, by turns from side to side and front to back."""
    rng = np.random.default_rng(1)
    shutil.copytree(
        chaos / "masks", out / "masks", copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    (out / "images").mkdir(exist_ok=True)
    for number, path in enumerate(sorted((chaos / "images").iterdir())):
        image, axis = sitk.ReadImage(path, sitk.sitkFloat32), -1 - number % 2
        mri = sitk.GetArrayFromImage(image)
        kidneys = sitk.GetArrayFromImage(sitk.ReadImage(out / "masks" / path.name))
        wrapped = wrap_around(mri, axis, narrow_field(mri, kidneys, axis, rng))
        sitk.WriteImage(like(wrapped, image), out / "images" / path.name)
    return out


def cross_validate(chaos: Path, out: Path, *options: object) -> None:
    train(out / "model", chaos, *options)
    for name, data in {"clean": chaos, "wrapped": wrapped_copy(chaos, out / "scans")}.items():
        print(name, flush=True)
        scopeline("evaluate", data, "--model", out / "model", "--out", out / name, "--force")


def rounds(chaos: Path, out: Path) -> None:
    """The first model has three clean scans. In each later batch of three, one is wrapped."""
    wrapped = wrapped_copy(chaos, out / "scans")
    names, batches = sorted(path.name for path in (chaos / "images").iterdir()), []
    for number, name in enumerate(names):
        source = wrapped if number >= _BATCH and number % _BATCH == 0 else chaos
        batches += [out / f"batch{number // _BATCH}"] * (number % _BATCH == 0)
        for kind in ("images", "masks"):
            (batches[-1] / kind).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / kind / name, batches[-1] / kind / name)
    done: list[Path] = []
    for number, batch in enumerate(batches[1:], start=1):
        model, start = out / f"model{number}", ["--start", out / f"model{number - 1}"] * bool(done)
        train(model, batches[0], *done, "--steps", _STEPS_A_ROUND, *start)
        done.append(out / f"round{number}")
        if not done[-1].exists():
            scopeline(batch / "images", "--model", model, "--out", done[-1])
        shutil.copytree(batch / "masks", done[-1] / "corrected", dirs_exist_ok=True)
        print(f"model {number} on the last batch", flush=True)
        scopeline("evaluate", batches[-1], "--model", model)
    scopeline("rounds", *done, "--out", out / "progress", "--force")


def speed(chaos: Path, out: Path, model: Path) -> None:
    finder, scans = ModelFinder(model), sorted((chaos / "images").iterdir())

    def seconds(scan: Path) -> float:
        start = perf_counter()
        measure_scan(scan, finder)
        return perf_counter() - start

    times = [median(seconds(scan) for _ in range(3)) for scan in scans]
    print(f"From file to volumes: median {median(times):.2f} s, slowest {max(times):.2f} s")
    out.mkdir(parents=True, exist_ok=True)
    found, turned = [], out / "turned.nii"
    for letters in (p for axes in permutations(("LR", "PA", "SI")) for p in product(*axes)):
        sitk.WriteImage(sitk.DICOMOrient(sitk.ReadImage(scans[0]), "".join(letters)), turned)
        volumes = measure_scan(turned, finder).volumes
        found.append((volumes.left_ml, volumes.right_ml))
    print(f"Over {len(found)} orientations, left and right range by {np.ptp(found, 0)} ml")


def main(chaos: Path, out: Path, runs: list[str]) -> None:
    for run in runs or ["folds", "wrap-around", "rounds", "speed"]:
        print(run, flush=True)
        if run == "rounds":
            rounds(chaos, out / run)
        elif run == "speed":
            speed(chaos, out / run, out / "folds" / "model" / "fold1")
        elif run == "folds":
            cross_validate(chaos, out / run, "--folds", 5)
        else:
            for choice in ("--no-artefacts", "--artefacts"):
                print(choice, flush=True)
                options = choice, "--folds", 2, "--steps", 1000
                cross_validate(chaos, out / choice.strip("-"), *options)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])

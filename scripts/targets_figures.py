"""Cross-validates the target models on two public sets, which stand in for oesophageal data.

python scripts/targets_figures.py RADIOTHERAPY_FOLDER OUT [gtv] [distances] [masks]

`gtv` is the chain on the sarcomas. The others are the clinical target on OpenKBP, predicted from
PTV70. Run it again to resume.
"""

import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import SimpleITK as sitk

_OPENKBP_SIDE = 128
_OPENKBP_PARTS = {
    "gtv": ("PTV70",),
    "ctv": ("PTV70", "PTV63", "PTV56"),
    "spinal_canal": ("SpinalCord",),
    "mandible": ("Mandible",),
    "parotids": ("LeftParotid", "RightParotid"),
}


def scopeline(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "scopeline", *map(str, arguments)], check=True)


def off_centre(sarcomas: Path, out: Path) -> None:
    """Each tumour lies in the middle of its crop, so up to all the room on one side is cut off."""
    rng = np.random.default_rng(0)
    for folder in sorted(sarcomas.glob("STS_*")):
        ct, gtv, pet = (sitk.ReadImage(folder / f"{name}.nii.gz") for name in ("ct", "gtv", "pet"))
        marked, kept = np.argwhere(sitk.GetArrayViewFromImage(gtv))[:, ::-1], []
        for size, first, last in zip(ct.GetSize(), marked.min(0), marked.max(0), strict=True):
            low, high = int(rng.integers(first)), size - int(rng.integers(size - 1 - last))
            kept.append(slice(low, size) if rng.random() < 0.5 else slice(0, high))
        (out / folder.name).mkdir(parents=True, exist_ok=True)
        for name, image in {"ct": ct[*kept], "gtv": gtv[*kept], "pet": pet}.items():
            sitk.WriteImage(image, out / folder.name / f"{name}.nii.gz")


def from_openkbp(archive: Path, out: Path) -> None:
    """Its sparse tables index voxels from front to back, right to left, then head to foot."""
    with tarfile.open(archive) as files:
        files.extractall(unpacked := out.with_name(f"{out.name}-tables"), filter="data")
    for folder in sorted(unpacked.iterdir()):
        volumes = {"ct": np.full(_OPENKBP_SIDE**3, -1000, np.int16)}
        places, values = np.loadtxt(folder / "ct.csv", delimiter=",", skiprows=1).T
        volumes["ct"][places.astype(int)] = values - 1000
        for name, parts in _OPENKBP_PARTS.items():
            volumes[name] = np.zeros(_OPENKBP_SIDE**3, np.uint8)
            for file in filter(Path.exists, (folder / f"{part}.csv" for part in parts)):
                volumes[name][np.loadtxt(file, int, delimiter=",", skiprows=1, usecols=0)] = 1
        back, left, down = np.loadtxt(folder / "voxel_dimensions.csv")
        (out / folder.name).mkdir(parents=True, exist_ok=True)
        for name, flat in volumes.items():
            voxels = flat.reshape([_OPENKBP_SIDE] * 3).transpose(2, 0, 1)[::-1]
            image = sitk.GetImageFromArray(voxels)
            image.SetSpacing((left, back, down))
            sitk.WriteImage(image, out / folder.name / f"{name}.nii.gz")


def cross_validate(target: str, data: Path, out: Path, *options: object) -> None:
    if not (out / "model").exists():
        scopeline("targets", "train", target, data, "--out", out / "model", *options)
    scopeline("targets", "evaluate", data, "--model", out / "model", "--out", out, "--force")


def main(data: Path, out: Path, runs: list[str]) -> None:
    for run in runs or ["gtv", "distances", "masks"]:
        scans = out / run / "scans"
        print(run, flush=True)
        if run == "gtv":
            off_centre(data / "sarcoma", scans)
            cross_validate("gtv", scans, out / run, "--folds", 4)
        else:
            from_openkbp(data / "openkbp" / "openkbp.tar.xz", scans)
            organs = [word for name in [*_OPENKBP_PARTS][2:] for word in ("--organ", name)]
            options = "--context", run, "--spacing", 4, 4, 4, "--folds", 3, "--steps", 500
            cross_validate("ctv", scans, out / run, *organs, *options)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])

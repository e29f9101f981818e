"""The error and speed of bladder measurements: on rendered ellipsoids, and on real ultrasound.

python scripts/bladder_figures.py ULTRASOUND_FOLDER [HEAD_BUNDLE HELD_OUT_FOLDER]

ULTRASOUND_FOLDER holds dicom/ and hc18/scale.csv, and HELD_OUT_FOLDER hc18's images/ and masks/.
"""

import csv
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import cv2
import numpy as np

from scopeline import Segmenter
from scopeline.studies.bladder.diameters import ScanPlane, diameters
from scopeline.video.scan_file import ScanFile
from scopeline.workflows.bladder.finders import MaskFinder, ModelFinder
from scopeline.workflows.bladder.measuring import measure_pair
from scopeline.workflows.bladder.search import find_pair
from scopeline_calibration.scale import GivenScale, Scale
from scopeline_models.datasets.images import IMAGE_SUFFIXES, files_below, read_image
from scopeline_models.datasets.masks import read_labels

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.ultrasound import Scanner, ellipsoid_ml, write_bladder_bundle

SCALES = ((0.4, 0.4), (0.45, 0.7), (0.7, 0.7), (1.0, 1.0), (1.5, 1.5))
ELLIPSOIDS, TIMED_PAIRS = 100, 100
CALIPERS = np.array([(460, 291), (499, 302)])


def ellipsoids(folder: Path) -> None:
    with patch("support.bundles.SIDE", 256):
        finder = ModelFinder(Segmenter(write_bladder_bundle(folder / "by colour")))
    pictures, masks = ([folder / f"{p}{kind}.bmp" for p in ScanPlane] for kind in ("", " mask"))
    rng = np.random.default_rng(2027)
    for scale in SCALES:
        scanner, errors = Scanner(scale, (720, 600)), {"masks": []}
        # A coarser picture of this size would show far more than any probe does.
        errors |= {"a model that goes by colour": []} if scale[0] < 0.5 else {}
        for truth in np.geomspace(20, 600, ELLIPSOIDS):
            shape = np.array([rng.uniform(0.9, 1.6), rng.uniform(1, 1.8), 1])
            a, b, c = shape * (truth / ellipsoid_ml(*shape)) ** (1 / 3)
            for view, (long, degrees) in enumerate(((a, 0), (b, rng.uniform(-60, 60)))):
                mask = scanner.mask((long, c), degrees, tuple(rng.uniform((360, 340), (361, 341))))
                cv2.imwrite(masks[view], mask)
                cv2.imwrite(pictures[view], scanner.screen(mask))
            for name, way in zip(errors, (masks, finder), strict=False):
                pair = find_pair([*map(ScanFile, pictures)], way)
                volume = measure_pair(pair, [GivenScale(*scale[::-1])]).volume
                errors[name].append(volume.volume_ml / truth - 1)
        for name, found in errors.items():
            print(f"Ellipsoids, {Scale(*scale)}, {name}: {summary(found, 0.02)}")


def real_calipers(folder: Path) -> None:
    for path in sorted(folder.glob("*.dcm")):
        print(f"{path.name}: {ScanFile(path).panes[0].scale.length(CALIPERS) / 10:.3f} cm")


def heads(table: Path, finder: ModelFinder, held_out: Path) -> None:
    """The truth is the long axis of the ellipse that was drawn, fitted to its filled mask."""
    with table.open(encoding="utf-8") as file:
        sizes = {Path(name).stem: float(size) for name, size, _ in [*csv.reader(file)][1:]}
    errors = {"the model's outline": [], "the true mask": []}
    for path in files_below(held_out / "images", IMAGE_SUFFIXES):
        picture, mask = read_image(path), read_labels(held_out / f"masks/{path.stem}.png", 1)
        moments, scale = cv2.moments(mask), Scale(sizes[path.stem], sizes[path.stem])
        spread = np.array(
            [[moments[f"mu{n}"] for n in row] for row in (("20", "11"), ("11", "02"))]
        )
        truth = 4 * np.sqrt(np.linalg.eigvalsh(spread / moments["m00"]).max()) * scale.down
        for found, way in zip(errors.values(), (finder, MaskFinder(mask)), strict=True):
            length = 0.0
            for section in way.sections(picture, (), both=False)[:1]:
                length = scale.length(diameters(section.outline, scale, ScanPlane.SAGITTAL)["b"])
            found.append(length / truth - 1)
    for name, found in errors.items():
        print(f"Long diameter of {name}: {summary(found, 0.03)}")


def speed(finder: ModelFinder, held_out: Path) -> None:
    """From two files on disk to the volume."""
    paths, times = files_below(held_out / "images", IMAGE_SUFFIXES), []
    for number in range(TIMED_PAIRS + 1):
        began = time.perf_counter(), time.process_time()
        files = [ScanFile(paths[(number + view) % len(paths)]) for view in (0, 1)]
        measure_pair(find_pair(files, finder), [GivenScale(0.15)])
        times.append(1000 * np.subtract((time.perf_counter(), time.process_time()), began))
    (median, cpu), (p95, _) = np.percentile(times[1:], [50, 95], axis=0)
    print(f"A pair: median {median:.0f} ms, 95th percentile {p95:.0f} ms; {cpu:.0f} ms of CPU time")


def summary(errors: list[float], limit: float) -> str:
    sizes = np.abs(errors)
    return (
        f"bias {np.mean(errors):+.2%}, mean error {sizes.mean():.2%}, worst {sizes.max():.2%}, "
        f"{np.sum(sizes <= limit)} of {len(sizes)} within {limit:.0%}"
    )


def main(ultrasound: Path, bundle: Path | None = None, held_out: Path | None = None) -> None:
    real_calipers(ultrasound / "dicom")
    if bundle and held_out:
        finder = ModelFinder(Segmenter(bundle))
        heads(ultrasound / "hc18/scale.csv", finder, held_out)
        speed(finder, held_out)
    with TemporaryDirectory() as folder:
        ellipsoids(Path(folder))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

"""What `bladder --out` writes."""

import csv
from collections.abc import Sequence
from pathlib import Path

import cv2

from scopeline.reports.bladder import calipered, captioned, cohort_page, volume_page
from scopeline.studies.bladder.diameters import ScanPlane
from scopeline.workflows.bladder.batch import Batch
from scopeline.workflows.bladder.measuring import Measured
from scopeline.workflows.calibrating.saving import check_new_file
from scopeline_models.overwriting import check_is_no_file

PAGE, FIGURES, TABLE = "report.html", "bladder.json", "volumes.csv"
PAIR_FILES = (PAGE, FIGURES, *(f"{plane}.png" for plane in ScanPlane))
BATCH_FILES = (PAGE, FIGURES, TABLE)
_COLUMNS = ("a_mm", "b_mm", "c_mm", "coefficient", "underestimate")


def check_outputs(
    out: Path | None, names: Sequence[str], json: Path | None, inputs: list[Path], *, force: bool
) -> None:
    """Before any work. Not even `force` writes over an input."""
    others = [out / name for name in names] if out else []
    check_new_file(json, "--json", force=force, keeping=[*inputs, out, *others[:1], *others[2:]])
    if out:
        check_is_no_file(out)
    for path in others:
        check_new_file(path, "--out", force=force, keeping=inputs)


def save_pair(measured: Measured, out: Path, *, keep_surround: bool = False) -> None:
    volume = measured.volume
    out.mkdir(parents=True, exist_ok=True)
    volume.write(out / FIGURES)
    pictures = {
        plane: calipered(measured.sections[plane], view, keep_surround=keep_surround)
        for plane, view in volume.views.items()
    }
    for plane, picture in pictures.items():
        encoded = cv2.imencode(".png", captioned(picture, plane, volume)[..., :3])[1]
        (out / f"{plane}.png").write_bytes(encoded.tobytes())
    (out / PAGE).write_text(volume_page(volume, pictures), encoding="utf-8")


def save_batch(batch: Batch, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    batch.cohort.write(out / FIGURES)
    with (out / TABLE).open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file)
        table.writerow(["row", "voided_ml", "volume_ml", *_COLUMNS, "note"])
        for scan in batch.cohort.scans:
            measured = (getattr(scan.measurement, column, None) for column in _COLUMNS)
            table.writerow([scan.row, scan.voided_ml, scan.volume_ml, *measured, scan.note])
    (out / PAGE).write_text(cohort_page(batch.cohort, batch.thumbnails), encoding="utf-8")

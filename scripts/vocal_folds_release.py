"""Rewrites the vocal-folds set of Laves et al. into BM-BronchoLC's layout, to stand in for it.

python scripts/vocal_folds_release.py vocal-folds OUT
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

# By mask value. "Other tissue" is the background.
NAMES = {1: "Vocal cords", 3: "Glottal space", 4: "Pathology", 5: "Tool", 6: "Tube"}
# Two patients cannot fill three parts: the second is the test, and the first gives validation.
VALIDATION, TESTED = "seq3", "patient2"


def main(source: Path, out: Path) -> None:
    group, annotations = out / "Non_lung_cancer", []
    videos: dict[str, dict[str, list[dict[str, str]]]] = defaultdict(lambda: defaultdict(list))
    for mask in sorted(source.glob("masks/*/*.png")):
        patient, video = mask.parent.name, mask.stem.partition("_")[0]
        copy = group / "imgs" / patient / video / mask.name
        copy.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(copy, cv2.imread(source / "images" / patient / f"{mask.stem}.jpg"))
        videos[patient][video].append({"image_id": mask.stem})
        values = cv2.imread(mask, cv2.IMREAD_GRAYSCALE)
        for value in NAMES:
            for ring in rings(values == value):
                points = [{"x": x, "y": y} for x, y in ring.reshape(-1, 2).tolist()]
                annotations.append(
                    {"object_id": mask.stem, "label_ids": [str(value)], "data": points}
                )
    objects = [
        {"id": patient, "videos": [{"video_id": v, "images": i} for v, i in own.items()]}
        for patient, own in videos.items()
    ]
    labels = [{"id": str(value), "name": name} for value, name in NAMES.items()]
    for name, content in (("annotation", annotations), ("labels", labels), ("objects", objects)):
        (group / f"{name}.json").write_text(json.dumps(content))
    rows = [
        f"{video},{'test' if patient == TESTED else 'val' if video == VALIDATION else 'train'}\n"
        for patient, own in videos.items()
        for video in own
    ]
    (out / "cases.csv").write_text("case,split\n" + "".join(rows))


def rings(mask: np.ndarray) -> list[np.ndarray]:
    """The layout has no holes, so a region is cut in strips until none of them has one."""
    outer, family = cv2.findContours(mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes = [ring for n, ring in enumerate(outer) if family[0, n, 3] >= 0]
    if not holes:
        return [ring for ring in outer if cv2.contourArea(ring) > 20]
    _, top, _, height = cv2.boundingRect(holes[0])
    above = np.arange(len(mask))[:, None] < top + height // 2
    return rings(mask & above) + rings(mask & ~above)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

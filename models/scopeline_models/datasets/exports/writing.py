"""A model's outlines as files that MakeSense and CVAT import for correction."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import cv2
import numpy as np

from scopeline_calibration.arrays import Points, Size
from scopeline_models.datasets.exports.export import MODEL_LABELLED

COCO_FILE, CVAT_FILE = f"{MODEL_LABELLED}.coco.json", f"{MODEL_LABELLED}.cvat.xml"
# Of the picture's longer side: few enough corners to be dragged by hand.
_TOLERANCE = 0.003


@dataclass(frozen=True)
class Outlined:
    """`outlines` has, for each class, the curves around its regions and their holes."""

    name: str
    size: Size
    outlines: Sequence[Sequence[Points]]

    @property
    def polygons(self) -> list[tuple[int, Points]]:
        tolerance = _TOLERANCE * max(self.size)
        return [
            (index, np.clip(polygon, 0, self.size).astype(float).round(2))
            for index, curves in enumerate(self.outlines)
            for polygon in _without_holes([_simplified(curve, tolerance) for curve in curves])
        ]


def write_for_correction(
    folder: Path, pictures: Sequence[Outlined], classes: Sequence[str], model: str
) -> None:
    (folder / COCO_FILE).write_text(json.dumps(_coco(pictures, classes, model)), encoding="utf-8")
    root = _cvat(pictures, classes, model)
    indent(root)
    ElementTree(root).write(folder / CVAT_FILE, encoding="utf-8", xml_declaration=True)


def _coco(pictures: Sequence[Outlined], classes: Sequence[str], model: str) -> dict[str, object]:
    drawn = [(n, *pair) for n, picture in enumerate(pictures, 1) for pair in picture.polygons]
    return {
        "info": {"description": f"{MODEL_LABELLED}, not yet corrected", MODEL_LABELLED: model},
        "licenses": [],
        "categories": [
            {"id": number, "name": name, "supercategory": ""}
            for number, name in enumerate(classes, start=1)
        ],
        "images": [
            {"id": number, "file_name": p.name, "width": p.size[0], "height": p.size[1]}
            for number, p in enumerate(pictures, start=1)
        ],
        "annotations": [
            {
                "id": number,
                "image_id": image,
                "category_id": index + 1,
                "iscrowd": 0,
                "segmentation": [polygon.ravel().tolist()],
                "bbox": [*polygon.min(0).tolist(), *np.ptp(polygon, axis=0).round(2).tolist()],
                "area": round(cv2.contourArea(polygon.astype(np.float32)), 2),
            }
            for number, (image, index, polygon) in enumerate(drawn, start=1)
        ],
    }


def _cvat(pictures: Sequence[Outlined], classes: Sequence[str], model: str) -> Element:
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    meta = SubElement(root, "meta")
    SubElement(meta, MODEL_LABELLED).text = model
    labels = SubElement(SubElement(meta, "task"), "labels")
    for name in classes:
        SubElement(SubElement(labels, "label"), "name").text = name
    for number, picture in enumerate(pictures):
        width, height = map(str, picture.size)
        image = SubElement(
            root, "image", id=str(number), name=picture.name, width=width, height=height
        )
        for index, polygon in picture.polygons:
            points = ";".join(f"{x:.2f},{y:.2f}" for x, y in polygon)
            marks = {"source": "auto", "occluded": "0", "z_order": "0"}
            SubElement(image, "polygon", marks, label=classes[index], points=points)
    return root


def _simplified(curve: Points, tolerance: float) -> Points:
    return cv2.approxPolyDP(curve.astype(np.float32), tolerance, closed=True).reshape(-1, 2)


def _without_holes(curves: list[Points]) -> list[Points]:
    """Neither tool's polygons have holes, so each is joined to its outline by a slit."""
    curves = sorted((c for c in curves if len(c) > 2), key=cv2.contourArea, reverse=True)
    polygons: dict[int, Points] = {}
    for index, curve in enumerate(curves):
        corner = tuple(curve[0].tolist())
        around = [n for n in range(index) if cv2.pointPolygonTest(curves[n], corner, False) > 0]
        if not around or around[-1] not in polygons:
            polygons[index] = curve
            continue
        outer = polygons[around[-1]]
        gaps = np.linalg.norm(outer[:, None] - curve, axis=2)
        leave, enter = np.unravel_index(gaps.argmin(), gaps.shape)
        loop = np.roll(curve, -enter, 0)
        # Against the outline's direction, so that it is a hole under either rule of filling.
        if cv2.contourArea(loop, True) * cv2.contourArea(outer, True) > 0:
            loop = np.roll(loop[::-1], 1, 0)
        polygons[around[-1]] = np.vstack([outer[: leave + 1], loop, loop[:1], outer[leave:]])
    return list(polygons.values())

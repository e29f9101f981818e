"""COCO JSON, as MakeSense, CVAT and others write it."""

from pathlib import Path
from typing import Any

from scopeline_calibration.arrays import Plane
from scopeline_models.datasets.exports.export import (
    MODEL_LABELLED,
    Export,
    Listing,
    Shape,
    stated_size,
)
from scopeline_models.datasets.exports.runs import coco_runs, from_runs
from scopeline_models.datasets.shapes import Bitmap, box, polygons


def recognises(content: Any) -> bool:
    return isinstance(content, dict) and {"images", "annotations"} <= content.keys()


def read(content: Any, path: Path) -> Export:
    labels = {str(entry["id"]): str(entry["name"]) for entry in content.get("categories") or ()}
    shapes: dict[str, list[Shape]] = {str(image["id"]): [] for image in content["images"]}
    if len(shapes) < len(content["images"]):
        raise ValueError("two pictures have one id")
    for annotation in content["annotations"]:
        if (image := str(annotation["image_id"])) not in shapes:
            raise ValueError(f"an outline is on picture {image}, which is not listed")
        shapes[image].append(_shape(annotation, labels.get(str(annotation.get("category_id")), "")))
    listings = [
        Listing(
            (str(image["file_name"]),),
            stated_size(image.get("width"), image.get("height")),
            shapes[str(image["id"])],
        )
        for image in content["images"]
    ]
    info = content.get("info")
    by_model = isinstance(info, dict) and MODEL_LABELLED in info
    return Export(path, "COCO", listings, list(labels.values()), by_model)


def _shape(annotation: Any, label: str) -> Shape:
    segmentation = annotation.get("segmentation")
    if isinstance(segmentation, dict):
        return Shape(label, Bitmap(lambda: _decoded(segmentation)))
    if segmentation:
        rings = segmentation if isinstance(segmentation[0], list) else [segmentation]
        return Shape(label, polygons(*rings))
    left, top, width, height = annotation["bbox"]
    return Shape(label, box((left, top), (left + width, top + height)), is_box=True)


def _decoded(segmentation: Any) -> Plane:
    counts, (height, width) = segmentation["counts"], segmentation["size"]
    # COCO's runs go down the columns.
    return from_runs(coco_runs(counts) if isinstance(counts, str) else counts, width, height).T

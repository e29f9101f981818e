"""LabelMe's JSON, one file a picture."""

import base64
from math import dist
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from scopeline_calibration.arrays import Plane
from scopeline_models.datasets.exports.export import Export, Listing, Shape, stated_size
from scopeline_models.datasets.shapes import Bitmap, box, ellipse, polygons

TOOL = "LabelMe"


def recognises(content: Any) -> bool:
    return isinstance(content, dict) and {"shapes", "imagePath"} <= content.keys()


def read(content: Any, path: Path) -> Export:
    size = stated_size(content.get("imageWidth"), content.get("imageHeight"))
    shapes = [_shape(shape) for shape in content["shapes"]]
    return Export(path, TOOL, [Listing((str(content["imagePath"]), path.name), size, shapes)])


def _shape(shape: Any) -> Shape:
    label, points = str(shape["label"]), shape["points"]
    match shape.get("shape_type") or "polygon":
        case "polygon":
            return Shape(label, polygons(points))
        case "rectangle" | "oriented_rectangle":
            return Shape(label, box(*points) if len(points) == 2 else polygons(points), is_box=True)
        case "circle":
            return Shape(label, ellipse(points[0], dist(*points)))
        case "mask":
            encoded = base64.b64decode(shape["mask"])
            return Shape(label, Bitmap(lambda: _decoded(encoded), *map(int, points[0])))
    return Shape(label, None)


def _decoded(png: bytes) -> Plane:
    if (mask := cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)) is None:
        raise ValueError("its mask is not a picture")
    return mask

"""VGG JSON, from MakeSense or from the VGG Image Annotator itself."""

from math import degrees
from pathlib import Path
from typing import Any

from scopeline_models.datasets.exports.export import Export, Listing, Shape
from scopeline_models.datasets.shapes import box, ellipse, polygons

_LABEL_KEYS = ("label", "class", "name", "type")


def recognises(content: Any) -> bool:
    if not isinstance(content, dict):
        return False
    first = next(iter(_entries(content)), None)
    return isinstance(first, dict) and {"filename", "regions"} <= first.keys()


def read(content: Any, path: Path) -> Export:
    listings = []
    for entry in _entries(content):
        regions = entry["regions"] or ()
        shapes = map(_shape, regions.values() if isinstance(regions, dict) else regions)
        listings.append(Listing((str(entry["filename"]),), None, list(shapes)))
    return Export(path, "VGG", listings)


def _entries(content: Any) -> Any:
    return content.get("_via_img_metadata", content).values()


def _shape(region: Any) -> Shape:
    label, shape = _label(region.get("region_attributes") or {}), region["shape_attributes"]
    match shape["name"]:
        case "polygon":
            ring = list(zip(shape["all_points_x"], shape["all_points_y"], strict=True))
            return Shape(label, polygons(ring))
        case "rect":
            far = shape["x"] + shape["width"], shape["y"] + shape["height"]
            return Shape(label, box((shape["x"], shape["y"]), far), is_box=True)
        case "circle" | "ellipse":
            radii = shape["r"] if "r" in shape else (shape["rx"], shape["ry"])
            turn = degrees(shape.get("theta", 0))
            return Shape(label, ellipse((shape["cx"], shape["cy"]), radii, turn))
    return Shape(label, None)


def _label(attributes: dict[str, Any]) -> str:
    """The annotator lets its users name the attribute that holds the class."""
    given = {key.lower(): value for key, value in attributes.items() if value}
    values = [given[key] for key in _LABEL_KEYS if key in given][:1] or given.values()
    # A checkbox gives a dict of the options that are ticked.
    return ", ".join(", ".join(v) if isinstance(v, dict) else str(v) for v in values)

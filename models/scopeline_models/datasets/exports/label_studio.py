"""Label Studio's JSON and JSON-MIN."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from scopeline_models.datasets.exports.export import Export, Listing, Shape, stated_size
from scopeline_models.datasets.exports.runs import from_brush
from scopeline_models.datasets.names import counted
from scopeline_models.datasets.shapes import Bitmap, box, ellipse, polygons

_UPLOAD_PREFIX = re.compile(r"^(.*/)?[0-9a-f]{8}-")
_PICTURE_KEYS = ("image", "img", "image_url", "url")


def recognises(content: Any) -> bool:
    first = content[0] if isinstance(content, list) and content else None
    return isinstance(first, dict) and ("annotation_id" in first or _is_full(first))


def read(content: Any, path: Path) -> Export:
    listings: dict[tuple[str, ...], Listing] = {}
    repeated = 0
    for task in content:
        versions = _versions(task) if _is_full(task) else [_minimal_regions(task)]
        names = _names(task)
        repeated += len(versions) > 1 or names in listings
        regions = versions[-1] if versions else []
        first = regions[0] if regions else {}
        size = stated_size(first.get("original_width"), first.get("original_height"))
        listings[names] = Listing(names, size, list(map(_shape, regions)) if versions else None)
    remark = (
        f"{path.name} labels {counted(repeated, 'picture')} more than once; the version marked as "
        "ground truth, or else the last, is used."
    )
    return Export(path, "Label Studio", list(listings.values()), remarks=[remark] * bool(repeated))


def _is_full(task: Any) -> bool:
    return {"data", "annotations"} <= task.keys()


def _names(task: Any) -> tuple[str, ...]:
    data = task["data"] if _is_full(task) else task
    texts = [data.get(key) for key in _PICTURE_KEYS] + list(data.values())
    address = next(text for text in texts if isinstance(text, str))
    path = unquote(address.rpartition("?d=")[2].partition("?")[0])
    paths = [path, *filter(None, [task.get("file_upload")])]
    return tuple(dict.fromkeys(name for p in paths for name in (p, _UPLOAD_PREFIX.sub("", p))))


def _versions(task: Any) -> list[list[Any]]:
    """The regions of each finished annotation, the one to use last."""
    finished = [entry for entry in task["annotations"] if not entry.get("was_cancelled")]
    finished.sort(key=lambda e: (bool(e.get("ground_truth")), e.get("updated_at") or ""))
    versions = []
    for annotation in finished:
        # With separate tags for shape and label, one region is two results under one id.
        regions: dict[object, Any] = {}
        for number, result in enumerate(annotation["result"]):
            if "original_width" in result:
                regions.setdefault(result.get("id", number), {}).update(result | result["value"])
        versions.append(list(regions.values()))
    return versions


def _minimal_regions(task: Any) -> list[Any]:
    entries = (entry for value in task.values() if isinstance(value, list) for entry in value)
    return [entry for entry in entries if isinstance(entry, dict) and "original_width" in entry]


def _shape(region: Any) -> Shape:
    label = next((", ".join(v) for key, v in region.items() if key.endswith("labels") and v), "")
    width, height = region["original_width"], region["original_height"]
    scale, turn = np.array([width, height]) / 100, region.get("rotation", 0)
    if "rle" in region:
        code = bytes(region["rle"])
        return Shape(label, Bitmap(lambda: from_brush(code, height, width)))
    if "points" in region:
        return Shape(label, polygons(np.reshape(region["points"], (-1, 2)) * scale))
    if "x" not in region:
        raise ValueError(f"it has a region of type {region.get('type')}")
    origin = scale * (region["x"], region["y"])
    if "radiusX" in region:
        return Shape(label, ellipse(origin, scale * (region["radiusX"], region["radiusY"]), turn))
    if "height" in region:
        far = origin + scale * (region["width"], region["height"])
        return Shape(label, box(origin, far, turn, pivot=origin), is_box=True)
    return Shape(label, None)

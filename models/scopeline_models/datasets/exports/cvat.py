"""CVAT's XML, for images and for video."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from scopeline_models.datasets.exports.export import (
    MODEL_LABELLED,
    Export,
    Listing,
    Shape,
    stated_size,
)
from scopeline_models.datasets.exports.runs import from_runs
from scopeline_models.datasets.shapes import Bitmap, box, ellipse, polygons

_MOST_FRAMES = 2_000_000


def recognises(content: Any) -> bool:
    return isinstance(content, Element) and content.tag == "annotations"


def read(content: Any, path: Path) -> Export:
    listings = [
        Listing(
            (image.attrib["name"],),
            stated_size(image.get("width"), image.get("height")),
            _shapes([(drawn, drawn.get("label", "")) for drawn in image if drawn.tag != "tag"]),
        )
        for image in content.iterfind("image")
    ]
    labels = [name.text or "" for name in content.iterfind("meta//labels/label/name")]
    by_model = content.find(f"meta/{MODEL_LABELLED}") is not None
    return Export(path, "CVAT", listings or _video_frames(content), labels, by_model)


def _video_frames(root: Element) -> list[Listing]:
    """CVAT writes out the shapes between keyframes too, and names frames by their number."""
    if len(root.findall("meta/project/tasks/task")) > 1:
        raise ValueError("it holds the tracks of several videos, so export each task by itself")
    drawn = defaultdict(list)
    for track in root.iterfind("track"):
        for shape in track:
            if shape.get("outside") != "1":
                drawn[int(shape.attrib["frame"])].append((shape, track.get("label", "")))
    first, last = (int(root.findtext(f"meta//{end}_frame") or 0) for end in ("start", "stop"))
    step = re.search(r"step=(\d+)", root.findtext("meta//frame_filter") or "")
    if last - first > _MOST_FRAMES:
        raise ValueError(f"it spans over {_MOST_FRAMES} frames")
    size = stated_size(*(root.findtext(f"meta//original_size/{n}") for n in ("width", "height")))
    frames = sorted({*range(first, last + 1, int(step[1]) if step else 1), *drawn})
    return [Listing((f"frame_{frame:06d}.png",), size, _shapes(drawn[frame])) for frame in frames]


def _shapes(drawn: list[tuple[Element, str]]) -> list[Shape]:
    return [_shape(*pair) for pair in sorted(drawn, key=lambda p: int(p[0].get("z_order", 0)))]


def _shape(drawn: Element, label: str) -> Shape:
    def numbers(*names: str) -> list[float]:
        return [float(drawn.attrib[name]) for name in names]

    turn = float(drawn.get("rotation", 0))
    match drawn.tag:
        case "polygon":
            return Shape(label, polygons([*map(float, re.split("[;,]", drawn.attrib["points"]))]))
        case "box":
            return Shape(label, box(numbers("xtl", "ytl"), numbers("xbr", "ybr"), turn), True)
        case "ellipse":
            return Shape(label, ellipse(numbers("cx", "cy"), numbers("rx", "ry"), turn))
        case "mask":
            left, top, width, height = map(int, numbers("left", "top", "width", "height"))
            runs = [*map(int, drawn.attrib["rle"].split(","))]
            return Shape(label, Bitmap(lambda: from_runs(runs, height, width), left, top))
    return Shape(label, None)

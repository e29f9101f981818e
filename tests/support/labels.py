"""Labelled sets, and each tool's export of them, written without the product's own code."""

import json
from xml.sax.saxutils import quoteattr

import numpy as np

from support.scenes import SIZE, disc, save, scene

WIDTH, HEIGHT = SIZE


def example(seed):
    """A picture and its label map. Every fourth has no tumour, and every third nothing ablated."""
    rng = np.random.default_rng(seed)
    tumour, ablated = (
        disc(rng.uniform((230, 85), (330, 185)), rng.uniform(30, 50) * bool(seed % every))
        for every in (4, 3)
    )
    return scene(tumour, ablated, seed=seed), np.where(tumour, 1, 2 * ablated).astype(np.uint8)


def write_set(folder, seeds, name=str):
    for seed in seeds:
        for kind, pixels in zip(("images", "masks"), example(seed), strict=True):
            save(folder / kind / f"{name(seed)}.png", pixels)
    return folder


def square(left, top=100, side=40):
    return [(left, top), (left + side, top), (left + side, top + side), (left, top + side)]


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")
    return path


def _labels(drawn):
    return list(dict.fromkeys(label for shapes in drawn.values() for label, _ in shapes))


# Each takes a folder and {picture's name: [(label, corners)]}.
def coco(folder, drawn, name="labels", offered=None):
    labels = offered or _labels(drawn)
    size = {"width": WIDTH, "height": HEIGHT}
    content = {
        "images": [{"id": n, "file_name": file, **size} for n, file in enumerate(drawn)],
        "categories": [{"id": n, "name": label} for n, label in enumerate(labels, 1)],
        "annotations": [
            {
                "image_id": n,
                "category_id": labels.index(label) + 1,
                "segmentation": [np.ravel(corners).tolist()],
            }
            for n, shapes in enumerate(drawn.values())
            for label, corners in shapes
        ],
    }
    return write_json(folder / f"{name}.json", content)


def vgg(folder, drawn, name="labels"):
    def region(label, corners):
        xs, ys = np.transpose([*corners, corners[0]]).tolist()
        shape = {"name": "polygon", "all_points_x": xs, "all_points_y": ys}
        return {"shape_attributes": shape, "region_attributes": {"label": label}}

    content = {
        file: {"filename": file, "regions": {str(n): region(*s) for n, s in enumerate(shapes)}}
        for file, shapes in drawn.items()
    }
    return write_json(folder / f"{name}.json", content)


def labelme(folder, drawn):
    for file, shapes in drawn.items():
        content = {
            "shapes": [{"label": label, "points": corners} for label, corners in shapes],
            "imagePath": f"..\\pictures\\{file}",
            "imageWidth": WIDTH,
            "imageHeight": HEIGHT,
        }
        path = write_json((folder / file).with_suffix(".json"), content)
    return path


def studio_region(label, **value):
    size = {"original_width": WIDTH, "original_height": HEIGHT}
    return {**size, "value": {**value, "polygonlabels": [label]}}


def label_studio(folder, drawn, name="labels"):
    def region(label, corners):
        return studio_region(label, points=(100 * np.divide(corners, SIZE)).tolist())

    tasks = [
        {
            "data": {"image": f"/data/upload/3/0a1b2c3d-{file.replace(' ', '%20')}"},
            "annotations": [{"result": [region(*shape) for shape in shapes]}],
        }
        for file, shapes in drawn.items()
    ]
    return write_json(folder / f"{name}.json", tasks)


def cvat(folder, drawn, name="annotations"):
    def polygon(label, corners):
        points = ";".join(f"{x},{y}" for x, y in corners)
        return f'<polygon label={quoteattr(label)} points="{points}"/>'

    images = (
        f'<image name={quoteattr(file)} width="{WIDTH}" height="{HEIGHT}">'
        f"{''.join(polygon(*shape) for shape in shapes)}</image>"
        for file, shapes in drawn.items()
    )
    (path := folder / f"{name}.xml").write_text(
        f"<annotations>{''.join(images)}</annotations>", encoding="utf-8"
    )
    return path


WRITERS = [coco, vgg, labelme, label_studio, cvat]


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root

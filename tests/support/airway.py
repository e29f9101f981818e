"""A small set in BM-BronchoLC's layout, with the faults of the real release."""

import json
import shutil

import cv2
import numpy as np

from support.scenes import TISSUE, save, textured

NAMES = ("Left main bronchus", "Main carina", "Trachea", "Anthrocosis", "Muscosal erythema")
LEFT, CARINA, TRACHEA, SOOT, REDNESS = (f"0000-{number}" for number in range(len(NAMES)))
COLOURS = {LEFT: (60, 190, 70), CARINA: (200, 80, 70), TRACHEA: (40, 200, 220), SOOT: (70, 60, 70)}
COLOURS[REDNESS] = (40, 30, 250)
SIZES = (160, 160), (240, 160), (176, 120)


def square(left, top, side=40):
    return [(left, top), (left + side, top), (left + side, top + side), (left, top + side)]


def polygon(image, labels, corners):
    data = [{"x": x, "y": y} for x, y in corners]
    return {"object_id": image, "label_ids": labels, "data": data, "finding_id": "f"}


def frame(size, polygons, seed):
    """An octagonal field on black, with an examination date over its left edge."""
    width, height = size
    picture, field = textured(TISSUE, size, seed), np.zeros(size[::-1], np.uint8)
    for entry in polygons:
        ring = np.array([(point["x"], point["y"]) for point in entry["data"]], np.int32)
        inside = cv2.fillPoly(np.zeros_like(field), [ring], 1) > 0
        picture[inside] = textured(COLOURS[entry["label_ids"][0]], size, seed)[inside]
    a, b, c = 12, width - 2, height // 5
    corners = [a + c, 0, b - c, 0, b, c, b, height - c, b - c, height, a + c, height]
    corners += [a, height - c, a, c]
    picture[cv2.fillPoly(field, [np.reshape(corners, (-1, 2))], 1) == 0] = 0
    cv2.putText(picture, "3/4/21", (0, height // 2), cv2.FONT_HERSHEY_PLAIN, 0.6, (255,) * 3)
    return picture


def write_group(folder, patients, *, swapped=False):
    """`patients` maps a patient to their images, and each image's id to its polygons."""
    folder.mkdir(parents=True)
    objects, annotations = [], []
    for patient, images in patients.items():
        video = f"video-{patient}"
        listed = [{"image_id": image} for image in images]
        objects.append({"id": patient, "videos": [{"video_id": video, "images": listed}]})
        for number, (image, polygons) in enumerate(images.items()):
            picture = frame(SIZES[number % 3], polygons, [*image.encode()])
            path = folder / "imgs" / patient / video / f"{image}.png"
            save(path, picture[..., ::-1] if swapped else picture)
            annotations += polygons
    labels = [{"id": f"0000-{n}", "name": name, "type": "FINDING"} for n, name in enumerate(NAMES)]
    for name, content in (("objects", objects), ("annotation", annotations), ("labels", labels)):
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def write_release(folder, *, swapped=False):
    """Six patients with four landmark pictures and one lesion picture each, badly unzipped."""
    rng = np.random.default_rng(0)

    def patient(name):
        kinds = [LEFT], [CARINA], [TRACHEA], [LEFT, CARINA], [SOOT if name < "p3" else REDNESS]
        return {
            f"{name}-{n}": [
                polygon(f"{name}-{n}", [label], square(35 + 48 * place, int(rng.integers(25, 55))))
                for place, label in enumerate(labels)
            ]
            for n, labels in enumerate(kinds)
        }

    first = {name: patient(name) for name in ("p0", "p1", "p2")} | {"no pictures": {}}
    write_group(folder / "Lung_cancer" / "Lung_cancer", first, swapped=swapped)
    second = {name: patient(name) for name in ("p3", "p4", "p5")}
    group = write_group(folder / "Non_lung_cancer", second, swapped=swapped)
    shutil.copytree(group, folder / "__MACOSX" / "Non_lung_cancer")
    (group / "imgs" / ".DS_Store").write_bytes(b"\0")
    return folder

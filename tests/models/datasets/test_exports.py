import json
import zipfile

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline import ScopelineError
from scopeline_models.datasets.choices import Unlisted
from scopeline_models.datasets.exports import read_exports
from scopeline_models.datasets.exports.writing import Outlined, write_for_correction
from scopeline_models.datasets.images import read_image
from scopeline_models.datasets.labelled import read_set
from scopeline_models.datasets.masks import read_labels
from scopeline_models.datasets.names import label_key
from scopeline_models.datasets.rules import Rules
from scopeline_models.evaluation.metrics import dice
from support import labels
from support.labels import WRITERS, square, studio_region, touch, write_json
from support.scenes import SIZE

CONCAVE = [(10, 10), (70, 10), (70, 70), (50, 70), (50, 30), (30, 30), (30, 70), (10, 70)]
DRAWN = {
    "rénal 1.jpg": [("Ablated_Tissue", square(200)), ("Tumour", CONCAVE)],
    "b.jpg": [("TUMOR", square(100)), ("ablated tissue", square(120))],
    "c.jpg": [],
}


def areas(labelled):
    return {e.image.name: (e.planes(SIZE) > 0).sum((1, 2)).tolist() for e in labelled.examples}


def pixels_in(path, size=SIZE):
    (export,) = read_exports(path)
    shapes = (s for listing in export.listings for s in listing.shapes or () if s.region)
    return [shape.region.pixels(size) for shape in shapes]


@pytest.mark.parametrize("write", WRITERS)
def test_every_format_gives_the_same_masks(tmp_path, write):
    write(touch(tmp_path, *DRAWN), DRAWN)
    found = read_set([tmp_path], Rules())
    assert list(map(label_key, found.classes)) == ["tumor", "ablated tissue"]
    assert areas(found) == {"rénal 1.jpg": [2800, 1600], "b.jpg": [1600, 1600], "c.jpg": [0, 0]}
    assert all(example.labelled == (True, True) for example in found.examples)


@pytest.mark.parametrize("write", WRITERS)
def test_every_missing_picture_and_unknown_label_is_named(tmp_path, write):
    write(touch(tmp_path, "c.jpg"), DRAWN | {"c.jpg": [("stone", square(0)), ("clot", square(9))]})
    with pytest.raises(ScopelineError) as raised:
        read_set([tmp_path], Rules(classes=("tumour", "ablated tissue")))
    named = ["rénal 1.jpg", "b.jpg", "'stone'", "'clot'"]
    assert [sum(name in fault for fault in raised.value.faults) for name in named] == [1] * 4


@pytest.mark.parametrize("write", WRITERS)
@given(data=st.data())
def test_a_damaged_export_is_read_or_refused_in_one_line(tmp_path_factory, write, data):
    path = write(tmp_path_factory.mktemp("damaged"), DRAWN)
    text = path.read_text()
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.integers(0, 12))
    patch = data.draw(st.sampled_from(["", "null", "[]", '"', "1e999", "-1", "{}", "x"]))
    path.write_text(text[:start] + patch + text[end:])
    try:
        refusal = [mask.shape for mask in pixels_in(path)] if read_exports(path) else []
    except ScopelineError as error:
        refusal = str(error)
    assert set(refusal) <= {SIZE[::-1]} if isinstance(refusal, list) else path.name in refusal


def test_a_zip_is_read_as_cvat_downloads_it(tmp_path):
    xml = labels.cvat(tmp_path, DRAWN)
    with zipfile.ZipFile(touch(tmp_path / "set", *DRAWN) / "job 7.ZIP", "w") as archive:
        archive.write(xml, "annotations.xml")
    assert areas(read_set([tmp_path / "set"], Rules()))["b.jpg"] == [1600, 1600]


def test_cocos_runs_go_down_the_columns(tmp_path):
    annotations = [
        {"image_id": 1, "segmentation": {"size": [3, 4], "counts": counts}}
        for counts in ([3, 2, 7], "327")
    ]
    content = {"images": [{"id": 1, "file_name": "a.png"}], "annotations": annotations}
    for mask in pixels_in(write_json(tmp_path / "runs.json", content), (4, 3)):
        assert np.argwhere(mask).tolist() == [[0, 1], [1, 1]]


def test_a_background_shape_cuts_a_hole(tmp_path):
    drawn = {"a.jpg": [("tumour", square(0)), ("_background_", square(10, 110, 10))]}
    labels.labelme(touch(tmp_path, "a.jpg"), drawn)
    assert areas(read_set([tmp_path], Rules())) == {"a.jpg": [1500]}


def test_cvats_tracks_become_frames(tmp_path):
    (touch(tmp_path, *(f"images/frame_{n:06d}.PNG" for n in (0, 5, 10))) / "a.xml").write_text(
        """<annotations><meta><job><start_frame>0</start_frame><stop_frame>10</stop_frame>
        <frame_filter>step=5</frame_filter></job></meta><track label="tumour">
        <mask frame="5" outside="0" rle="1, 2, 3" left="7" top="9" width="3" height="2"/>
        <polygon frame="10" outside="1" points="0,0;9,0;9,9"/></track></annotations>"""
    )
    empty, shown, gone = (e.planes(SIZE)[0] for e in read_set([tmp_path], Rules()).examples)
    assert np.argwhere(shown).tolist() == [[9, 8], [9, 9]]
    assert not empty.any()
    assert not gone.any()


def test_label_studio_says_which_tasks_nobody_finished(tmp_path):
    def done(width, **marks):
        return {"result": [studio_region("tumour", x=0, y=0, width=width, height=10)], **marks}

    versions = {
        "twice": [done(10, ground_truth=True), done(20, updated_at="2030")],
        "skipped": [done(10, was_cancelled=True)],
        "open": [],
    }
    tasks = [
        {"data": {"img": f"/data/local-files/?d=ward/{name}.jpg"}, "annotations": annotations}
        for name, annotations in versions.items()
    ]
    write_json(touch(tmp_path, *(f"{name}.jpg" for name in versions)) / "tasks.json", tasks)
    found = read_set([tmp_path], Rules(unlisted=Unlisted.CLEAR))
    assert areas(found) == {"twice.jpg": [48 * 27]}
    assert len(found.unlabelled) == 2
    assert "more than once" in found.remarks[0]


def test_labels_drawn_on_a_picture_of_another_size_are_refused(tmp_path):
    labels.coco(touch(tmp_path, *DRAWN), DRAWN)
    with pytest.raises(ScopelineError, match=r"480×270, but .* is 960×540"):
        read_set([tmp_path], Rules()).examples[0].planes((960, 540))


@pytest.mark.parametrize("name", ["model-labelled.coco.json", "model-labelled.cvat.xml"])
def test_a_models_outlines_come_back_with_their_holes(tmp_path, name):
    rings = [np.float32(square(*place)) for place in ((0, 0, 100), (20, 20, 60), (40, 40, 10))]
    write_for_correction(tmp_path, [Outlined("a.jpg", SIZE, [rings])], ['<"tumour">'], "mine")
    (export,) = read_exports(tmp_path / name)
    assert (export.model_labelled, export.labels) == (True, ['<"tumour">'])
    assert [mask.sum() for mask in pixels_in(tmp_path / name)] == [100**2 - 60**2, 100]


def test_makesenses_two_formats_agree_with_each_other_and_their_areas(real_data):
    folder = real_data / "label-exports/makesense-marbles"
    coco, vgg = (folder / f"marbles_two_class_{kind}_json_format.json" for kind in ("coco", "VGG"))
    stated = [entry["area"] for entry in json.loads(coco.read_bytes())["annotations"]]
    assert [m.sum() for m in pixels_in(coco, (500, 500))] == pytest.approx(stated, rel=0.01)
    for one, other in zip(*(read_set([f], Rules()).examples for f in (coco, vgg)), strict=True):
        size = read_image(one.image).shape[1::-1]
        assert np.array_equal(one.planes(size), other.planes(size))


def test_labelmes_own_mask_is_matched(real_data):
    folder = real_data / "label-exports/labelme"
    names = (folder / "apc2016_obj3/label_names.txt").read_text().split()[1:]
    rules = Rules(classes=tuple(names), unlisted=Unlisted.UNLABELLED)
    (example,) = read_set([folder / "apc2016_obj3.json"], rules).examples
    theirs = read_labels(folder / "apc2016_obj3/label.png", 4)
    for number, plane in enumerate(example.planes(theirs.shape[::-1])[:3], start=1):
        assert dice(plane, theirs == number) > 0.985
    *_, octagon = pixels_in(folder / "primitives.json", (560, 450))
    assert cv2.boundingRect(octagon.view(np.uint8)) == (417, 305, 100, 100)


@pytest.mark.parametrize(
    ("name", "tool", "pictures"),
    [
        ("cvat/images-polygon-mask/annotations.xml", "CVAT", 6),
        ("cvat/video-box-tracks/annotations.xml", "CVAT", 221),
        ("label-studio/data.json", "Label Studio", 2),
        ("label-studio/data_polygons.json", "Label Studio", 1),
        ("makesense-parking/labels_my-project-name_2025-04-03-08-39-57.json", "COCO", 1),
    ],
)
def test_real_exports_are_recognised(real_data, name, tool, pictures):
    (export,) = read_exports(real_data / "label-exports" / name)
    assert (export.tool, len(export.listings)) == (tool, pictures)
    first = export.listings[0]
    assert first.shapes
    assert all(shape.region.pixels(first.size).any() for shape in first.shapes)

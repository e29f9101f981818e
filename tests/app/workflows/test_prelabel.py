import json

import numpy as np
import pytest

from scopeline import ScopelineError
from scopeline_models.datasets.exports import read_exports
from scopeline_models.evaluation.metrics import dice
from support.command import printed_by
from support.labels import square, vgg
from support.scenes import SIZE, disc, load, save, scene

LESION = disc((250, 135), 45)


def faint(place):
    """The test model is in two minds about this colour."""
    picture = scene()
    picture[disc(place, 45)] = (60, 135, 120)
    return picture


def test_doubtful_pictures_come_first_but_not_twice_over(model, tmp_path):
    pictures = {f"sure{n}": scene(LESION) for n in range(5)}
    pictures |= {"left": faint((230, 135)), "left again": faint((231, 135))}
    pictures |= {"right": faint((330, 135)), "done": faint((280, 70)), "dark": scene() // 20}
    pictures |= {"like done": faint((281, 70))}
    for name, picture in pictures.items():
        save(tmp_path / f"in/{name}.png", picture)
    vgg(tmp_path / "in", {"done.png": [("tumour", square(260, 50))]})
    options = ("--model", model, "--count", 3, "--unlisted", "unlabelled")
    printed_by("prelabel", tmp_path / "in", "--out", tmp_path / "out", *options)
    assert sorted(path.stem[:4] for path in tmp_path.glob("out/*.png")) == ["left", "righ", "sure"]
    with pytest.raises(ScopelineError, match="pass --force"):
        printed_by("prelabel", tmp_path / "in", "--out", tmp_path / "out", *options)
    vgg(tmp_path / "out", {"right.png": []})
    with pytest.raises(ScopelineError, match="holds corrections"):
        printed_by("prelabel", tmp_path / "in", "--out", tmp_path / "out", *options, "--force")


def test_the_outlines_are_the_models_and_are_marked_so(model, tmp_path):
    for case in ("a", "b"):
        save(tmp_path / f"in/{case}/1.png", scene(LESION, seed=ord(case)))
    printed_by("prelabel", tmp_path / "in", "--model", model, "--out", out := tmp_path / "out")
    for path in (out / "model-labelled.coco.json", out / "model-labelled.cvat.xml"):
        (export,) = read_exports(path)
        assert export.model_labelled
        assert [listing.names for listing in export.listings] == [("a_1.png",), ("b_1.png",)]
        (shape,) = export.listings[0].shapes
        assert (shape.label, dice(shape.region.pixels(SIZE), LESION) > 0.96) == ("tumour", True)
    (outline,) = json.loads(path.with_name("model-labelled.coco.json").read_bytes())["annotations"][
        0
    ]["segmentation"]
    assert len(outline) / 2 < 30
    assert not np.any(load(out / "a/a_1.png")[:40, :120])  # The name that was burnt in.

"""Frame labels, sided classes and ultrasound, from labels to a scored bundle."""

import json

import cv2
import numpy as np
import pytest
import torch

from scopeline import ScopelineError, Segmenter
from scopeline_models.datasets.choices import AirwayFindings
from scopeline_models.datasets.labelled import read_set
from scopeline_models.datasets.modality import with_modality
from scopeline_models.datasets.rules import Rules
from scopeline_models.progress import silent
from scopeline_models.runtime.modality import Modality
from scopeline_models.training.crops import prepare_crops
from scopeline_models.training.draws import Draws
from scopeline_models.training.recipe import Recipe, Task
from scopeline_models.training.start import Start
from scopeline_models.training.syllabus import Syllabus
from support.airway import write_release
from support.command import printed_by
from support.scenes import disc, save, scene

QUICKLY = "--side", 64, "--batch", 8, "--learning-rate", 0.003


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return write_release(tmp_path_factory.mktemp("airway") / "release", swapped=True)


@pytest.fixture(scope="module")
def trained(release):
    out = release.with_name("model")
    task = "--findings", "landmarks", "--task", "both"
    return out, printed_by("train", release, *task, *QUICKLY, "--epochs", 10, "--out", out)


def test_one_model_outlines_landmarks_and_names_them(release, trained, tmp_path):
    model, said = trained
    assert "no picture is mirrored" in said
    segmenter = Segmenter(model)
    assert [tissue.name for tissue in segmenter.classes] == ["landmark"]
    said = printed_by("evaluate", release, "--model", model, "--out", tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["pictures"], results["cases"]) == (4, 1)
    (result,) = results["models"]
    named = result["frame_labels"]
    assert list(named["classes"]) == ["Main carina", "Left main bronchus", "Trachea"]
    assert named["mean_accuracy_if_absent"]["mean"] == pytest.approx(7 / 12)
    assert named["mean_accuracy"]["mean"] > 0.8
    assert result["classes"]["any class"]["dice"]["mean"] > 0.6
    assert "always answering “absent” scores 58.3%" in said
    assert "Left main bronchus" in (tmp_path / "report.html").read_text()


def test_a_landmark_model_is_not_scored_on_lesions_nor_the_reverse(release, trained, tmp_path):
    for model, findings in ((trained[0], "lesions"), ("starter", "landmarks")):
        with pytest.raises(ScopelineError, match=f"not a model of these {findings}"):
            printed_by(
                "evaluate", release, "--model", model, "--findings", findings, "--out", tmp_path
            )


def test_a_class_that_only_held_out_patients_show_does_not_stop_training(release, tmp_path):
    rows = (f"video-p{n},{'train' if n < 3 else 'val'}\n" for n in range(6))
    (table := tmp_path / "cases.csv").write_text("case,split\n" + "".join(rows))
    options = "--findings", "lesions", "--task", "both", "--cases", table, *QUICKLY, "--dry-run"
    said = printed_by("train", release, *options, "--out", tmp_path / "model")
    assert "so not learnt: Mucosal erythema." in said


def test_fine_tuning_keeps_what_each_label_has_learnt(trained):
    start = Start.of(Recipe(start=str(trained[0])))
    old = start.model(Syllabus((), ("landmark",), ("Main carina", "Trachea"), Modality.SCOPE))
    new = start.model(Syllabus((), (), ("new", "trachea"), Modality.SCOPE))
    frames = torch.randint(256, (1, 64, 64, 3), dtype=torch.uint8)
    assert new.eval()(frames)[-1][0, 1].item() == pytest.approx(old.eval()(frames)[-1][0, 1].item())


@pytest.mark.parametrize(
    ("name", "sided"),
    [
        ("Left main bronchus", True),
        ("ureter_RIGHT", True),
        ("orificeLeft", True),
        ("Cleft", False),
        ("bright spot", False),
    ],
)
def test_left_and_right_are_told_from_words_that_hold_them(name, sided):
    assert Syllabus((name,), (name,), (), Modality.SCOPE).sided is sided


@pytest.mark.parametrize("first", ["left", "first"])
def test_nothing_is_mirrored_where_a_class_says_left(tmp_path, first):
    mask = np.zeros((270, 480), np.uint8)
    for value, centre in enumerate([(245, 150), (315, 150), (280, 95)], start=1):
        mask[disc(centre, 16)] = value
    save(tmp_path / "images" / "a.png", scene(mask > 0))
    save(tmp_path / "masks" / "a.png", mask)
    labels = read_set([tmp_path], Rules(classes=(first, "b", "c")))
    crops = prepare_crops(labels.examples, 80, tmp_path / "crops.u8", silent, reuse=False)
    draws, turns = Draws(crops, Recipe(), Syllabus.of(labels, Recipe()), 64), set()
    for _, planes, _ in map(draws.__getitem__, range(60)):
        if planes.any((1, 2)).all():
            centres = np.array([np.argwhere(plane).mean(0) for plane in planes], np.float32)
            turns.add(cv2.contourArea(centres, oriented=True) > 0)
    assert len(turns) == (1 if first == "left" else 2)


def test_each_task_gets_its_outputs(release):
    labels = read_set([release], Rules(airway=AirwayFindings.LESIONS))
    both = "Mucosal erythema", "Anthracosis"
    for recipe, outlined, named in (
        (Recipe(), ("lesion",), ()),
        (Recipe(merged=False, task=Task.BOTH), both, both),
        (Recipe(task=Task.CLASSIFICATION), (), both),
    ):
        syllabus = Syllabus.of(labels, recipe)
        assert (syllabus.outlined, syllabus.named) == (outlined, named)
    assert with_modality(labels, None).examples[0].modality is Modality.SCOPE


def sonogram(seed):
    """A dark pool in a speckled fan, with a name beside it."""
    rng = np.random.default_rng(seed)
    pool = disc((160 + rng.integers(-25, 25), 130 + rng.integers(-20, 20)), 38, (320, 240))
    fan = cv2.ellipse(np.zeros((240, 320), np.uint8), (160, 10), (220, 220), 0, 48, 132, 1, -1)
    shading = cv2.resize(rng.uniform(0.6, 1.2, (6, 8)), (320, 240))
    speckle = cv2.blur(rng.rayleigh(90, (240, 320)), (3, 2)) * shading * np.where(pool, 0.08, fan)
    picture = cv2.cvtColor(speckle.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    return cv2.putText(picture, "ROE", (4, 16), cv2.FONT_HERSHEY_PLAIN, 1, (255,) * 3), pool


def test_grey_pictures_train_an_ultrasound_model_that_sees_only_the_sector(tmp_path):
    for seed in range(8):
        picture, pool = sonogram(seed)
        save(tmp_path / "set" / "images" / f"{seed}.png", picture)
        save(tmp_path / "set" / "masks" / f"{seed}.png", pool.astype(np.uint8))
    options = "--network", "fcn8s", *QUICKLY, "--epochs", 3, "--out", tmp_path / "model"
    assert "count as ultrasound" in printed_by("train", tmp_path / "set", *options)
    segmenter, (picture, pool) = Segmenter(tmp_path / "model"), sonogram(99)
    assert segmenter.modality is Modality.ULTRASOUND
    for seen in (segmenter.still(picture), segmenter.frame(picture, 0)):
        assert (seen.mask(0) & pool).sum() / (seen.mask(0) | pool).sum() > 0.6
        assert cv2.pointPolygonTest(seen.field.outline, (15, 10), False) < 0

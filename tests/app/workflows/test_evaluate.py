import base64
import json
import re
import shutil

import cv2
import numpy as np
import pytest
from sklearn import metrics as reference

from scopeline import ScopelineError, Segmenter
from scopeline_calibration.field import find_field
from scopeline_models.datasets.choices import Part, Unit
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.saved_split import SPLIT_FILE, SavedSplit, mark_of
from scopeline_models.datasets.signatures import signature
from support.bundles import BLUE, GREEN, write_bundle
from support.command import printed_by
from support.labels import coco, example, square, vgg, write_set
from support.scenes import load, save, scene

SEEDS = range(1, 13)


def case_of(seed):
    return f"case<{(seed - 1) // 4}>"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Three cases. The truth of picture 2 is moved, and that of 8 lacks its tumour."""
    folder = write_set(tmp_path_factory.mktemp("set"), SEEDS, lambda n: f"{case_of(n)}/{n}")
    save(folder / "masks/case<0>/2.png", np.roll(example(2)[1], 45, 1))
    save(folder / "images/case<1>/8.png", example(9)[0])
    (folder / "cases.csv").write_text(
        "case;Scope;Name\ncase<0>;digital;Roe\ncase<1>;Digital;Doe\ncase<2>;<i>fibre</i>;Poe\n"
    )
    return folder


def evaluated(out, *arguments):
    summary = printed_by("evaluate", *arguments, "--out", out)
    results = json.loads((out / "results.json").read_bytes())
    return summary, results, (out / "report.html").read_text()


@pytest.fixture(scope="module")
def evaluation(data, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation")
    timid = write_bundle(folder / "timid", {"Tumor": ("#ffffff", GREEN)}, bias=-5.5)
    return evaluated(folder / "out", data, "--model", model, "--model", timid)


def test_the_scores_are_scikit_learns_on_what_the_segmenter_shows(evaluation, data, model):
    rows, segmenter = [], Segmenter(model)
    for seed in (seed for seed in SEEDS if seed % 4):
        seen = segmenter.still(load(data / f"images/{case_of(seed)}/{seed}.png"))
        truth = load(data / f"masks/{case_of(seed)}/{seed}.png").ravel() == 1
        found, likely = seen.labels.ravel() == 1, seen.probability(0).ravel()
        scores = reference.f1_score(truth, found), reference.roc_auc_score(truth, likely)
        rows.append((*scores, reference.log_loss(truth, likely)))
    tumour = evaluation[1]["models"][0]["classes"]["tumour"]
    for name, column in zip(("dice", "auc", "bce"), np.transpose(rows), strict=True):
        expected = [column.mean(), column.std(ddof=1), 9, 3]
        found = [tumour[name][key] for key in ("mean", "sd", "frames", "cases")]
        assert found == pytest.approx(expected, abs=1e-6)
    clear = (load(data / f"images/{case_of(seed)}/{seed}.png") for seed in (4, 8, 12))
    alarms = np.mean(["tumour" in segmenter.still(picture).found for picture in clear])
    assert 0 < alarms < 1
    assert (tumour["false_alarms"]["mean"], tumour["false_alarms"]["frames"]) == (alarms, 3)


def test_models_stand_side_by_side_on_the_classes_that_they_have(evaluation):
    first, second = evaluation[1]["models"]
    assert (list(first["classes"]), list(second["classes"])) == (
        *(["tumour", "ablated", "any class"], ["tumour"]),
    )
    dice = [model["classes"]["tumour"]["dice"]["mean"] for model in (first, second)]
    assert dice[1] < dice[0]
    assert second["classes"]["tumour"]["dice_gain"]["mean"] == pytest.approx(dice[1] - dice[0])
    assert first["speed"]["input_size"] == [128, 128]


def test_subgroups_come_from_the_table_but_names_do_not(evaluation):
    _, results, page = evaluation
    groups = results["models"][0]["classes"]["tumour"]["subgroups"]
    sizes = {name: scores["dice"]["frames"] for name, scores in groups["scope"].items()}
    assert sizes == {"digital": 6, "<i>fibre</i>": 3}
    text = re.sub(r'"data:[^"]+"', "", page)
    assert "&lt;i&gt;fibre" in text
    assert not re.search("<i>|case<\\d|Roe", text)
    assert "Roe" not in json.dumps(results)


def test_the_gallery_leads_with_the_worst_frame_and_shows_only_the_field(evaluation):
    exhibits = re.findall(
        r'base64,([^"]+)" alt="[^"]* of (\S+)".*?<b>(.*?)</b>', evaluation[2], re.S
    )
    assert exhibits[0][1:] == ("2.png", "Worst")
    assert ("8.png", "False alarm") in [exhibit[1:] for exhibit in exhibits]
    strip = cv2.imdecode(np.frombuffer(base64.b64decode(exhibits[0][0]), np.uint8), 1)
    raw, *others = np.split(strip.astype(int), 4, axis=1)
    assert raw[:30, :30].max() < 10
    assert all(np.abs(other - raw).max() > 60 for other in others)


def with_split(model, folder, data, **parts):
    """A copy of `model` that says it had these cases in each part."""
    shutil.copytree(model, folder)
    examples = [Example(path, path.parent.name) for path in data.glob("images/*/*")]
    pictures = [load(e.image) for e in examples]
    marks = [
        mark_of(e.image, signature(p, find_field(p)))
        for e, p in zip(examples, pictures, strict=True)
    ]
    split = {
        Part(part): [n for n, e in enumerate(examples) if int(e.video[5]) in cases]
        for part, cases in parts.items()
    }
    SavedSplit.made(split, examples, marks, Unit.CASE, []).write(folder / SPLIT_FILE)
    return folder


def test_a_models_own_test_cases_are_the_default_and_others_are_flagged(data, model, tmp_path):
    mine = with_split(model, tmp_path / "mine", data, train=[2], val=[1], test=[0])
    summary, results, _ = evaluated(tmp_path / "test", data, "--model", mine)
    assert (results["pictures"], "in its training" in summary) == (4, False)
    summary, results, page = evaluated(tmp_path / "all", data, "--model", mine, "--part", "all")
    assert "had 2 cases of these in its training" in summary  # 8 is a copy of 9.
    assert "had 2 cases of these in its training" in page


def test_a_training_picture_is_recognised_under_another_name(data, model, tmp_path):
    mine = with_split(model, tmp_path / "mine", data, train=[0])
    for kind, pixels in zip(("images/new/a.jpg", "masks/new/a.png"), example(1), strict=True):
        save(tmp_path / "other" / kind, pixels)
    write_set(tmp_path / "other", [50], lambda n: "CASE<0>/x")
    overlap = evaluated(tmp_path / "out", tmp_path / "other", "--model", mine)[1]["models"][0][
        "overlap"
    ]
    assert (overlap["in_training"], overlap["same_name"]) == (["new"], ["CASE<0>"])


def test_another_video_of_a_training_patient_is_flagged(data, model, tmp_path):
    mine = with_split(model, tmp_path / "mine", data, train=[0])
    later = write_set(tmp_path / "later", [50], lambda n: "new/x")
    (later / "cases.csv").write_text("case,patient\ncase<0>,P1\nnew,p1\n")
    assert (
        "1 case of these in its training" in evaluated(tmp_path / "out", later, "--model", mine)[0]
    )


def test_a_test_folder_is_scored_by_itself(model, tmp_path):
    write_set(tmp_path / "set/train", [1, 2])
    write_set(tmp_path / "set/test", [3])
    assert evaluated(tmp_path / "out", tmp_path / "set", "--model", model)[1]["pictures"] == 1


def test_each_case_goes_to_the_fold_that_held_it_out(data, model, tmp_path):
    blind = write_bundle(tmp_path / "blind", bias=-99)
    with_split(model, tmp_path / "cv/fold1", data, train=[1, 2], test=[0])
    with_split(blind, tmp_path / "cv/fold2", data, train=[0], test=[1, 2])
    (result,) = evaluated(tmp_path / "out", data, "--model", tmp_path / "cv")[1]["models"]
    frames = result["classes"]["any class"]["frames"]
    assert {frame["case"] for frame in frames if frame["outlined_share"]} == {"case<0>"}
    assert (len(frames), result["overlap"]["in_training"]) == (12, [])
    with pytest.raises(ScopelineError, match="folds of a cross-validation"):
        Segmenter(tmp_path / "cv")


def test_a_lesion_in_an_obscured_view_scores_nothing(model, tmp_path):
    save(write_set(tmp_path, [1]) / "images/1.png", scene() // 20)
    tumour = evaluated(tmp_path / "out", tmp_path, "--model", model)[1]["models"][0]["classes"][
        "tumour"
    ]
    assert (tumour["dice"]["mean"], tumour["not_looked_at"]) == (0, 1)


def test_two_sets_of_labels_give_cohens_kappa(tmp_path):
    for name in "abc":
        save(tmp_path / f"{name}.png", scene())
    one = {"a.png": [("tumour", square(200))], "b.png": [("tumour", square(200))], "c.png": []}
    coco(tmp_path, one)
    other = vgg(tmp_path, one | {"a.png": [("Tumor", square(210))], "b.png": []}, "second")
    summary, results, _ = evaluated(tmp_path / "out", tmp_path, "--against", other)
    first, second = np.zeros((2, 3, 270, 480), bool)
    first[:2, 100:140, 200:240] = second[0, 100:140, 210:250] = True
    kappa = reference.cohen_kappa_score(first.ravel(), second.ravel())
    assert results["agreement"]["tumour"]["kappa"] == pytest.approx(kappa, abs=1e-6)
    assert results["agreement"]["tumour"]["presence_kappa"] == pytest.approx(0.4)
    assert f"kappa {kappa:.3f}" in summary


def test_a_model_of_another_class_is_not_scored_by_accident(data, tmp_path):
    stones = write_bundle(tmp_path / "stones", {"stone": ("#ffffff", BLUE)})
    arguments = (data, "--model", stones, "--class", "tumour", "--class", "ablated")
    with pytest.raises(ScopelineError, match="outlines stone, but the labels are of tumour"):
        evaluated(tmp_path / "out", *arguments)
    assert evaluated(tmp_path / "out", *arguments, "--merge")[1]["pictures"] == 12
    with pytest.raises(ScopelineError, match="pass --force"):
        evaluated(tmp_path / "out", *arguments, "--merge")

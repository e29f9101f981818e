"""Runs the walk-through's commands in order, on six short videos of coloured discs."""

import json
import re
import shlex
from pathlib import Path

import cv2
import numpy as np
import pytest

from scopeline import Segmenter
from scopeline_calibration.field import find_field
from scopeline_models.datasets.exports import read_exports
from scopeline_models.datasets.saved_split import SavedSplit
from scopeline_models.evaluation.metrics import dice
from support.checkpoints import BLUE, GREEN, colour_finder
from support.clips import write_clip
from support.command import printed_by
from support.labels import example, vgg, write_json
from support.scenes import load

PAGE = Path(__file__).parents[1] / "docs/getting-a-model.md"
COMMANDS = [shlex.split(line)[1:] for line in re.findall(r"^scopeline .*", PAGE.read_text(), re.M)]
SMALLER = {
    "import": ["--side", 128],
    "distil": ["--side", 64, "--epochs", 16],
    "train": ["--side", 64, "--epochs", 16],
    "prelabel": ["--count", 4],
}
VIDEOS, FRAMES = 6, 8


def seed_of(name):
    case, milliseconds = map(int, re.findall(r"\d+", name))
    return 100 * case + milliseconds // 200


def label_all_but_the_last_case():
    for folder in sorted(Path("frames").iterdir())[:-1]:
        drawn = {}
        for frame in folder.iterdir():
            picture, truth = example(seed_of(frame.stem))
            truth = truth[find_field(picture).box.slices]
            shapes = [
                (label, contour[:, 0].tolist())
                for number, label in enumerate(("Tumour", "ablated"), start=1)
                for contour in cv2.findContours((truth == number).view(np.uint8), 0, 2)[0]
            ]
            drawn |= {frame.name: shapes} if shapes else {}
        vgg(folder, drawn)


def correct_round_two():
    """As MakeSense would export the outlines, had they all been right."""
    content = json.loads(Path("round2/model-labelled.coco.json").read_bytes())
    write_json(Path("round2/labels_project.json"), content | {"info": {"description": "project"}})


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    folder, printed = tmp_path_factory.mktemp("hôpital"), {}
    for case in range(1, VIDEOS + 1):
        pictures = [example(100 * case + n)[0] for n in range(FRAMES)]
        write_clip(folder / f"videos/case{case:02d}.mp4", pictures, rate=5)
    colour_finder(folder / "tumour.pth", GREEN)
    colour_finder(folder / "ablation.pth", BLUE)
    by_hand = {"frames": label_all_but_the_last_case, "prelabel": correct_round_two}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, *arguments in COMMANDS:
            fewer = ["--folds", 2, "--epochs", 1] * ("--folds" in arguments)
            printed[name] = printed_by(name, *arguments, *SMALLER.get(name, ()), *fewer)
            by_hand.get(name, lambda: None)()
    return folder, printed


def accuracy(models):
    segmenter = Segmenter(models)
    pairs = [(segmenter.still(p).labels, truth) for p, truth in map(example, range(1, 13))]
    return min(np.mean([dice(a == n, b == n) for a, b in pairs if (b == n).any()]) for n in (1, 2))


def test_the_sheet_shows_which_preprocessing_finds_the_lesion(walked):
    rows = np.split(load(walked[0] / "tumour-model-preprocessing.png").astype(int), 3)
    hot = [np.mean(row[..., 2] - row[..., 0] > 60) for row in rows]
    assert hot[1] < 0.15 < 0.5 < hot[2]


def test_labels_settle_the_preprocessing_too(walked, tmp_path):
    folder, options = walked[0], ("--class", "tumour", "--side", 64, "--out", tmp_path)
    printed = printed_by("import", folder / "tumour.pth", "--labels", folder / "frames", *options)
    assert "fed imagenet-bgr" in printed


def test_each_way_ends_in_a_model_of_both_classes(walked):
    folder = walked[0]
    assert accuracy([folder / "ablation-model", folder / "tumour-model"]) > 0.9
    assert accuracy(folder / "fast-model") > 0.7
    assert accuracy(folder / "my-model") > 0.7
    assert not list(folder.glob("*.scopeline-*"))


def test_distilling_reports_agreement_and_keeps_the_videos_names_to_itself(walked):
    folder, printed = walked
    assert re.search(r"left out \(1 case\):\ntumour: Dice 0.\d+", printed["distil"])
    assert not any(b"case0" in path.read_bytes() for path in (folder / "fast-model").iterdir())


def test_a_held_out_case_is_scored_and_flagged_for_the_model_that_saw_it(walked):
    results = json.loads((walked[0] / "scores/results.json").read_bytes())
    (held_out,) = SavedSplit.of_bundle(walked[0] / "my-model").parts["test"].videos
    mine, distilled = results["models"]
    assert {frame["case"] for frame in mine["classes"]["Tumour"]["frames"]} == {held_out}
    assert mine["overlap"]["in_training"] == []
    assert distilled["overlap"]["in_training"] + distilled["overlap"]["in_validation"] == [held_out]


def test_the_corrections_are_trained_on_and_every_case_is_tested_once(walked):
    (handed_out,) = read_exports(walked[0] / "round2/model-labelled.cvat.xml")
    assert [listing.name[:6] for listing in handed_out.listings] == ["case06"] * 4
    results = json.loads((walked[0] / "fold-scores/results.json").read_bytes())
    assert (results["cases"], results["pictures"]) == (VIDEOS, (VIDEOS - 1) * FRAMES + 4)
    assert results["models"][0]["overlap"]["in_training"] == []

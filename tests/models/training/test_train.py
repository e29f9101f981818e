import csv
import subprocess
import sys
from dataclasses import replace
from math import cos, pi

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from scopeline import ScopelineError, Segmenter
from scopeline_models.datasets.choices import Part
from scopeline_models.datasets.labelled import read_set
from scopeline_models.datasets.rules import Rules
from scopeline_models.datasets.saved_split import SavedSplit
from scopeline_models.evaluation.curves import Curves
from scopeline_models.evaluation.metrics import Ranked, dice
from scopeline_models.runtime.bundle import load_bundle
from scopeline_models.runtime.modality import Modality
from scopeline_models.training.draws import DrawNumbers
from scopeline_models.training.export import check_export
from scopeline_models.training.job import Job
from scopeline_models.training.publishing import Destination
from scopeline_models.training.recipe import Recipe
from scopeline_models.training.start import Start
from scopeline_models.training.syllabus import Syllabus
from scopeline_models.training.train import train
from support.command import printed_by, scopeline
from support.labels import example, write_set
from support.scenes import save

CLASSES = ("tumour", "ablated")
RECIPE = Recipe(start="random", side=64, learning_rate=6e-3)
QUICK = ("--class", "tumeur", "--class", "zone traitée", "--side", 64)


def job(data, out, classes=CLASSES, force=False, **choices):
    return Job(
        labels=read_set([data], Rules(classes=classes)),
        source="discs",
        out=Destination(out, "Colours *only*.", force),
        recipe=replace(RECIPE, **choices),
    )


def curves_of(bundle):
    with (bundle / "curves.csv").open() as file:
        return [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(file)]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("données"), range(60))


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    (bundle,) = train(job(data, tmp_path_factory.mktemp("trained") / "mine", epochs=20))
    return bundle


def test_a_trained_bundle_segments_new_pictures_with_a_heatmap_that_holds(trained):
    segmenter, curves = Segmenter(trained), Curves()
    pairs = [(segmenter.still(p), truth) for p, truth in map(example, range(100, 124))]
    for label in (1, 2):
        assert np.mean([dice(seen.labels == label, truth == label) for seen, truth in pairs]) > 0.75
    for seen, truth in pairs:
        curves.add(Ranked(seen.probability(0), truth == 1))
    assert curves.calibration_error < 0.01
    assert tuple(tissue.name for tissue in segmenter.classes) == CLASSES


def test_a_bundle_records_how_it_was_made_and_nothing_of_this_machine(trained):
    assert r"Colours \*only\*." in (trained / "MODEL_CARD.md").read_text()
    assert [len(part.stills) for part in SavedSplit.of_bundle(trained).parts.values()] == [42, 9, 9]
    first, *_, last = curves_of(trained)
    assert (last["epoch"], last["val_loss"] < first["val_loss"] / 2) == (20, True)
    assert [path.name for path in trained.parent.iterdir()] == ["mine"]
    for machine in (sys.prefix, str(trained.parent)):
        assert not any(machine.encode() in path.read_bytes() for path in trained.iterdir())


def outlining(*classes):
    return Syllabus(classes, classes, (), Modality.SCOPE)


def test_fine_tuning_takes_each_class_from_the_one_of_its_name(trained):
    stored = load_file(trained / "weights.safetensors")["network.pixel_head.weight"]
    start = Start.of(Recipe(start=str(trained)))
    assert start.side == 64
    head = start.model(outlining("Ablated", "stone", "tumor")).network.pixel_head.weight
    torch.testing.assert_close(head, stored[[1, 0, 0]], check_stride=False)


def test_a_graph_that_is_not_the_network_is_caught(trained):
    other = Start.of(RECIPE).model(outlining(*CLASSES)).eval()
    with pytest.raises(ScopelineError, match="differs from torch"):
        check_export(other, load_bundle(trained), [np.full((64, 64, 3), 90, np.uint8)])


def test_an_interrupted_run_resumes_to_the_same_weights(data, tmp_path):
    choices, steps = {"epochs": 3, "fewest_steps_an_epoch": 3}, []

    def interrupt_once(stage, done, total):
        if stage == "Training":
            steps.append(done)
            if steps == [1, 2, 3, 4, 5]:
                raise TimeoutError

    with pytest.raises(TimeoutError):
        train(job(data, tmp_path / "resumed", **choices), progress=interrupt_once)
    assert not (tmp_path / "resumed").exists()
    train(job(data, tmp_path / "resumed", **choices), progress=interrupt_once)
    assert steps[5:] == [4, 5, 6, 7, 8, 9]

    train(job(data, tmp_path / "whole", **choices))
    weights = (load_file(tmp_path / name / "weights.safetensors") for name in ("resumed", "whole"))
    torch.testing.assert_close(*weights)
    assert curves_of(tmp_path / "resumed") == curves_of(tmp_path / "whole")


def test_two_processes_train_one_bundle_from_the_starter(data, tmp_path):
    run = scopeline("train", data, "--out", tmp_path, *QUICK, "--epochs", 2, "--devices", 2)
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("zone traitée on validation: mean Dice") == 1
    assert "from the model 'starter', on the CPU: about" in run.stdout
    assert Segmenter(tmp_path).classes[1].name == "zone traitée"
    assert "non-commercial" in (tmp_path / "MODEL_CARD.md").read_text()


def test_processes_share_out_the_draws_of_an_epoch():
    samplers = [DrawNumbers(8, rank, 2) for rank in (0, 1)]
    for sampler in samplers:
        sampler.set_epoch(1)
    assert list(map(list, samplers)) == [[8, 10, 12, 14], [9, 11, 13, 15]]


def test_the_studys_recipe_decays_by_cosine_and_fits_nothing(data, tmp_path):
    options = ("--recipe", "study", "--network", "unext", "--split", "frame", "--epochs", 4)
    assert "train 48 pictures" in printed_by("train", data, "--out", tmp_path, *QUICK, *options)
    rates = [1e-5 + (1e-3 - 1e-5) * (1 + cos(pi * epoch / 4)) / 2 for epoch in range(1, 5)]
    assert [row["learning_rate"] for row in curves_of(tmp_path)] == pytest.approx(rates, rel=1e-3)
    assert {(c.threshold, c.min_area) for c in Segmenter(tmp_path).classes} == {(0.5, 0)}
    assert Start.of(Recipe(start=str(tmp_path))).preprocess == "imagenet-bgr"


def test_a_dry_run_summarises_and_catches_a_copy_of_a_test_picture(tmp_path):
    data = tmp_path / "set"
    for part, seeds in ((Part.TRAIN, range(1, 7)), (Part.VAL, [7, 8]), (Part.TEST, [5])):
        write_set(data / part, seeds)
    summary = printed_by("train", data, "--out", tmp_path / "mine", *QUICK, "--dry-run")
    assert "tumeur: shown in 6, absent from 2." in summary
    assert f"{data / 'train/images/5.png'} = {data / 'test/images/5.png'}" in summary
    assert "train 5 pictures" in summary
    assert list(tmp_path.iterdir()) == [data]


def test_training_imports_no_qt_pyav_or_onnx_runtime():
    program = """
import sys
sys.modules.update(dict.fromkeys(["av", "PyQt6", "onnxruntime"]))
import scopeline.cli.main, scopeline.workflows.training
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"classes": ("tumour", "Tumour")}, "must differ"),
        ({"classes": ("tumour",)}, "give --class once for each"),
        ({"classes": (*CLASSES, "stone")}, "No training mask shows 'stone'"),
        ({"learning_rate": 9e5, "epochs": 1}, "has diverged"),
        ({"side": 100}, "multiple of 32"),
        ({"start": "nowhere"}, "not a model bundle"),
    ],
)
def test_a_wrong_request_is_refused_and_leaves_nothing(data, tmp_path, choices, cause):
    with pytest.raises(ScopelineError, match=cause):
        train(job(data, tmp_path / "mine", **choices))
    assert not any(tmp_path.iterdir())


def test_a_mask_of_another_size_is_refused(tmp_path):
    folder = write_set(tmp_path / "set", range(1, 4))
    save(folder / "masks/2.png", np.zeros((10, 10), np.uint8))
    with pytest.raises(ScopelineError, match=r"2\.png is 10×10"):
        train(job(folder, tmp_path / "mine"))


def test_nothing_is_overwritten_unasked(data, model):
    with pytest.raises(ScopelineError, match="pass --force"):
        train(job(data, model))
    with pytest.raises(ScopelineError, match="is not a bundle"):
        train(job(data, data, force=True))

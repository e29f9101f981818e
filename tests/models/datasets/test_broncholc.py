import json
import shutil

import numpy as np
import pytest

from scopeline_models.datasets.choices import AirwayFindings, Part, Unlisted
from scopeline_models.datasets.labelled import read_set
from scopeline_models.datasets.rules import Rules
from scopeline_models.datasets.splits import Splitting, deal
from scopeline_models.errors import ScopelineError
from support.airway import CARINA, LEFT, SOOT, polygon, square, write_group, write_release
from support.command import printed_by

LANDMARKS = Rules(airway=AirwayFindings.LANDMARKS)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return write_release(tmp_path_factory.mktemp("données") / "BM-BronchoLC")


def planes_of(example):
    return example.planes(example.picture().shape[1::-1]) > 0


def test_each_task_has_its_own_classes_in_the_authors_order_and_its_own_pictures(release):
    landmarks = read_set([release], LANDMARKS)
    assert landmarks.classes == ("Main carina", "Left main bronchus", "Trachea")
    assert (len(landmarks.examples), len(landmarks.unlabelled)) == (24, 6)
    assert (landmarks.union, landmarks.outlined_as_one) == ("landmark", True)
    assert {planes_of(e).shape[1:] for e in landmarks.examples} == {
        (160, 160),
        (160, 240),
        (120, 176),
    }
    lesions = read_set([release], Rules(airway=AirwayFindings.LESIONS, unlisted=Unlisted.CLEAR))
    assert (lesions.classes, lesions.union) == (("Mucosal erythema", "Anthracosis"), "lesion")
    assert [planes_of(example).any() for example in lesions.examples].count(False) == 24


def test_the_task_must_be_chosen_and_a_class_may_be_named_in_either_spelling(release):
    with pytest.raises(ScopelineError, match="--findings landmarks or --findings lesions"):
        read_set([release], Rules())
    for spelling in ("anthrocosis", "Anthracosis"):
        labels = read_set([release], Rules(classes=(spelling,)))
        assert (labels.classes, len(labels.examples)) == (("Anthracosis",), 3)


def test_a_group_can_be_given_by_its_folder_or_its_file_and_counts_once(release):
    group = release / "Non_lung_cancer"
    for paths in ([group], [group / "annotation.json"], [group, group / "labels.json"]):
        assert len(read_set(paths, LANDMARKS).examples) == 12


def test_groups_under_train_and_test_keep_their_parts(release, tmp_path):
    shutil.copytree(release / "Lung_cancer", tmp_path / "train")
    shutil.copytree(release / "Non_lung_cancer", tmp_path / "Test" / "group")
    examples = read_set([tmp_path], LANDMARKS).examples
    assert {e.patient for e in examples if e.part is Part.TEST} == {"p3", "p4", "p5"}
    assert len(examples) == 24


def test_evaluate_without_a_model_says_how_to_train_one(release, tmp_path):
    with pytest.raises(ScopelineError, match="scopeline train DATA --findings"):
        printed_by("evaluate", release, "--out", tmp_path)


def test_repeated_shared_and_overhanging_polygons_are_filled_as_the_authors_fill_them(tmp_path):
    both = polygon("a", [LEFT, CARINA], square(20.9, 30.9, 10))
    overhanging = polygon("a", [LEFT], [(150, -50), (1e12, -50), (1e12, 9), (150, 9)])
    write_group(tmp_path / "g", {"p": {"a": [both]}})
    (tmp_path / "g" / "annotation.json").write_text(json.dumps([both, both, overhanging]))
    carina, left = planes_of(read_set([tmp_path], Rules()).examples[0])
    expected = np.zeros((160, 160), bool)
    expected[30:41, 20:31] = True
    np.testing.assert_array_equal(carina, expected)
    expected[:10, 150:] = True
    np.testing.assert_array_equal(left, expected)


def test_patients_stay_whole_and_those_who_share_a_frame_stay_together(release, tmp_path):
    shutil.copytree(release, copy := tmp_path / "copy")
    shutil.copy(next(copy.rglob("p0-0.png")), next(copy.glob("Non*/**/p5-0.png")))
    labels = read_set([copy], LANDMARKS)
    assert "The patients p0 and p5 share a frame, and count as one." in labels.remarks
    for seed in range(8):
        (split,) = deal(
            labels.examples, np.ones((24, 1), bool), Splitting(seed=seed), has_test=False
        )
        parts = [{labels.examples[n].image.stem[:2] for n in split[part]} for part in Part]
        assert all(parts)
        assert sum(map(len, parts)) == 6
        assert any({"p0", "p5"} <= patients for patients in parts)


def test_blue_mucosa_is_read_in_its_true_colour(release, tmp_path):
    blue = read_set([write_release(tmp_path / "blue", swapped=True)], LANDMARKS)
    true = read_set([release], LANDMARKS)
    np.testing.assert_array_equal(blue.examples[0].picture(), true.examples[0].picture())
    assert ["swapped" in " ".join(labels.remarks) for labels in (blue, true)] == [True, False]


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("labels.json", None, "labels.json is missing"),
        ("labels.json", "[]", "which labels.json lacks"),
        ("objects.json", '[{"id": "p", "videos": [{"images"', "Cannot read .*objects.json"),
        ("annotation.json", '[{"object_id": "a", "data": []}]', "'label_ids' is missing"),
        ("imgs/p/video-p/a.png", None, "a.png, which is missing"),
    ],
)
def test_a_damaged_release_is_refused_with_the_cause(tmp_path, file, content, cause):
    group = write_group(tmp_path / "g", {"p": {"a": [polygon("a", [SOOT], square(40, 40))]}})
    (group / file).write_text(content) if content else (group / file).unlink()
    with pytest.raises(ScopelineError, match=cause):
        read_set([tmp_path], Rules(airway=AirwayFindings.LESIONS))

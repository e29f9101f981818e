from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline import ScopelineError
from scopeline_calibration.field import find_field
from scopeline_models.datasets.case_table import CaseTable
from scopeline_models.datasets.choices import Part, Unit
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.saved_split import SavedSplit
from scopeline_models.datasets.signatures import SignatureIndex, signature
from scopeline_models.datasets.splits import Splitting, deal, without_leaks
from support.labels import example

lengths = st.lists(st.integers(1, 5), min_size=8, max_size=25)


def videos(lengths, **facts):
    return [
        Example(Path(f"v{n}/{frame}.png"), f"v{n}", **{key: f(n) for key, f in facts.items()})
        for n, length in enumerate(lengths)
        for frame in range(length)
    ]


def dealt(examples, present=None, **how):
    present = np.ones((len(examples), 1), bool) if present is None else np.array(present)
    return deal(examples, present, Splitting(**how), has_test=False)


@given(lengths, st.sampled_from([None, 2, 4]), st.integers(0, 9))
def test_a_patient_is_never_on_two_sides(lengths, folds, seed):
    examples = videos([*lengths, 1, 1], patient=lambda n: f"p{n // 2}")
    splits = dealt(examples, folds=folds, seed=seed)
    for split in splits:
        patients = [{examples[index].patient for index in part} for part in split.values()]
        assert all(patients)
        assert sum(map(len, patients)) == len(set().union(*patients))
        assert sorted(index for part in split.values() for index in part) == [*range(len(examples))]
    if folds:
        assert sorted(i for split in splits for i in split[Part.TEST]) == [*range(len(examples))]


@given(st.integers(0, 99))
def test_a_class_that_few_videos_show_is_trained_and_tuned_on(seed):
    examples = videos([1] * 20)
    (split,) = dealt(examples, [(True, n < 12, n == 3) for n in range(20)], seed=seed)
    assert [len(part) for part in split.values()] == [14, 3, 3]
    assert 3 in split[Part.TRAIN]
    assert all(min(part) < 12 for part in split.values())


def test_a_split_by_frame_is_the_studys_80_10_10():
    examples = videos([50, 50])
    (split,) = dealt(examples, unit=Unit.FRAME)
    assert [len(part) for part in split.values()] == [80, 10, 10]
    assert {examples[index].video for index in split[Part.TEST]} == {"v0", "v1"}


def test_given_parts_are_kept_and_take_the_patients_other_videos_along():
    parts = [Part.TRAIN, Part.VAL, Part.TEST, None]
    examples = videos([1] * 4, part=parts.__getitem__, patient=lambda n: str(min(n, 2)))
    assert dealt(examples) == [{Part.TRAIN: [0], Part.VAL: [1], Part.TEST: [2, 3]}]


def test_a_case_that_is_marked_for_training_is_never_tested():
    (split,) = dealt(videos([1] * 6, part=lambda n: Part.TRAIN if n else None))
    assert (split[Part.TEST], len(split[Part.VAL])) == ([0], 1)


def test_a_small_set_keeps_all_but_one_video_for_training():
    assert [len(part) for part in dealt(videos([1] * 4))[0].values()] == [3, 1, 0]
    assert not dealt(videos([1] * 20), test_share=0)[0][Part.TEST]
    with pytest.raises(ScopelineError, match="come from one video"):
        dealt(videos([9]))
    with pytest.raises(ScopelineError, match="6 folds need 6 cases"):
        dealt(videos([1] * 5), folds=6)


def signed(picture):
    return signature(picture, find_field(picture))


def test_a_picture_is_recognised_after_cropping_resizing_and_compression():
    index = SignatureIndex()
    for seed in range(40):
        index.add(signed(example(seed)[0]), seed)
    for seed in range(30, 50):
        picture = example(seed)[0]
        copy = cv2.resize(picture[find_field(picture).box.slices], (400, 400))
        copy = cv2.imdecode(cv2.imencode(".jpg", copy, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], 1)
        assert index.find(signed(copy)) == (seed if seed < 40 else None)


def test_copies_of_held_out_pictures_leave_training_and_take_a_copied_video_with_them():
    examples = videos([4, 2, 4, 1])
    seeds = [1, 2, 3, 4, 5, 6, 1, 2, 3, 5, 7]
    split = {Part.TRAIN: [*range(6)], Part.VAL: [10], Part.TEST: [6, 7, 8, 9]}
    signatures = [signed(example(seed)[0]) for seed in seeds]
    cleaned, (remark,) = without_leaks(split, examples, signatures, Unit.CASE)
    assert cleaned == split | {Part.TRAIN: [5]}
    assert f"{Path('v1/0.png')} = {Path('v2/3.png')}" in remark
    assert "the rest of v0" in remark


def test_a_split_of_format_1_opens():
    split = SavedSplit.read(Path(__file__).with_name("split-format-1.json"))
    examples = videos([1, 1, 2])
    assert split.members(
        Part.TEST, examples, ["0" * 16, "b" * 16, "c" * 16, "9" * 16], CaseTable()
    ) == {2, 3}
    assert [split.part_showing(int(digit * 64, 16)) for digit in "1248"] == [
        *(Part.TRAIN, Part.VAL, None, Part.TRAIN)
    ]

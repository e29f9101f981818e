import unicodedata

import pytest

from scopeline import ScopelineError
from scopeline_models.datasets.choices import Part, Unlisted
from scopeline_models.datasets.images import files_below
from scopeline_models.datasets.labelled import read_set
from scopeline_models.datasets.rules import Rules
from support.labels import touch


def labelled(root, *names):
    return touch(root, *(f"{kind}/{name}.png" for name in names for kind in ("images", "masks")))


def test_a_given_split_is_kept_and_training_reads_no_test_masks(tmp_path):
    labelled(tmp_path / "train", "a")
    labelled(tmp_path / "Val", "v/b")
    touch(tmp_path, "test/images/c.png")
    found = read_set([tmp_path, tmp_path], Rules(), test_labels=False)
    assert [(e.case, e.part) for e in found.examples] == [("a", Part.TRAIN), ("v", Part.VAL)]
    assert [(e.case, e.part) for e in found.unlabelled] == [("c", Part.TEST)]


@pytest.mark.parametrize(
    ("patterns", "videos"),
    [
        (["case01_{}", "P 2-frame{}"], {"case01", "P 2"}),
        (["C62_mp4-{}_jpg.rf.9f8e", "C7_mp4-{}_jpg.rf.1a2b"], {"C62_mp4", "C7_mp4"}),
        (["polyp_{}", "normal_{}"], {None}),
        (["site1_{}"], {None}),
    ],
)
def test_loose_pictures_are_frames_only_if_their_names_tell_cases_apart(tmp_path, patterns, videos):
    labelled(tmp_path, *(pattern.format(f"{n:04d}") for pattern in patterns for n in range(3)))
    assert {example.video for example in read_set([tmp_path], Rules()).examples} == videos


def test_names_match_as_people_write_them(tmp_path):
    decomposed = unicodedata.normalize("NFD", "rénal")
    touch(tmp_path, "Images/A.JPG", "Images/rénal.png", "Images/._A.JPG", "Images/Thumbs.db")
    touch(tmp_path, "Masks/a_mask.png", f"Masks/{decomposed}.tif", "Masks/lost.png")
    found = read_set([tmp_path], Rules())
    pairs = {e.image.name: e.truth.path.name for e in found.examples}
    assert pairs == {"A.JPG": "a_mask.png", "rénal.png": f"{decomposed}.tif"}
    assert "lost.png has no picture" in found.remarks[0]


@pytest.mark.parametrize(("unlisted", "count"), [(Unlisted.CLEAR, 2), (Unlisted.UNLABELLED, 1)])
def test_a_picture_without_a_mask_is_what_the_user_says(tmp_path, unlisted, count):
    touch(labelled(tmp_path, "a"), "images/b.png", "images/not begun/c.png")
    assert len(read_set([tmp_path], Rules(unlisted=unlisted)).examples) == count


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["images/a.png"], "No labels were found"),
        (["images/a.png", "images/b.png", "masks/a.png"], r"leave out 1 picture \(b.png\)"),
        (["images/a.png", "images/a.jpg", "masks/a.png"], "have the same name"),
        (["images/notes.txt", "masks/a.png"], "holds no pictures"),
    ],
)
def test_a_wrong_folder_gets_its_cause(tmp_path, names, cause):
    with pytest.raises(ScopelineError, match=cause):
        read_set([touch(tmp_path, *names)], Rules()).required([tmp_path])


def test_frames_come_in_the_order_of_their_numbers(tmp_path):
    touch(tmp_path, "f10.png", "F2.png", "f1.png")
    (tmp_path / "again").symlink_to(tmp_path)
    assert [path.stem for path in files_below(tmp_path, {".png"})] == ["f1", "F2", "f10"]

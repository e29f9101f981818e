"""Which pictures are clear of a class, and which are not labelled for it."""

import pytest

from scopeline import ScopelineError
from scopeline_models.datasets.choices import Unlisted
from scopeline_models.datasets.exports.writing import Outlined, write_for_correction
from scopeline_models.datasets.labelled import read_set
from scopeline_models.datasets.rules import Rules
from support.labels import WRITERS, coco, cvat, square, touch, vgg, write_json
from support.scenes import SIZE

TUMOUR, ABLATED = ("tumour", square(0)), ("ablated", square(50))


def known(*paths, **rules):
    """For each picture and class: 1 if it is shown, 0 if absent, and ? if not labelled."""
    found = read_set(paths, Rules(**rules))
    return {
        e.image.stem: "".join(
            str(int(plane.any())) if labelled else "?"
            for plane, labelled in zip(e.planes(SIZE), e.labelled, strict=True)
        )
        for e in found.examples + found.unlabelled
    }


@pytest.fixture
def frames(tmp_path):
    return touch(tmp_path, *(f"{case}/{case}{n}.jpg" for case in "abc" for n in (1, 2)))


def test_the_user_must_say_what_left_out_pictures_are(frames):
    vgg(frames, {"a1.jpg": [TUMOUR]})
    with pytest.raises(ScopelineError, match=r"leave out 1 picture \(a2.jpg\); pass --unlisted"):
        known(frames)
    assert known(frames, unlisted=Unlisted.UNLABELLED)["a2"] == "?"
    # A case that no export mentions is never taken for clear.
    assert "".join(known(frames, unlisted=Unlisted.CLEAR).values()) == "10????"


def test_a_class_is_labelled_only_in_the_videos_that_show_it(frames):
    drawn = {"a1.jpg": [TUMOUR], "a2.jpg": [ABLATED], "b1.jpg": [TUMOUR], "b2.jpg": []}
    coco(frames, drawn | {"c1.jpg": [], "c2.jpg": []})
    assert list(known(frames).values()) == ["10", "01", "1?", "0?", "0?", "0?"]


def test_each_class_may_have_an_export_of_its_own(frames):
    vgg(frames / "a", {"a1.jpg": [TUMOUR]}, "tumour")
    vgg(frames / "a", {"a1.jpg": [ABLATED], "a2.jpg": [ABLATED]}, "ablation")
    vgg(frames / "b", {"b1.jpg": [ABLATED], "b2.jpg": [ABLATED]})
    assert list(known(frames, unlisted=Unlisted.CLEAR).values())[:4] == ["11", "01", "?1", "?1"]
    assert known(frames, unlisted=Unlisted.UNLABELLED)["a2"] == "?1"


def test_the_case_table_has_the_last_word(frames):
    vgg(frames, {"a1.jpg": [TUMOUR, ABLATED], "b1.jpg": [TUMOUR]})
    (frames / "cases.csv").write_text(
        "case,labelled,unlisted\na,Tumor,unlabeled\nb,tumour + ablated,Clear\nc,all,clear\n"
    )
    assert known(frames) == {"a1": "1?", "b1": "10", "b2": "00", "c1": "00", "c2": "00", "a2": "??"}


def test_a_case_whose_export_is_missing_is_not_taken_for_clear(frames):
    vgg(frames, {"a1.jpg": [TUMOUR]})
    (frames / "cases.csv").write_text("case,labelled\na,tumour\nb,tumour\n")
    assert known(frames, unlisted=Unlisted.CLEAR)["b1"] == "?"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("case,labelled\na,stone", "'labelled' is 'stone' for a"),
        ("case,split\na,holdout", "'split' is 'holdout' for a"),
        ("case,unlisted\na,maybe", "'unlisted' is 'maybe' for a"),
        ("case,site\nz,ureter", "names none of the cases"),
    ],
)
def test_a_wrong_cell_is_named(frames, table, cause):
    vgg(frames, {"a1.jpg": [TUMOUR]})
    (frames / "cases.csv").write_text(table)
    with pytest.raises(ScopelineError, match=cause):
        known(frames, unlisted=Unlisted.CLEAR)


def test_labels_can_be_renamed_ignored_or_merged(frames):
    vgg(frames, {"a1.jpg": [("UTUC", square(0))], "a2.jpg": [("fibre", square(0))]})
    options = {"classes": ("tumour",), "renamed": (("utuc", "Tumour"),), "ignored": ("Fibre",)}
    assert "".join(known(frames, **options).values())[:2] == "10"
    assert "".join(known(frames, merged=True).values())[:2] == "11"


def test_an_outline_with_no_label_is_taken_only_where_there_is_one_class(frames):
    vgg(frames, {"a1.jpg": [("", square(0))], "a2.jpg": []})
    assert known(frames)["a1"] == "1"
    with pytest.raises(ScopelineError, match="outlines with no label"):
        known(frames, classes=("tumour", "ablated"))


def test_two_opinions_on_one_picture_are_not_mixed(frames):
    for write in (vgg, cvat):
        write(frames, {"a1.jpg": [TUMOUR], "a2.jpg": []})
    with pytest.raises(ScopelineError, match="both label 'tumour' in a; keep one"):
        known(frames)


def test_pictures_of_one_name_go_to_the_export_beside_them(tmp_path):
    touch(tmp_path, "x/1.jpg", "y/1.jpg", "z/1.jpg")
    vgg(tmp_path / "x", {"1.jpg": [TUMOUR]})
    vgg(tmp_path, {"1.jpg": []}, "y")
    coco(tmp_path, {"C:\\work\\Z\\1.png": [TUMOUR]})
    found = read_set([tmp_path], Rules()).examples
    assert [(e.video, e.planes(SIZE).any()) for e in found] == [("x", 1), ("y", 0), ("z", 1)]
    vgg(tmp_path, {"1.jpg": []}, "stray")
    with pytest.raises(ScopelineError, match=r"could be .* or"):
        read_set([tmp_path], Rules())


def test_an_export_may_lie_apart_from_its_pictures(tmp_path):
    pictures = touch(tmp_path / "frames", "p7_00000200ms.jpg", "p8_00000200ms.jpg")
    export = vgg(tmp_path / "Downloads", {"p7_00000200ms.jpg": [TUMOUR], "gone.jpg": []})
    found = read_set([export, pictures], Rules(skip_missing=True))
    assert [example.video for example in found.examples + found.unlabelled] == ["p7", "p8"]
    assert "gone.jpg, which is missing" in found.remarks[0]


def test_each_of_several_folders_of_loose_pictures_is_one_video(frames):
    for case in "ab":
        vgg(frames / case, {f"{case}1.jpg": [TUMOUR], f"{case}2.jpg": []})
    assert [e.video for e in read_set([frames / "a", frames / "b"], Rules()).examples] == [*"aabb"]


def test_a_models_outlines_count_only_once_they_are_corrected(tmp_path):
    names = ["a_00000000ms.jpg", "b_00000000ms.jpg"]
    frames = touch(tmp_path / "frames", *(f"{name[0]}/{name}" for name in names))
    batch = touch(tmp_path / "round2", *names)
    outlined = [Outlined(name, SIZE, [[], []]) for name in names]
    write_for_correction(batch, outlined, ["tumour", "ablated"], "mine")
    assert read_set([frames, batch], Rules()).examples == []

    # MakeSense leaves out the picture whose false outline was deleted.
    coco(batch, {names[0]: [TUMOUR]}, "corrected", offered=["tumour", "ablated"])
    options = {"classes": ("tumour", "ablated"), "unlisted": Unlisted.CLEAR}
    assert list(known(frames, batch, **options).values()) == ["10", "00"]
    assert read_set([frames, batch], Rules(**options)).unlabelled == []


def test_other_files_are_passed_over_unless_given_as_labels(frames):
    other = write_json(frames / "settings.json", {"theme": "dark"})
    with pytest.raises(ScopelineError, match=r"No labels were found.*settings.json is not"):
        read_set([frames], Rules()).required([frames])
    with pytest.raises(ScopelineError, match="holds no labels"):
        read_set([other], Rules())


@pytest.mark.parametrize("write", WRITERS)
def test_ignoring_tumour_does_not_make_its_videos_clear_of_ablation(tmp_path, write):
    drawn = {"a_00000000ms.jpg": [TUMOUR, ABLATED], "b_00000000ms.jpg": [TUMOUR]}
    drawn["c_00000000ms.jpg"] = []
    write(touch(tmp_path, *drawn), drawn)
    assert list(known(tmp_path, ignored=("tumour",)).values()) == ["1", "?", "?"]


def test_a_lesion_marked_by_a_line_is_not_taken_for_absent(frames):
    coco(frames, {"a1.jpg": [TUMOUR], "a2.jpg": [("tumour", [(0, 0), (9, 9)])]})
    assert known(frames)["a2"] == "?"


@pytest.mark.parametrize(
    ("folder", "name", "listed"),
    [("x", "labels", "2.jpg"), ("", "x", "2.jpg"), ("", "all", "x/2.jpg")],
)
def test_another_cases_picture_never_stands_in_for_a_missing_one(tmp_path, folder, name, listed):
    vgg(touch(tmp_path, "x/1.jpg", "y/2.jpg") / folder, {listed: [TUMOUR]}, name)
    with pytest.raises(ScopelineError, match=r"2.jpg, which is missing"):
        known(tmp_path, unlisted=Unlisted.CLEAR)


def test_frames_keep_their_case_under_the_names_that_tools_give_them(tmp_path):
    names = [
        "0a1b2c3d-p1_00000200ms.jpg",
        "p1_00000400ms_jpg.rf.9f8e7d.jpg",
        "20240131-p1_00000000ms.jpg",
    ]
    found = read_set([touch(tmp_path, *names)], Rules()).unlabelled
    assert sorted(example.video for example in found) == ["20240131-p1", "p1", "p1"]


def test_two_sites_may_number_their_cases_alike(tmp_path):
    for site in "xy":
        folder = touch(tmp_path / site, "p1/p1_00000000ms.jpg", "p1/p1_00000200ms.jpg")
        vgg(folder, {"p1_00000000ms.jpg": [TUMOUR]})
    assert len(read_set([tmp_path], Rules(unlisted=Unlisted.CLEAR)).examples) == 4


def test_corrected_stills_stay_independent(tmp_path):
    stills, batch = (
        touch(tmp_path / "stills", "1.jpg", "2.jpg"),
        touch(tmp_path / "round2", "2.png"),
    )
    write_for_correction(batch, [Outlined("2.png", SIZE, [[]])], ["tumour"], "mine")
    vgg(stills, {"1.jpg": [TUMOUR]})
    vgg(batch, {"2.png": [TUMOUR]})
    found = read_set([stills, batch], Rules(unlisted=Unlisted.UNLABELLED)).examples
    assert [example.video for example in found] == [None, None]

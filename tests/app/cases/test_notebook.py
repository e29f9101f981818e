import shutil
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline import ScopelineError, Segmenter
from scopeline.cases.case import Case
from scopeline.cases.findings import Span, clock, findings, next_finding, parse_clock
from scopeline.cases.history import History
from scopeline.cases.marks import Marks, Side
from scopeline.cases.notebook import Notebook, picture_paths
from scopeline.overlay.blanking import Blank
from scopeline.pipeline.messages import Frame, Result, Stamp, View
from scopeline.pipeline.state import State
from scopeline.workflows.review import Opening, open_case, open_cases
from support.bundles import TUMOUR_COLOUR
from support.feeds import eventually
from support.scenes import bgra, lesion_at, load, scene


@pytest.fixture(scope="module")
def view(model):
    frame = Frame(Stamp(0, 0, 12.5, 0), bgra(scene(lesion_at(0))))
    return View(frame, State.FOUND, Result(frame.stamp, Segmenter(model).still(frame.pixels)))


def test_a_bookmark_keeps_its_picture_side_site_and_state(tmp_path, view):
    case = Case.new(tmp_path / "case", "", None)
    with closing(Notebook(case)) as notebook:
        notebook.side = Side.RIGHT
        for _ in range(3):
            notebook.bookmark(view, None)
        notebook.edit(1, site="Lower pole", state="rechecked")
        notebook.edit(2, side="left", site="entrée, 2 cm", state="ablated")
    marks = Marks.of(case)
    assert [(mark.place, mark.open) for mark in marks.bookmarks] == [
        ("Right, Lower pole", False),
        ("Left, entrée, 2 cm", True),
        ("Right", True),
    ]
    assert marks.to_do == "1 to ablate, 1 to recheck"
    captioned, clean = map(load, picture_paths(case, marks.bookmarks[0]))
    assert (
        abs(captioned[:270].astype(int) - list(bytes.fromhex(TUMOUR_COLOUR[1:]))[::-1]).max(2) < 70
    ).any()
    assert (clean[100:170, 200:360] == view.frame.pixels[100:170, 200:360, :3]).all()
    assert not clean[:, :140].any()


def test_a_snapshot_with_no_overlay_is_blanked_all_the_same(tmp_path, view):
    case = Case.new(tmp_path / "case", "", None)
    with closing(Notebook(case)) as notebook:
        mark = notebook.snapshot(View(view.frame, State.NO_MODEL), None)
        assert notebook.snapshot(View(None, State.NO_SIGNAL), None) is None
    clean = load(picture_paths(case, mark)[1])
    assert clean[135, 280].any()
    assert not clean[:, :140].any()


def test_a_removed_bookmarks_number_is_not_used_again(tmp_path, view):
    with closing(Notebook(Case.new(tmp_path / "case", "", None))) as notebook:
        notebook.remove(notebook.bookmark(view, None).number)
        assert notebook.bookmark(view, None).number == 2


def test_marks_that_the_disk_refuses_are_told_of_and_saved_later(tmp_path, view):
    case = Case.new(tmp_path / "drive/case", "", None)
    (tmp_path / "drive").write_text("in the way")
    notebook = Notebook(case)
    mark = notebook.bookmark(view, None)
    assert "not saved yet" in eventually(lambda: notebook.warning)
    (tmp_path / "drive").unlink()
    assert notebook.close() == ""
    assert Marks.of(case).bookmarks == (mark,)
    assert all(path.exists() for path in picture_paths(case, mark))


def test_marks_that_can_never_be_saved_in_the_case_are_kept_elsewhere(tmp_path, view, home):
    notebook = Notebook(Case.new(tmp_path / "drive/case", "", None))
    (tmp_path / "drive").write_text("in the way")
    notebook.bookmark(view, None)
    problem = notebook.close()
    (refuge,) = home.rglob("unsaved-marks-*")
    assert str(refuge) in problem
    assert len(Marks.read(refuge / "marks.json").bookmarks) == 1
    assert {file.suffix for file in (refuge / "pictures").iterdir()} == {".jpg", ".png", ".json"}


def test_two_windows_on_one_case_keep_each_others_marks(tmp_path, view):
    case = Case.new(tmp_path / "case", "", None)
    with closing(Notebook(case)) as notebook:
        notebook.bookmark(view, None)
    first, second = Notebook(case), Notebook(case)
    first.edit(1, state="rechecked")
    first.set_blanks((Blank(0, 0, 0.5, 0.5),))
    first.bookmark(view, None)
    first.close()
    second.bookmark(View(Frame(Stamp(0, 1, 20.0, 0), view.frame.pixels), State.NO_MODEL), None)
    second.close()
    marks = Marks.of(case)
    kept = [(mark.number, mark.time_s, mark.open) for mark in marks.bookmarks]
    assert kept == [(1, 12.5, False), (2, 12.5, True), (3, 20, True)]
    assert len(marks.blanks) == 1


def test_a_folder_of_cases_is_not_played_as_frames(recorded):
    with pytest.raises(ScopelineError, match="give one case's own folder"):
        open_case([recorded.folder.parent], Opening())


def test_a_plain_video_keeps_its_bookmarks_beside_it_even_when_moved(clip, tmp_path, view):
    (tmp_path / "old").mkdir()
    with closing(
        Notebook(open_case([Path(shutil.copy(clip, tmp_path / "old"))], Opening()))
    ) as notebook:
        notebook.bookmark(view, None)
    video = (tmp_path / "old").rename(tmp_path / "new") / "case.mp4"
    for path in (video, video.with_name("case.mp4.case")):
        case = open_case([path], Opening())
        assert (len(Marks.of(case).bookmarks), case.linked_videos()) == (1, [video])
    video.write_bytes(video.read_bytes() + b"another patient")
    with pytest.raises(ScopelineError, match="another video"):
        open_case([video], Opening())


def test_parts_are_joined_in_the_order_meant(clip, tmp_path):
    paths = [Path(shutil.copy(clip, tmp_path / f"part{n}.mp4")) for n in (1, 2, 10)]
    joined = Opening(join=True)
    assert open_case(sorted(paths), joined).linked_videos() == paths
    assert open_case(paths[::-1], joined).linked_videos() == paths[::-1]
    assert len(open_cases(paths, Opening())) == 3


def test_a_case_of_format_1_opens_whole(tmp_path):
    case = Case.open(Path(__file__).with_name("format-1"))
    marks, history = Marks.of(case), History(case)
    assert (case.manifest.model.classes[0].name, case.manifest.tally.frames_lost) == ("tumour", 2)
    assert (marks.bookmarks[0].place, marks.blanks[0].right) == ("Left, Upper pole", 0.4)
    assert [(span.state, span.found) for span in history.spans(0.12)] == [
        (State.STARTING, ()),
        (State.FOUND, ("tumour",)),
    ]
    assert history.fields[0].field().box == (10, 10, 90, 50)
    assert history.paints[1].tolist() == [40, 0, 8.1, 48.1, 0, 1, 0, 0, 0, 0]
    assert (history.classes[0].hidden, history.losses[0].frames_lost) == (("ablated",), 2)


def test_a_case_of_format_2_opens_whole():
    case = Case.open(Path(__file__).with_name("format-2"))
    history = History(case)
    assert (case.manifest.format_version, case.manifest.model.frame_labels) == (2, ())
    assert [(span.found, span.captions) for span in history.spans(0.12)] == [
        ((), ()),
        (("tumour",), ()),
    ]
    assert history.paints[1].tolist() == [40, 0, 8.1, 48.1, 56, 1, 0, 0.02, 0, 1]
    assert history.held[0].regions == ((0, 12, 9, 0.04),)


@pytest.mark.parametrize(
    ("text", "cause"), [('{"format_version": 3}', "newer release"), ('{"bookmarks": [1', "damaged")]
)
def test_marks_that_cannot_be_read_are_never_overwritten(tmp_path, text, cause):
    case = Case.new(tmp_path, "", None)
    (tmp_path / "marks.json").write_text(text)
    with pytest.raises(ScopelineError, match=cause):
        Notebook(case)


def test_a_flickering_outline_is_one_finding():
    outlined = [(1, 2), (2.3, 3), (10, 11)]
    spans = [Span(start, end, State.FOUND, ("tumour",)) for start, end in outlined]
    assert [(span.start, span.end) for span in findings(spans)] == [(1, 3), (10, 11)]
    assert [next_finding(spans, time, 1) for time in (0, 1, 10)] == [1, 10, None]
    assert [next_finding(spans, time, -1) for time in (1, 10.2, 12)] == [None, 1, 10]


@given(tenths=st.integers(0, 400_000))
def test_a_time_reads_back_from_its_text(tenths):
    assert parse_clock(clock(tenths / 10, decimals=1)) == pytest.approx(tenths / 10)

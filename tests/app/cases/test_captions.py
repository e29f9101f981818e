"""Frame labels from the live screen to the recording, the report and what is shared."""

import csv
import re
from contextlib import closing

import pytest

from scopeline import ScopelineError, Segmenter, segment_to_folder
from scopeline.cases.case import Case
from scopeline.cases.findings import Span, next_finding, parse_clock
from scopeline.cases.history import History, RecordedOverlay
from scopeline.overlay.export import ExportRenderer
from scopeline.overlay.mode import Mode
from scopeline.pipeline.state import State
from scopeline.settings import Settings
from scopeline.ui.live_window import LiveWindow
from scopeline.video.address import parse_source
from scopeline.workflows.report import write_report
from scopeline.workflows.watch import LiveCase
from support.bundles import write_naming_bundle
from support.clips import write_clip
from support.scenes import SIZE, alive, lesion_at, save, scene

CARINA, TRACHEA = scene(lesion_at(0)), scene(None, lesion_at(0))


@pytest.fixture(scope="module")
def airway(tmp_path_factory):
    """A second of the trachea with one stray frame, then a second of the carina."""
    pictures = [TRACHEA] * 12 + [CARINA] + [TRACHEA] * 12 + [CARINA] * 25
    path = tmp_path_factory.mktemp("airway") / "airway.mp4"
    return write_clip(path, [alive(picture, n) for n, picture in enumerate(pictures)])


def sightings_in(report):
    page = report.read_text().partition("Seen in the view")[2].partition("</section>")[0]
    rows = re.findall(r'<tr><td>([^<]*)</td><td class="number">([\d:.]+)</td>', page)
    return {name: parse_clock(first) for name, first in rows}


@pytest.mark.parametrize("outlines", [True, False])
def test_captions_are_shown_recorded_and_reported(qtbot, tmp_path, airway, outlines):
    model = write_naming_bundle(tmp_path / "model", outlines=outlines)
    live = LiveCase(parse_source(str(airway)), Segmenter(model), tmp_path / "case", record=True)
    qtbot.addWidget(window := LiveWindow(live, Settings(), Mode.HEATMAP))
    lines = []
    window.presenter.presented.connect(lambda _: lines.append(window.captions.line.text()))
    window.show()
    window.start()
    qtbot.waitUntil(lambda: window.presenter.view.state is State.NO_SIGNAL, timeout=20_000)
    window.close()
    case = live.close().case
    assert window.captions.isVisibleTo(window)
    named = [line for line in dict.fromkeys(lines) if line != "In view: not looking"]
    assert (named[0], named[-1]) == ("In view: Trachea", "In view: Main carina")
    assert lines[-1] == "In view: not looking"

    with closing(RecordedOverlay(History(case))) as recorded:
        shown = [recorded(time / 25, SIZE) for time in range(38, 50)]
    state = State.FOUND if outlines else State.ONLY_NAMING
    assert {s.captions for s in shown if s.state is state} == {("Main carina",)}
    write_report(case, report := tmp_path / "report.html")
    seen = sightings_in(report)
    assert list(seen) == ["Trachea", "Main carina"]
    assert seen["Trachea"] < 1 < seen["Main carina"] < 1.9


def test_a_report_on_a_plain_video_lists_what_was_seen_and_what_was_not(tmp_path):
    video = write_clip(tmp_path / "a.mp4", [alive(TRACHEA, n) for n in range(12)])
    model = write_naming_bundle(tmp_path / "model", names=("<b>Carina", "Trachea & co"))
    write_report(Case.of_videos([video], None, None), report := tmp_path / "r.html", model=model)
    assert sightings_in(report) == {"Trachea &amp; co": 0}
    assert "Never named:</b> &lt;b&gt;Carina." in report.read_text()


def test_a_model_without_frame_labels_gets_no_band_and_no_section(qtbot, model, recorded, tmp_path):
    live = LiveCase(parse_source("-"), Segmenter(model), tmp_path / "case", record=False)
    qtbot.addWidget(window := LiveWindow(live, Settings(), Mode.OUTLINE))
    window.show_model(live.pipeline.model)
    assert not window.captions.isVisibleTo(window)
    live.close()
    write_report(recorded, report := tmp_path / "report.html")
    assert "Seen in the view" not in report.read_text()


def test_replay_steps_from_caption_to_caption():
    captions = ("a",), (), ("a",), ("a", "b"), (), (), (), ("a",)
    spans = [Span(n / 2, n / 2 + 0.5, State.ONLY_NAMING, (), c) for n, c in enumerate(captions)]
    assert [next_finding(spans, time, 1) for time in (0, 1.5, 3.5)] == [1.5, 3.5, None]


def test_shared_pictures_carry_their_captions_at_one_size(tmp_path):
    segmenter = Segmenter(write_naming_bundle(tmp_path / "model", outlines=False))
    renderer = ExportRenderer(Mode.HEATMAP, segmenter.identity)
    bands = [renderer.render(p, segmenter.still(p))[SIZE[1] :] for p in (CARINA, TRACHEA, scene())]
    assert len({band.shape for band in bands}) == 1
    assert len({band.tobytes() for band in bands}) == 3


def test_segment_tabulates_frame_labels_and_writes_no_empty_masks(tmp_path):
    model = write_naming_bundle(tmp_path / "model", outlines=False)
    pictures = [save(tmp_path / "a.png", CARINA), save(tmp_path / "b.png", 0 * CARINA)]
    with pytest.raises(ScopelineError, match="no outlines; pass --write overlay,table"):
        segment_to_folder(pictures, tmp_path / "out", model=model)
    segment_to_folder(pictures, tmp_path / "out", model=model, write=["overlay", "table"])
    with (tmp_path / "out" / "table.csv").open(encoding="utf-8-sig") as file:
        rows = [(r["class"], r["state"], bool(r["peak_probability"])) for r in csv.DictReader(file)]
    assert rows[:3] == [
        ("Main carina", "named", True),
        ("Trachea", "not named", True),
        ("Main carina", "no scope picture", False),
    ]

import shutil

import cv2
import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PyQt6.QtWidgets import QApplication, QLabel, QMessageBox

from scopeline import Segmenter
from scopeline.actions import Action
from scopeline.cases.marks import Marks
from scopeline.overlay.mode import Mode
from scopeline.pipeline.state import State
from scopeline.settings import load_settings
from scopeline.ui.live_window import LiveWindow
from scopeline.video.address import parse_source
from scopeline.workflows.watch import LiveCase
from scopeline_models.runtime.engines.names import PROVIDER_NAMES
from support.bundles import CAUTION, GREEN, TUMOUR_COLOUR, GatedSegmenter, write_bundle
from support.clips import write_clip
from support.scenes import alive, disc, lesion_at, scene
from support.windows import outlined, press

Key = Qt.Key


@pytest.fixture
def show(opened, tmp_path):
    def shown(source, segmenter, *, record=False, screen=None):
        case = LiveCase(
            parse_source(str(source)), segmenter, tmp_path / "case", record=record, loop=True
        )
        return opened(LiveWindow(case, load_settings()[0], Mode.OUTLINE, screen))

    return shown


def hold(widget, key):
    for repeated in (False, True, True, True):
        press = QKeyEvent(
            QKeyEvent.Type.KeyPress, key, Qt.KeyboardModifier.NoModifier, "", repeated
        )
        QApplication.sendEvent(widget, press)


def test_the_window_shows_the_outline_the_engine_and_the_caution(show, until, feed, model):
    window = show(feed.source, segmenter := Segmenter(model))
    _, pixels, status = until(window, State.FOUND)
    assert outlined(pixels)
    assert status == ("LOOKING", "Outlined: tumour")
    assert window.status.transport.text().startswith("Live")
    assert window.status.recording.text() == "Not recording"
    assert CAUTION in window.notice.text()
    assert window.legend.engine.text() == f"MODEL ON {PROVIDER_NAMES[segmenter.provider]}"


def test_nothing_found_and_not_looking_never_look_alike(show, until, feed, model, qtbot):
    feed.picture = scene()
    window = show(feed.source, Segmenter(model))
    assert until(window, State.NOTHING_FOUND)[2] == ("LOOKING", "Nothing found")
    qtbot.keyClick(window, Key.Key_O)
    assert until(window, State.OVERLAY_OFF)[2] == ("NOT LOOKING", "Overlay off")


@pytest.mark.parametrize("mode", [Mode.OUTLINE, Mode.FILL])
def test_pixels_outside_the_overlay_are_exactly_the_sources(show, until, model, tmp_path, mode):
    original = scene(lesion_at(0))
    pictures = [alive(original, frame) for frame in range(7)]
    lossless = write_clip(tmp_path / "exact.mkv", pictures, codec="ffv1", pixel_format="bgr0")
    window = show(lossless, Segmenter(model))
    window.picture.mode = mode
    window.picture.setFixedSize(480, 270)
    view, pixels, _ = until(window, State.FOUND, lambda view: view.frame.stamp.number > 3)
    changed = (pixels[..., :3] != pictures[view.frame.stamp.number % 7]).any(2)
    hollow = disc((230, 135), 31 if mode is Mode.OUTLINE else 0)
    assert changed.any()
    assert not changed[~disc((230, 135), 41) | hollow].any()


def test_with_no_overlay_the_pixels_are_the_sources_scaled(show, until, feed):
    window = show(feed.source, None)
    view, pixels, status = until(window, State.NO_MODEL)
    left, top, width, height = map(round, window.picture.frame_area().getRect())
    scaled = cv2.resize(view.frame.pixels, (width, height))
    assert np.array_equal(pixels[top : top + height, left : left + width], scaled)
    assert status == ("NOT LOOKING", "No model")


def test_a_slow_model_loses_its_outline_and_the_screen_says_why(show, until, feed, model):
    window = show(feed.source, segmenter := GatedSegmenter(model))
    until(window, State.FOUND)
    segmenter.gate.clear()
    _, pixels, status = until(window, State.TOO_SLOW)
    segmenter.gate.set()
    assert not outlined(pixels)
    assert status == ("NOT LOOKING", "Model too slow")


def test_a_stalled_source_leaves_neither_outline_nor_picture(show, until, feed, model):
    window = show(feed.source, Segmenter(model), screen=QGuiApplication.primaryScreen())
    until(window, State.FOUND)
    feed.flowing.clear()
    _, pixels, status = until(window, State.NO_SIGNAL, on=window.surgeon)
    assert not outlined(pixels)
    assert not pixels[: len(pixels) // 3, :, :3].any()
    assert status == ("NOT LIVE", "No signal")
    assert window.status.headline.text() == "No signal"
    feed.flowing.set()


def test_the_surgeons_view_is_full_screen_and_says_the_same(show, until, feed, model, qtbot):
    window = show(
        feed.source, Segmenter(model), record=True, screen=QGuiApplication.primaryScreen()
    )
    surgeon = window.surgeon
    _, pixels, status = until(window, State.FOUND, on=surgeon)
    assert surgeon.isFullScreen()
    assert outlined(pixels)
    assert (status[1], surgeon.status.recording.text()) == ("Outlined: tumour", "● REC")
    assert CAUTION in surgeon.notice.text()
    qtbot.keyClick(surgeon, Key.Key_Escape)
    assert (surgeon.isVisible(), window.isVisible()) == (False, True)
    assert outlined(until(window, State.FOUND)[1])


def test_a_pedal_works_once_wherever_the_focus_is(show, until, feed, model, qtbot):
    window = show(feed.source, Segmenter(model), screen=QGuiApplication.primaryScreen())
    until(window, State.FOUND)
    hold(window.surgeon, Key.Key_F9)
    window.activateWindow()
    window.bookmarks.site.setFocus()
    qtbot.keyClicks(window.bookmarks.site.lineEdit(), "sob")
    hold(window.bookmarks.site.lineEdit(), Key.Key_F9)
    press(window, "End case")
    hold(window.findChild(QMessageBox), Key.Key_F8)
    hold(window, Key.Key_F7)
    marks = window.notebook.marks
    assert [mark.site for mark in marks.bookmarks] == ["sob", ""]
    assert (len(marks.snapshots), window.pipeline.overlay_on) == (1, False)
    assert window.surgeon.message.text() == "Snapshot 1"
    window.bookmarks.typing.timeout.emit()
    assert (window.bookmarks.selected.number, window.bookmarks.site.hasFocus()) == (2, False)


def test_the_quit_key_asks_before_it_ends_a_recording(show, feed, qtbot):
    window, visible = show(feed.source, None, record=True), []
    for _ in range(2):
        qtbot.keyClick(window, Key.Key_Q, Qt.KeyboardModifier.ControlModifier)
        visible.append(window.isVisible())
    assert visible == [True, False]


def test_a_pedal_can_be_taught_and_is_remembered(show, until, feed, qtbot):
    window = show(feed.source, None)
    until(window, State.NO_MODEL)
    dialog = window.choose_keys()
    dialog.boxes[Action.BOOKMARK][2].setKeySequence(QKeySequence("M"))
    dialog.save()
    assert "Next view" in dialog.problem.text()
    dialog.boxes[Action.NEXT_VIEW][0].clear()
    dialog.save()
    qtbot.keyClick(window, Key.Key_M)
    assert (len(window.notebook.marks.bookmarks), window.picture.mode) == (1, Mode.OUTLINE)
    assert load_settings()[0].keys == {"bookmark": ("B", "F9", "M"), "next_view": ()}


def test_the_operator_follows_each_tumour_until_it_is_rechecked(show, until, feed, qtbot):
    window = show(feed.source, None)
    until(window, State.NO_MODEL)
    panel = window.bookmarks
    window.side.setCurrentIndex(2)
    for _ in range(2):
        press(window, "Bookmark")
    panel.site.textActivated.emit("Ureter")
    press(panel, "Ablated")
    assert panel.to_do.text() == "1 to ablate, 1 to recheck"
    panel.list.setCurrentRow(0)
    press(panel, "Left")
    press(panel, "Rechecked")
    press(window, "End case")
    question = window.findChild(QMessageBox)
    assert "still open: 1 to recheck" in question.text()
    press(question, "End case")
    assert not window.isVisible()
    saved = Marks.of(window.case.close().case).bookmarks
    assert [(m.place, m.state) for m in saved] == [
        ("Left", "rechecked"),
        ("Right, Ureter", "ablated"),
    ]


def test_the_operator_is_told_when_the_disk_is_full(show, soon, feed, monkeypatch):
    usage = shutil.disk_usage("/")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    window = show(feed.source, None, record=True)
    soon(lambda: "the disk is full" in window.warning.text())
    assert window.warning.isVisible()
    assert window.status.recording.text() == "NOT RECORDING"


def test_keys_choose_the_view_and_a_live_view_never_pauses(show, until, feed, model, qtbot):
    window, modes = show(feed.source, Segmenter(model)), []
    for key in (Key.Key_M, Key.Key_M, Key.Key_M, Key.Key_M, Key.Key_3, Key.Key_1):
        qtbot.keyClick(window, key)
        modes.append(window.surgeon.picture.mode)
        assert window.legend.scale_bar.isVisible() == (modes[-1] is Mode.HEATMAP)
    assert modes == ["fill", "heatmap", "panels", "outline", "heatmap", "outline"]
    qtbot.keyClick(window, Key.Key_Space)
    first = until(window, State.FOUND)[0].frame.stamp.number
    until(window, State.FOUND, lambda view: view.frame.stamp.number > first + 3)


def test_the_heatmaps_legend_runs_from_blue_to_red(show, clip, model, qtbot):
    window = show(clip, Segmenter(model))
    qtbot.keyClick(window, Key.Key_3)
    qtbot.wait(20)
    bar = window.legend.scale_bar.grab().toImage()
    low, high = bar.pixelColor(2, 10), bar.pixelColor(bar.width() - 3, 10)
    assert low.blue() > 2 * low.red()
    assert high.red() > 2 * high.blue() + 100


def test_a_class_has_a_switch(show, until, feed, model):
    window = show(feed.source, Segmenter(model))
    window.legend.classes[0].click()
    assert not outlined(until(window, State.NOTHING_FOUND)[1])
    assert window.status.reason.text() == "Switched off: tumour"


def test_full_screen_comes_and_goes(show, clip, qtbot):
    window, states = show(clip, None), []
    for key in (Key.Key_F, Key.Key_Escape, Key.Key_Escape):
        qtbot.keyClick(window, key)
        states.append(window.isFullScreen())
    assert states == [True, False, False]
    assert window.isVisible()


def test_the_statistics_fill_in(show, soon, feed, model):
    figures = show(feed.source, Segmenter(model)).statistics.figures
    soon(lambda: all(label.text().isdecimal() for label in figures.values()))
    assert int(figures["overlay p50"].text()) <= int(figures["overlay p99"].text())


def test_a_bundles_words_stay_plain_text(show, until, feed, tmp_path):
    classes = {"<img src=x> & <b>tumeur</b>": (TUMOUR_COLOUR, GREEN)}
    window = show(feed.source, Segmenter(write_bundle(tmp_path / "<i>", classes, caution="<hr>")))
    assert until(window, State.FOUND)[2][1] == "Outlined: <img src=x> & <b>tumeur</b>"
    formats = {label.textFormat() for label in window.findChildren(QLabel)}
    assert formats == {Qt.TextFormat.PlainText}

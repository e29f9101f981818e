from pathlib import Path

import pytest
from PyQt6.QtCore import QPointF, Qt

from scopeline import Segmenter
from scopeline.pipeline.live import LivePipeline
from scopeline.pipeline.state import State
from scopeline.settings import Settings
from scopeline.studies.bladder.volume import ELLIPSOID, BladderVolume
from scopeline.ui.bladder_window import BladderWindow
from scopeline.video.address import parse_source
from scopeline.workflows.bladder.finders import ModelFinder
from scopeline.workflows.bladder.sitting import Sitting
from scopeline_calibration.scale import GivenScale
from support.bundles import GatedSegmenter
from support.ultrasound import RULER_TOP, RULER_X, Scanner, ellipsoid_ml, write_bladder_bundle
from support.windows import on_screen, press

SCANNER, DEEPER = Scanner(), Scanner((0.5, 0.5))
TRANSVERSE = SCANNER.screen(SCANNER.mask((80, 55)))
SAGITTAL = DEEPER.screen(DEEPER.mask((90, 55), 30), seed=1)


@pytest.fixture
def scanning(qtbot, request, tmp_path, feed, soon):
    def start(given=None, folder=tmp_path / "scans"):
        model = write_bladder_bundle(tmp_path / "model")
        feed.picture, feed.rate, feed.frozen = TRANSVERSE, 15, True
        pipeline = LivePipeline(parse_source(feed.source), segmenter := GatedSegmenter(model))
        sitting = Sitting(ModelFinder(Segmenter(model)), folder, ELLIPSOID, given)
        request.addfinalizer((window := BladderWindow(pipeline, sitting, Settings())).close)
        request.addfinalizer(segmenter.gate.set)
        with qtbot.waitExposed(window):
            window.show()
        window.start()
        soon(lambda: window.presenter.view.state is State.FOUND)
        return window, segmenter.gate

    return start


@pytest.fixture
def pedal(qtbot, soon):
    def tread(window):
        qtbot.keyClick(window, Qt.Key.Key_F8)
        soon(lambda: not window.sitting.busy)

    return tread


def caliper_ink(window):
    """Below the lettering, and left of the ruler."""
    height, width = (pixels := on_screen(window)).shape[:2]
    return (pixels[height // 3 : -height // 5, width // 4 : -width // 5] > 190).all(2).sum()


def test_the_pedal_takes_each_view_and_a_new_depth_needs_a_new_scale(
    scanning, pedal, feed, soon, qtbot
):
    window, _ = scanning(GivenScale(0.4))
    pedal(window)
    soon(lambda: window.advice.text() == "2 of 2: take the sagittal view")
    pedal(window)
    assert "still the transverse picture" in window.sitting.refusal

    feed.picture = SAGITTAL
    soon(lambda: window.progress.text().startswith("No scale"))
    pedal(window)
    assert "Not taken. The depth" in window.sitting.refusal
    dialog = window.set_scale()
    for row in (RULER_TOP, RULER_TOP + 360):
        place = dialog.view.placing.map(QPointF(RULER_X, row)).toPoint()
        qtbot.mouseClick(dialog.view, Qt.MouseButton.LeftButton, pos=place)
    assert not dialog.use.isEnabled()
    dialog.distance.setText("18 cm")
    press(dialog, "Use")
    pedal(window)

    volume = BladderVolume.read(window.sitting.folder / "scan 1/bladder.json")
    assert volume.volume_ml == pytest.approx(ellipsoid_ml(80, 90, 55), rel=0.02)
    soon(lambda: window.amount.text() == volume.amount)
    assert window.advice.text() == "Next scan: take the transverse view"


def test_calipers_go_with_the_outline_and_no_view_is_taken_without_a_scale(scanning, pedal, soon):
    window, gate = scanning()
    soon(lambda: caliper_ink(window) > 50)
    pedal(window)
    assert (window.sitting.taken, "no scale" in window.sitting.refusal) == ({}, True)
    gate.clear()
    soon(lambda: window.status.headline.text() == "Model too slow")
    assert caliper_ink(window) == 0


def test_a_scan_that_cannot_be_saved_is_still_shown(scanning, pedal, feed, soon):
    window, _ = scanning(GivenScale(0.4), Path(__file__) / "scans")
    pedal(window)
    feed.picture = SCANNER.screen(SCANNER.mask((90, 55), 30))
    # Only the tilted bladder reaches this pixel.
    soon(lambda: (frame := window.presenter.view.frame) and frame.pixels[205, 245, 2] < 25)
    pedal(window)
    soon(lambda: window.trouble.text().startswith("Not saved") and "ml" in window.amount.text())

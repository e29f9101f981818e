import time

import cv2
import numpy as np
import pytest

from scopeline import Segmenter
from scopeline.studies.bladder.diameters import ScanPlane
from scopeline.studies.bladder.volume import ELLIPSOID
from scopeline.workflows.bladder.finders import MaskFinder, ModelFinder
from scopeline.workflows.bladder.sitting import Sitting
from scopeline_calibration.scale import GivenScale, Scale
from support.ultrasound import Scanner, ellipsoid_ml, write_bladder_bundle

SCANNER = Scanner()
TRANSVERSE = SCANNER.screen(SCANNER.mask((80, 55)))


@pytest.fixture(scope="module")
def finder(tmp_path_factory):
    return ModelFinder(Segmenter(write_bladder_bundle(tmp_path_factory.mktemp("bundles") / "m")))


@pytest.fixture
def sit(finder, tmp_path):
    def take(*pictures):
        sitting = Sitting(finder, tmp_path, ELLIPSOID, GivenScale(0.4))
        for picture in pictures:
            sitting.take(picture)
            while sitting.busy:
                time.sleep(0.005)
        sitting.close()
        return sitting

    return take


def test_a_cyst_is_never_taken_for_the_sagittal_view(sit, finder):
    cyst = SCANNER.mask((28, 22), middle=(320, 350))
    screens = [
        SCANNER.screen(SCANNER.mask((width, 40), middle=(320, 170)) | cyst, seed=width)
        for width in (62, 66)
    ]
    volume = sit(*screens).volume
    assert volume.volume_ml == pytest.approx(ellipsoid_ml(62, 66, 40), rel=0.04)
    assert "in pieces" in volume.warnings[0]
    seen = finder.segmenter.still(screens[1])
    longest, _ = sit(screens[0]).calipers(seen, screens[1], scale := Scale(0.4, 0.4))
    assert scale.length(longest.ends) == pytest.approx(66, rel=0.02)


def test_a_frozen_picture_is_not_taken_twice_through_noise_and_compression(sit):
    noise = np.random.default_rng(0).normal(0, 3, TRANSVERSE.shape[:2])[..., None]
    noisy = np.clip(TRANSVERSE + noise, 0, 255).astype(np.uint8)
    again = cv2.imdecode(cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 50])[1], 1)
    assert "still the transverse picture" in sit(TRANSVERSE, again).refusal
    # A ball looks alike in both views, but what is round it does not.
    assert sit(TRANSVERSE, SCANNER.screen(SCANNER.mask((80, 55)), seed=1)).volume


def test_an_empty_pane_never_falls_back_on_the_other(sit):
    moved = SCANNER.screen(SCANNER.mask((70, 50)), seed=1)
    sitting = sit(*(np.hstack([left, SCANNER.screen()]) for left in (TRANSVERSE, moved)))
    assert "second pane shows no bladder" in sitting.refusal
    assert sitting.plane is ScanPlane.SAGITTAL


@pytest.mark.parametrize(
    ("diameters", "middle"),
    [((110, 80), (520, 390)), ((110, 60), (320, 100))],
    ids=["corner", "apex"],
)
def test_urine_outside_the_hull_of_the_echoes_is_cut_off(diameters, middle):
    mask = SCANNER.mask(diameters, middle=middle)
    (section,) = MaskFinder(mask).sections(SCANNER.screen(mask, urine=0), (), both=False)
    assert section.cut_off


def test_urine_up_to_the_skin_is_no_gap_between_panes(finder):
    screen = SCANNER.screen(SCANNER.mask((40, 130), middle=(320, 150)))
    assert [section.panes for section in finder.sections(screen, (), both=True)] == [1]

import numpy as np
import pytest

from scopeline import Segmenter, segment
from scopeline.phantom import Phantom
from scopeline_models.datasets.masks import read_labels
from scopeline_models.evaluation.metrics import dice
from scopeline_models.runtime.bundle import load_bundle


def test_the_starter_says_what_it_is():
    starter = load_bundle("starter")
    assert [tissue.name for tissue in starter.manifest.classes] == ["lesion"]
    assert "not trained on ureteroscopy" in starter.manifest.caution
    assert sum(path.stat().st_size for path in starter.folder.iterdir()) < 15e6


@pytest.mark.parametrize("time", [0.0, 3.0, 6.0])
def test_it_outlines_the_demos_tumour_and_nothing_without_it(time):
    segmenter = Segmenter()
    diseased, healthy = (Phantom(size=(960, 540), tumour=t).render(time) for t in (True, False))
    assert dice(segmenter.still(diseased.pixels).labels, diseased.mask) > 0.85
    assert segmenter.still(healthy.pixels).summary == "Nothing found"


def test_it_outlines_real_polyps(real_data):
    folder = real_data / "lesions/kvasir-seg/test"
    scores = [
        dice(frame.segmentation.labels, read_labels(folder / "masks" / f"{frame.name}.png", 1))
        for frame in segment(folder / "images")
    ]
    assert len(scores) == 100
    assert np.mean(scores) >= 0.885


def test_it_is_quiet_on_real_lesion_free_frames(real_data):
    frames = segment(real_data / "lesions/polypgen-clear/test/images")
    assert np.mean([bool(frame.segmentation.found) for frame in frames]) <= 0.04


@pytest.mark.parametrize("brightening", [170, 215, 255])
def test_its_outline_bridges_a_laser_flash(brightening):
    segmenter, phantom = Segmenter(), Phantom(size=(1280, 720))
    segmenter.frame(phantom.render(3.1).pixels, 0.0)
    later = phantom.render(3 + 4 / 30)
    lit = later.pixels[..., :3].max(2, keepdims=True) > 12
    flashed = np.minimum(later.pixels + brightening * lit, 255).astype(np.uint8)
    assert dice(segmenter.frame(flashed, 0.033).labels, later.mask) > 0.8

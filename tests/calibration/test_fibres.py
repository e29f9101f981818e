import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scopeline import Segmenter
from scopeline_calibration.fibres import FibreWatch, fibre_pitch, without_honeycomb
from scopeline_calibration.field import find_field
from scopeline_models.evaluation.metrics import dice
from support.panning import lesion_after, panned, through_fibres
from support.scenes import load

CLEAN = cv2.resize(panned(), None, fx=3, fy=3)
FIELD = find_field(CLEAN)


def roughness(picture):
    middle = picture[len(picture) // 3 : -len(picture) // 3].astype(np.float32)
    return np.abs(middle - cv2.blur(middle, (7, 7))).mean()


@settings(max_examples=12)
@given(st.floats(3.2, 20), st.floats(0, 1.1))
def test_the_pitch_is_found_and_the_honeycomb_removed(pitch, turn):
    picture = through_fibres(CLEAN, pitch, turn)
    found = fibre_pitch(picture, FIELD)
    assert found == pytest.approx(pitch, rel=0.06)
    crop = picture[FIELD.box.slices]
    filtered = cv2.resize(without_honeycomb(crop, found), FIELD.box.size)
    assert roughness(filtered) < 0.12 * roughness(crop)


def look_alikes():
    y, x = np.indices(CLEAN.shape[:2])
    yield CLEAN
    yield cv2.add(CLEAN, np.random.default_rng(0).normal(0, 14, CLEAN.shape), dtype=cv2.CV_8U)
    yield cv2.imdecode(cv2.imencode(".jpg", CLEAN, (cv2.IMWRITE_JPEG_QUALITY, 8))[1], 1)
    for dark in (y % 2 == 0, y % 7 < 3, (x % 8 < 2) | (y % 8 < 2), (x // 6 + y // 6) % 2 == 0):
        yield np.where(dark[..., None], CLEAN // 2, CLEAN)


def test_noise_blocks_lines_and_gauze_are_no_honeycomb():
    assert [fibre_pitch(picture, FIELD) for picture in look_alikes()] == [None] * 7


def test_a_video_keeps_its_pitch_through_a_dark_moment_but_not_a_change_of_scope():
    watch = FibreWatch()
    pitch = watch.update(through_fibres(CLEAN, 8), FIELD, 0.0)
    assert watch.update(np.zeros_like(CLEAN), FIELD, 1.0) == pitch == pytest.approx(8, rel=0.05)
    assert [watch.update(CLEAN, FIELD, time) for time in range(2, 6)][-1] is None


def test_the_model_sees_no_honeycomb_in_a_still_or_a_video(model):
    picture, segmenter = through_fibres(panned(0, 0.8), 6), Segmenter(model)
    for seen in (segmenter.still(picture), segmenter.frame(picture, 0.0)):
        assert seen.fibre_pitch == pytest.approx(6, rel=0.05)
        assert dice(seen.labels, lesion_after(0)) > 0.9
        assert seen.probability(0)[125:145, 230:250].std() < 0.01


@pytest.mark.parametrize("name", ["bundle_colour_1", "usaf1_background"])
def test_real_bundles_are_found_and_filtered(real_data, name):
    picture = cv2.imread(str(real_data / f"calibration/fibre-bundle/{name}.png"))
    field = find_field(picture)
    crop = picture[field.box.slices]
    filtered = without_honeycomb(crop, fibre_pitch(picture, field))
    assert roughness(filtered) < 0.2 * roughness(crop)


def test_real_digital_pictures_have_none(real_data):
    pictures = map(load, sorted((real_data / "lesions/kvasir-seg/val/images").iterdir())[::4])
    assert {fibre_pitch(picture, find_field(picture)) for picture in pictures} == {None}

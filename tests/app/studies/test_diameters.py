import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline.studies.bladder.diameters import ScanPlane, diameters
from scopeline.studies.bladder.outline import smoothed, traced
from scopeline_calibration.scale import Scale
from support.ultrasound import ellipsoid_ml, oval

FINE = Scale(0.5, 0.5)


def lengths(mask, plane, scale=FINE):
    found = diameters(smoothed(traced(mask)[0]), scale, plane)
    return [scale.length(ends) for ends in found.values()]


def polygon(*corners):
    return cv2.fillPoly(np.zeros((300, 300), np.uint8), [np.array(corners)], 255)


@given(
    volume=st.floats(20, 600),
    wide=st.floats(0.8, 1.7),
    long=st.floats(1, 2),
    degrees=st.floats(-90, 90),
    scale=st.sampled_from([Scale(0.4, 0.4), Scale(0.35, 0.6), Scale(0.8, 0.8)]),
    shift=st.tuples(st.floats(0, 1), st.floats(0, 1)),
)
def test_an_ellipsoid_is_measured_within_two_percent(volume, wide, long, degrees, scale, shift):
    c = (volume / ellipsoid_ml(wide, long, 1)) ** (1 / 3)
    size = [round(2.1 * c / side) for side in scale]
    middle = np.divide(size, 2) + shift
    (a,) = lengths(oval(size, scale, middle, (wide * c, c)), ScanPlane.TRANSVERSE, scale)
    sagittal = lengths(oval(size, scale, middle, (long * c, c), degrees), ScanPlane.SAGITTAL, scale)
    assert ellipsoid_ml(a, *sagittal) == pytest.approx(volume, rel=0.02)


def test_the_width_is_near_horizontal_even_where_the_depth_is_greater():
    upright, rolled = (oval((300, 300), FINE, (150, 150), (100, 60), tilt) for tilt in (90, 8))
    assert lengths(upright, ScanPlane.TRANSVERSE) == pytest.approx([60], rel=0.012)
    assert lengths(rolled, ScanPlane.TRANSVERSE) == pytest.approx([100], rel=0.003)


def test_the_diameters_are_chords_and_not_a_box_or_a_fitted_ellipse():
    slanted = polygon((20, 100), (140, 100), (280, 200), (160, 200))
    b, c = lengths(slanted, ScanPlane.SAGITTAL)
    assert b == pytest.approx(np.hypot(130, 50), rel=0.01)
    # From an obtuse corner to the far side; the box round the shape is 43 mm across.
    assert c == pytest.approx(60 * 50 * np.hypot(130, 50) / (130 * 70 + 50 * 50), rel=0.04)


def test_a_hole_an_island_in_it_and_a_speck_change_nothing():
    mask = oval((300, 300), FINE, (150, 150), (100, 60), 30)
    spoilt = mask.copy()
    spoilt[130:170, 130:170], spoilt[145:155, 145:155], spoilt[2:4, 2:4] = 0, 255, 255
    assert len(traced(spoilt)) == 1
    assert lengths(spoilt, ScanPlane.SAGITTAL) == lengths(mask, ScanPlane.SAGITTAL)


@given(st.integers(0, 10**6), st.floats(0, 1), st.integers(1, 40), st.integers(1, 40))
def test_any_mask_gives_chords_that_fit_in_it(seed, filled, width, height):
    mask = np.random.default_rng(seed).random((height, width)) < filled
    if traced(mask):
        b, c = lengths(mask, ScanPlane.SAGITTAL, Scale(1, 1))
        assert 0 < c <= 1.01 * b <= np.hypot(width, height) + 2

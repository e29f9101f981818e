import numpy as np
import pytest
import SimpleITK as sitk

from scopeline.overlay.slices import Outline, outlined_slices
from scopeline_models.runtime.scan_manifest import Plane
from support.kidneys import LEFT, ORIENTATIONS, blob, scan_of

RED = "#ff0000"


def red_box(picture):
    """Its centre and size, across and down, as shares of the picture's longer side."""
    points = np.argwhere((picture == (0, 0, 255, 255)).all(-1))[:, ::-1]
    middle = (points.min(0) + points.max(0)) / 2 - np.array(picture.shape[1::-1]) / 2
    return middle / max(picture.shape), np.ptp(points, axis=0) / max(picture.shape)


@pytest.mark.parametrize(
    ("plane", "longer_mm", "place_mm"),
    [
        (Plane.AXIAL, 400, (60, 30)),
        (Plane.CORONAL, 400, (60, -80)),
        (Plane.SAGITTAL, 320, (30, -80)),
    ],
)
def test_a_ball_at_the_upper_left_back_is_round_and_where_radiologists_look(
    plane, longer_mm, place_mm
):
    image, mask = scan_of(blob((60, 30, 80), (40, 40, 40)))
    (picture,) = outlined_slices(image, [Outline(mask, RED)], count=1, plane=plane)
    middle, size = red_box(picture)
    assert middle * longer_mm == pytest.approx(place_mm, abs=3)
    assert size * longer_mm == pytest.approx((80, 80), abs=4)


def test_the_order_of_the_file_changes_no_pixel():
    image, mask = scan_of(blob(*LEFT))
    usual = outlined_slices(image, [Outline(mask, RED)], side=100)
    assert len(usual) == 4
    for letters in ORIENTATIONS[::5]:
        turned, its_mask = (sitk.DICOMOrient(part, letters) for part in (image, mask))
        assert np.array_equal(outlined_slices(turned, [Outline(its_mask, RED)], side=100), usual)


def test_context_chooses_neither_slices_nor_crop_and_a_window_sets_the_greys():
    image, mask = scan_of(blob(*LEFT))
    outlines = [Outline(mask, RED), Outline(image > 20, "#00ff00", context=True)]
    (picture,) = outlined_slices(image, outlines, count=1, margin_mm=10, window=(0, 600))
    assert red_box(picture)[1].min() > 0.6
    assert int(picture[150, 150, 0]) == pytest.approx(127, abs=6)


def test_an_outline_that_the_crop_cuts_is_not_drawn_along_its_edge():
    image, mask = scan_of(blob(*LEFT))
    outlines = [Outline(mask, "#00ff00"), Outline(image >= 0, RED, context=True)]
    (picture,) = outlined_slices(image, outlines, count=1, margin_mm=10)
    assert not (picture == (0, 0, 255, 255)).all(-1).any()

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline import Segmenter
from scopeline.overlay.canvas import Canvas
from scopeline.overlay.mode import Mode
from scopeline_models.runtime.held import Held
from support.bundles import ABLATED_COLOUR, GREEN, TUMOUR_COLOUR, write_bundle
from support.scenes import CENTRE, RADIUS, SIZE, bgra, disc, painted_in, scene

TUMOUR, ABLATED = ((230, 135), 36), ((335, 135), 30)
PICTURE = bgra(scene(disc(*TUMOUR), disc(*ABLATED)))
PICTURE.flags.writeable = False


@pytest.fixture(scope="module")
def segmentation(model):
    return Segmenter(model).still(PICTURE)


def drawn(segmentation, mode, size=SIZE):
    canvas = Canvas(size, mode)
    canvas.show_frame(PICTURE, segmentation.field)
    canvas.show_overlay(segmentation)
    return canvas


def changed(canvas):
    return (canvas.pixels != PICTURE).any(2)


def band(centre, radius):
    return disc(centre, radius + 6) & ~disc(centre, radius - 6)


def test_an_outline_changes_no_pixel_away_from_the_border(segmentation):
    canvas = drawn(segmentation, Mode.OUTLINE)
    assert not changed(canvas)[~(band(*TUMOUR) | band(*ABLATED))].any()
    for lesion, colour in ((TUMOUR, TUMOUR_COLOUR), (ABLATED, ABLATED_COLOUR)):
        line = painted_in(canvas.pixels, colour)
        assert line[band(*lesion)].sum() == line.sum() > 6 * lesion[1]


def test_a_fill_is_translucent_and_stays_on_the_lesions(segmentation):
    canvas = drawn(segmentation, Mode.FILL)
    inside = disc(TUMOUR[0], 30)
    assert changed(canvas)[inside].all()
    assert not changed(canvas)[~(disc(TUMOUR[0], 40) | disc(ABLATED[0], 34))].any()
    assert np.corrcoef(canvas.pixels[inside, 0], PICTURE[inside, 0])[0, 1] > 0.98


def test_a_heatmap_is_red_on_lesions_blue_elsewhere_and_ends_at_the_rim(segmentation):
    canvas = drawn(segmentation, Mode.HEATMAP)
    heat = 2 * canvas.pixels.astype(int) - PICTURE
    assert heat[135, 230, :3].argmax() == 2
    assert heat[50, 280, :3].argmax() == 0
    assert not changed(canvas)[~disc(CENTRE, RADIUS + 2)].any()


def test_the_panels_are_raw_fill_and_outline(segmentation):
    raw, fill, outline = np.split(drawn(segmentation, Mode.PANELS, (900, 340)).pixels[40:], 3, 1)
    differing = [(panel != raw).any(2).sum() for panel in (fill, outline)]
    assert not painted_in(raw, TUMOUR_COLOUR).any()
    assert painted_in(outline, TUMOUR_COLOUR).any()
    assert differing[0] > 2 * differing[1] > 0


@given(width=st.integers(160, 1400), height=st.integers(90, 800), mode=st.sampled_from(Mode))
def test_taking_the_overlay_off_leaves_the_plain_frame(segmentation, width, height, mode):
    canvas, plain = drawn(segmentation, mode, (width, height)), Canvas((width, height), mode)
    plain.show_frame(PICTURE, segmentation.field)
    untold = (canvas.pixels != plain.pixels).any(2)
    assert untold.any()
    for box in canvas.show_overlay(None):
        untold[box.slices] = False
    assert not untold.any()
    assert np.array_equal(canvas.pixels, plain.pixels)


@given(width=st.integers(480, 1400), height=st.integers(270, 800))
def test_the_outline_stays_on_the_lesion_in_any_window(segmentation, width, height):
    line = painted_in(drawn(segmentation, Mode.OUTLINE, (width, height)).pixels, TUMOUR_COLOUR)
    left, top, across, down = cv2.boundingRect(line.view(np.uint8))
    scale = min(width / SIZE[0], height / SIZE[1])
    centre = np.divide((width, height), 2) + scale * (TUMOUR[0] - np.divide(SIZE, 2))
    assert (left + across / 2, top + down / 2) == pytest.approx(centre, abs=1.5 * scale)
    assert across == pytest.approx(down, rel=0.04)


@pytest.mark.parametrize("mode", [Mode.OUTLINE, Mode.FILL])
def test_ablated_never_hides_tumour(tmp_path, mode):
    both = {"tumour": (TUMOUR_COLOUR, GREEN), "ablated": (ABLATED_COLOUR, GREEN)}
    pixels = drawn(Segmenter(write_bundle(tmp_path / "both", both)).still(PICTURE), mode).pixels
    on_lesion = pixels[disc(TUMOUR[0], 38)].astype(int)
    assert not painted_in(pixels, ABLATED_COLOUR).any()
    assert np.median(on_lesion[:, 2] - on_lesion[:, 0]) >= 0


@pytest.mark.parametrize("mode", [Mode.OUTLINE, Mode.FILL])
def test_a_held_region_is_dashed_and_never_filled(segmentation, mode):
    held = replace(segmentation, held=(Held(0, 38, 64, 0.1),))
    solid, dashed = (drawn(shown, mode) for shown in (segmentation, held))
    counts = (cv2.connectedComponents(changed(c).view(np.uint8))[0] - 1 for c in (solid, dashed))
    assert (next(counts), next(counts) > 8) == (2, True)
    assert not changed(dashed)[disc(TUMOUR[0], 25)].any()
    assert np.array_equal(solid.pixels[:, 290:], dashed.pixels[:, 290:])


@given(st.integers(200, 900), st.booleans(), st.sampled_from([Mode.OUTLINE, Mode.HEATMAP]))
def test_sparing_an_unchanged_surround_shows_the_same_picture(segmentation, width, clock, mode):
    canvas, whole = drawn(segmentation, mode, (width, 400)), Canvas((width, 400), mode)
    later = bgra(scene(disc((250, 120), 30)))
    later[7, 3, :3] += np.uint8(200 * clock)  # One pixel of a clock beside the field.
    (repainted,) = canvas.show_frame(later, segmentation.field, last=PICTURE)
    whole.show_frame(later)
    assert (repainted == whole.viewport.target) is clock
    # The strip may lie a fraction of a pixel off, which shows only on a sharp edge.
    assert cv2.absdiff(canvas.pixels, whole.pixels).max() <= (0 if clock else 60)

from itertools import groupby

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from scopeline_models.datasets.exports.runs import coco_runs, from_brush, from_runs
from scopeline_models.datasets.shapes import Bitmap, box, ellipse, polygons
from support.labels import square

SIZE = (24, 18)
corners = st.lists(st.tuples(*[st.floats(-8, 32, width=32)] * 2), min_size=3, max_size=9)
masks = arrays(bool, st.tuples(st.integers(1, 12), st.integers(1, 12)))


@given(corners)
def test_a_polygon_covers_the_pixels_whose_centres_are_inside(ring):
    covered = polygons(ring).pixels(SIZE)
    for y, x in np.ndindex(covered.shape):
        depth = cv2.pointPolygonTest(np.float32(ring), (x + 0.5, y + 0.5), measureDist=True)
        assert abs(depth) < 1e-3 or covered[y, x] == (depth > 0)


def test_a_ring_inside_another_is_a_hole_and_one_across_it_is_not():
    outer, hole, island = square(0, 0, 12), square(2, 2, 8), square(4, 4, 2)
    assert polygons(hole, outer, island).pixels(SIZE).sum() == 144 - 64 + 4
    assert polygons(outer, square(10, 0, 4)).pixels(SIZE).sum() == 144 + 8


def test_boxes_and_ellipses_turn_clockwise():
    assert np.argwhere(box((2, 2), (8, 3), 90, pivot=(2, 2)).pixels(SIZE)).tolist() == [
        [row, 1] for row in range(2, 8)
    ]
    slanted = ellipse((50, 50), (40, 10), 45).pixels((100, 100))
    assert slanted.sum() == pytest.approx(np.pi * 400, rel=0.01)
    assert slanted[70, 70]
    assert not slanted[30, 70]


def test_a_bitmap_may_hang_over_the_edge():
    covered = Bitmap(lambda: np.ones((4, 4)), left=22, top=-1).pixels(SIZE)
    assert covered[:3, 22:].all()
    assert covered.sum() == 6


def runs_of(values):
    return [0] * int(values[0]) + [len(list(run)) for _, run in groupby(values)]


@given(masks)
def test_runs_give_back_their_mask(mask):
    assert np.array_equal(from_runs(runs_of(mask.ravel()), *mask.shape), mask)


@given(st.lists(st.integers(0, 10**6), max_size=12))
def test_cocos_letters_give_back_their_runs(runs):
    text = ""
    for index, run in enumerate(runs):
        value = run - runs[index - 2] if index > 2 else run
        groups = (value if value >= 0 else ~value).bit_length() // 5 + 1
        text += "".join(
            chr(48 + (value >> 5 * n & 31) + 32 * (n < groups - 1)) for n in range(groups)
        )
    assert coco_runs(text) == runs


@given(masks)
def test_a_brush_stream_gives_back_its_mask(mask):
    bits = f"{4 * mask.size:032b}" + f"{7:05b}" + "".join(f"{w - 1:04b}" for w in (3, 4, 8, 16))
    for value, run in groupby(mask.ravel()):
        count, byte = 4 * len(list(run)), f"{200 * int(value):08b}"
        bits += f"000{count - 1:03b}{byte * count}" if count <= 8 else f"111{count - 1:016b}{byte}"
    bits += "0" * (-len(bits) % 8)
    assert np.array_equal(from_brush(int(bits, 2).to_bytes(len(bits) // 8), *mask.shape), mask)

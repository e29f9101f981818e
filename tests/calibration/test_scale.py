import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline import ScopelineError
from scopeline_calibration.scale import GivenScale, RulerMarks, parse_distance, parse_marks


@given(st.floats(0.005, 5), st.floats(0.005, 5), st.sampled_from(["x", " × ", "mm X "]))
def test_a_scale_is_read_as_it_was_written(across, down, between):
    assert GivenScale.parse(f"{across}{between}{down} mm").on(3) == (across, down)
    assert GivenScale.parse(str(down).replace(".", ",")).on(1) == (down, down)


@pytest.mark.parametrize("text", ["", "0", "-0.3", "nan", "30", "0.3,0.4", "0.03 cm", "0.3x"])
def test_what_is_no_scale_is_refused(text):
    with pytest.raises(ScopelineError):
        GivenScale.parse(text)


def test_a_ruler_along_the_fans_edge_gives_the_scale_of_oblong_pixels():
    marks = RulerMarks(parse_marks("10, 20; 160,420"), parse_distance("12,5 CM"))
    assert marks.on(pixel_aspect=2) == pytest.approx((0.5, 0.25))


def test_a_ruler_needs_a_unit_and_some_length():
    with pytest.raises(ScopelineError, match="with its unit"):
        parse_distance("10")
    with pytest.raises(ScopelineError, match="two ends"):
        RulerMarks([(5, 5), (5, 30)], 10).on(1)

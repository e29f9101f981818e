import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline_models.volumes.artefacts import bias_field, narrow_field, wrap_around


def test_what_lies_beyond_the_field_folds_in_on_the_other_side():
    line = np.array([[1, 2, 10, 20, 30, 40, 3]], np.float32)
    assert wrap_around(line, -1, slice(2, 6)).tolist() == [[0, 0, 13, 20, 31, 42, 0]]


@given(st.integers(0, 1000), st.sampled_from([-1, -2]))
def test_wrapping_keeps_all_the_signal_and_the_kidney_in_view(seed, axis):
    rng = np.random.default_rng(seed)
    mri, kidney = rng.random((2, 17, 23), np.float32), np.zeros((2, 17, 23), bool)
    kidney[0, rng.integers(17), rng.integers(23)] = True
    wrapped = wrap_around(mri, axis, narrow_field(mri, kidney, axis, rng))
    assert wrapped.sum() == pytest.approx(mri.sum(), rel=1e-5)
    assert wrapped[kidney] >= mri[kidney]


def test_a_bias_field_is_smooth_and_uneven():
    field = bias_field((3, 100, 120), np.random.default_rng(0))
    assert field.max() / field.min() > 1.2
    assert np.abs(np.diff(np.log(field))).max() < 0.03

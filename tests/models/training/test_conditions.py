import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline_models.training import conditions
from support.scenes import TISSUE, textured

PICTURE = textured(TISSUE[::-1], (96, 96))
PLANES = np.full((2, 96, 96), 255, np.uint8)
PICTURE.flags.writeable = PLANES.flags.writeable = False
EFFECTS = "haze debris bubbles glare motion_blur white_balance compression fibre_bundle"
seeds = st.integers(0, 2**32)


@pytest.mark.parametrize("name", EFFECTS.split())
def test_each_condition_changes_the_picture_but_leaves_the_tissue_to_be_seen(name):
    seen = np.array(
        [getattr(conditions, name)(PICTURE, np.random.default_rng(n)) for n in range(9)]
    )
    assert (seen.dtype, seen.shape[1:]) == (np.uint8, PICTURE.shape)
    assert (seen != PICTURE).any((1, 2, 3)).all()
    assert np.corrcoef(np.median(seen, 0)[..., 0].ravel(), PICTURE[..., 0].ravel())[0, 1] > 0.5


@given(seeds)
def test_what_the_laser_fibre_hides_is_not_lesion(seed):
    black = np.zeros_like(PICTURE)
    picture, unhidden = conditions.laser_fibre(black, np.random.default_rng(seed))
    assert 0 < (unhidden == 0).mean() < 0.2
    assert picture[unhidden == 0].any(1).all()


@given(seeds)
def test_conditions_follow_the_seed_alone_so_that_a_run_can_resume(seed):
    first, second = (
        conditions.in_conditions(PICTURE, PLANES, np.random.default_rng(seed)) for _ in "12"
    )
    assert all(map(np.array_equal, first, second))

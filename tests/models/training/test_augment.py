import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from scopeline_models.training.augment import augment, transplant
from support.scenes import disc

SIDE = 160
LESION = disc((60, 95), 30, (SIDE, SIDE))
PLANES = np.uint8([np.zeros_like(LESION), 255 * LESION])
HOST = np.full((SIDE, SIDE, 3), (150, 40, 40), np.uint8)
DONOR = np.where(LESION[..., None], np.uint8([60, 220, 40]), HOST)
seeds = st.integers(0, 2**32).map(np.random.default_rng)


def disagreement(picture, labels):
    """The share of pixels whose colour says otherwise than their label."""
    return ((picture[..., 1] > picture[..., 0]) != (labels > 0)).mean()


@given(seeds)
def test_labels_move_with_the_picture(rng):
    picture, (other, labels) = augment(DONOR, PLANES, 128, rng)
    assert picture.shape == (128, 128, 3)
    assert not other.any()
    assert disagreement(picture, labels) < 0.015


@given(seeds)
def test_a_transplanted_lesion_is_labelled_where_it_lands(rng):
    picture, (other, labels) = transplant(HOST, DONOR, PLANES, rng)
    assert labels.any()
    assert not other.any()
    assert disagreement(picture, labels) < 0.005

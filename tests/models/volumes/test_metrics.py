import numpy as np
import pytest
from scipy.ndimage import binary_erosion
from scipy.spatial import KDTree

from scopeline_models.volumes.scoring.metrics import Agreement
from support.volumes import as_mask, blank, ellipsoid

GRID = blank((40, 36, 20), (1.0, 1.5, 3.0))
NOTHING = np.zeros((20, 36, 40), bool)


@pytest.mark.parametrize("seed", range(5))
def test_surface_distances_are_those_between_nearest_surface_voxels(seed):
    rng = np.random.default_rng(seed)
    # Large enough to meet the edge of the scan, and in two pieces.
    found, truth = (
        ellipsoid(GRID, rng.normal(0, 5, 3), rng.uniform(8, 26, 3))
        | ellipsoid(GRID, rng.normal(0, 12, 3), (4, 4, 4))
        for _ in range(2)
    )
    ours = Agreement.of(as_mask(found, GRID), as_mask(truth, GRID))
    one, other = (np.argwhere(m & ~binary_erosion(m)) * (3.0, 1.5, 1.0) for m in (found, truth))
    gaps = np.append(KDTree(one).query(other)[0], KDTree(other).query(one)[0])
    assert (ours.hausdorff_mm, ours.mean_surface_mm) == pytest.approx(
        (gaps.max(), gaps.mean()), 1e-4
    )
    assert ours.jaccard == pytest.approx((found & truth).sum() / (found | truth).sum())


def test_a_box_grown_by_two_slices():
    truth, found = NOTHING.copy(), NOTHING.copy()
    truth[4:10, 5:15, 5:15] = found[4:12, 5:15, 5:15] = True
    scores = Agreement.of(as_mask(found, GRID), as_mask(truth, GRID))
    assert (scores.dice, scores.hausdorff_mm) == pytest.approx((12 / 14, 6))
    assert (scores.true_ml, scores.volume_difference_ml) == pytest.approx((2.7, 0.9))


def test_a_miss_has_no_distances_and_two_empty_masks_agree():
    empty, ball = as_mask(NOTHING, GRID), as_mask(ellipsoid(GRID, (0, 0, 0), (9, 9, 9)), GRID)
    missed = Agreement.of(empty, ball)
    assert (missed.dice, missed.hausdorff_mm, missed.mean_surface_mm) == (0, None, None)
    assert Agreement.of(empty, empty).dice == 1

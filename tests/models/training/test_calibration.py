import numpy as np
import pytest

from scopeline_models.training.calibration import logit_counts, platt_scaling


@pytest.mark.parametrize(("slope", "offset"), [(0.4, -1), (1, 0), (2, 1.5)])
def test_a_known_miscalibration_is_recovered(slope, offset):
    rng = np.random.default_rng(0)
    logits = rng.normal(-1, 3, 400_000)
    truth = rng.random(len(logits)) < 1 / (1 + np.exp(-slope * logits - offset))
    found = platt_scaling(logit_counts(logits, truth))
    assert found == (pytest.approx(slope, rel=0.05), pytest.approx(offset, abs=0.07))


def test_nothing_is_fitted_without_a_lesion():
    assert platt_scaling(logit_counts(np.zeros(9), np.zeros(9, bool))) == (1, 0)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference
from sklearn.calibration import calibration_curve

from scopeline_models.evaluation.curves import Curves
from scopeline_models.evaluation.intervals import Figure
from scopeline_models.evaluation.metrics import Confusion, Ranked, dice


@pytest.mark.parametrize(
    ("found", "truth", "expected"),
    [
        ([1, 1, 0, 0], [0, 255, 255, 255], 0.4),
        ([2, 0], [1, 0], 1),
        ([1, 0], [0, 0], 0),
        ([0, 0], [0, 0], 1),
    ],
)
def test_dice(found, truth, expected):
    assert dice(np.array([found]), np.array([truth])) == expected


@given(st.integers(0, 2**32), st.sampled_from([1, 2, 7]))
def test_every_score_equals_scikit_learns(seed, decimals):
    rng = np.random.default_rng(seed)
    truth = rng.random((40, 50)) < rng.uniform(0.05, 0.9)
    # Rounding makes ties, and clipping makes the exact 0 and 1 that a logarithm cannot take.
    probability = np.float32(np.clip(rng.normal(0.3 + 0.4 * truth, 0.3), 0, 1).round(decimals))
    counts, ranked = Confusion.of(probability > 0.5, truth), Ranked(probability, truth)
    true, likely, found = truth.ravel(), probability.ravel(), probability.ravel() > 0.5
    expected = [
        (counts.dice, reference.f1_score(true, found)),
        (counts.iou, reference.jaccard_score(true, found)),
        (counts.accuracy, reference.accuracy_score(true, found)),
        (counts.sensitivity, reference.recall_score(true, found)),
        (counts.specificity, reference.recall_score(true, found, pos_label=False)),
        (counts.kappa, reference.cohen_kappa_score(true, found)),
        (ranked.auc, reference.roc_auc_score(true, likely)),
        (ranked.bce, reference.log_loss(true, likely)),
    ]
    np.testing.assert_allclose(*zip(*expected, strict=True), atol=1e-6, rtol=0)


def test_a_score_with_nothing_to_count_is_none():
    everything = np.ones((3, 3), bool)
    assert Confusion.of(everything, everything).specificity is None
    assert Confusion.of(~everything, ~everything).kappa is None
    assert Ranked(np.ones((3, 3), np.float32), everything).auc is None


def test_the_curves_over_several_pictures_are_scikit_learns():
    rng, curves = np.random.default_rng(0), Curves()
    probability = np.float32(rng.beta(1, 3, (4, 100, 100)))
    truth = rng.random(probability.shape) < probability**2
    for pair in zip(probability, truth, strict=True):
        curves.add(Ranked(*pair))
    observed, promised = calibration_curve(
        truth.ravel(), probability.ravel(), strategy="uniform", n_bins=10
    )
    np.testing.assert_allclose(curves.reliability, np.transpose([promised, observed]), atol=1e-6)
    area = reference.roc_auc_score(truth.ravel(), probability.ravel())
    assert reference.auc(*np.transpose(curves.roc)) == pytest.approx(area, abs=0.002)
    assert curves.calibration_error == pytest.approx(
        np.mean(probability - probability**2), abs=0.01
    )


def test_more_frames_of_the_same_cases_do_not_narrow_the_interval():
    scores = np.random.default_rng(0).uniform(size=100).tolist()
    cases = [str(case) for case in range(100)]
    few, many = Figure.of(scores, cases), Figure.of([*scores * 20, None], [*cases * 20, "0"])
    assert many.interval == pytest.approx(few.interval)
    assert np.diff(few.interval) == pytest.approx(2 * 1.96 * np.std(scores) / 10, rel=0.08)
    assert (many.frames, many.cases, few.sd) == (2000, 100, np.std(scores, ddof=1))
    assert Figure.of(scores, ["one"] * 100).interval is None

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import metrics

from scopeline_models.datasets.example import Example
from scopeline_models.evaluation.naming import NamingTally


def scored(shown, chances, known):
    tally = NamingTally(["Trachea", "unnamed", "Tumor"], ["tumour", "TRACHEA", "other"])
    for number, (own, (trachea, _, tumour), labelled) in enumerate(
        zip(shown, chances, known, strict=True)
    ):
        labels = {"tumour": tumour, "TRACHEA": trachea, "other": 1.0}
        seen = SimpleNamespace(frame_labels=labels, captions=[n for n in labels if labels[n] > 0.5])
        example = Example(Path(f"{number}.png"), f"video {number % 7}", labelled=tuple(labelled))
        tally.add(example, 255 * own[:, None, None], seen)
    return tally.result()


def test_scores_match_scikit_learn():
    rng = np.random.default_rng(0)
    shown = rng.random((200, 3)) < (0.3, 0.5, 0.1)
    chances = (0.3 * shown + 0.7 * rng.random((200, 3))).round(1)
    result = scored(shown, chances, np.ones((200, 3), bool))
    assert list(result.classes) == ["Trachea", "Tumor"]
    truth, chances = shown[:, ::2], chances[:, ::2]
    assert result.mean_accuracy.mean == pytest.approx(
        1 - metrics.hamming_loss(truth, chances > 0.5)
    )
    assert result.mean_accuracy_if_absent.mean == pytest.approx(1 - truth.mean())
    assert result.mean_f1 == pytest.approx(metrics.f1_score(truth, chances > 0.5, average="macro"))
    for own, chance, scores in zip(truth.T, chances.T, result.classes.values(), strict=True):
        assert scores.auc == pytest.approx(metrics.roc_auc_score(own, chance))
        assert scores.f1 == pytest.approx(metrics.f1_score(own, chance > 0.5))
        assert scores.f1_if_present == pytest.approx(metrics.f1_score(own, own | True))
        assert scores.f1_interval[0] < scores.f1 < scores.f1_interval[1]


def test_what_is_not_labelled_or_never_shown_gets_no_score():
    shown, known = np.array([[1, 0, 0], [0, 0, 0]], bool), np.array([[1, 1, 1], [0, 1, 1]], bool)
    result = scored(shown, np.full((2, 3), 0.9), known)
    trachea, tumour = result.classes.values()
    assert (trachea.absent, trachea.f1, trachea.auc) == (0, 1, None)
    assert (tumour.f1, tumour.auc, tumour.specificity) == (None, None, 0)
    assert (result.mean_f1, result.mean_auc) == (1, None)

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from mltc_toolkit.learners.solvers.logistic import fit_logistic, fit_platt


def test_logistic_regression_with_group_offsets_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    design, groups = random.normal(size=(400, 3)), random.integers(0, 20, 400)
    outcomes = design[:, 0] + groups % 3 + random.logistic(size=400) > 1
    reference = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-9, max_iter=1000)
    reference.fit(np.hstack((design, np.eye(20)[groups])), outcomes)
    fitted = np.concatenate(fit_logistic(design, np.full(3, 2.0), groups, 2.0, outcomes))
    assert fitted == pytest.approx(reference.coef_[0], abs=1e-4)


def test_platts_sigmoid_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    scores = random.normal(-3, 4, 500)
    outcomes = 0.7 * scores + random.logistic(size=500) > -1
    reference = LogisticRegression(C=10, fit_intercept=False, tol=1e-9)
    reference.fit(np.column_stack((scores, np.ones(500))), outcomes)
    assert fit_platt(scores, outcomes) == pytest.approx(reference.coef_[0], abs=1e-3)


@pytest.mark.parametrize("outcomes", [[], [False, True], [True, False], [True, True]])
def test_platts_sigmoid_is_finite_and_keeps_the_order(outcomes):
    slope, bias = fit_platt(np.arange(len(outcomes), dtype=float), np.array(outcomes, bool))
    assert 0 < slope < 20 and abs(bias) < 20

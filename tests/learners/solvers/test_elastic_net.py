from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit

from mltc_toolkit.core.settings import Settings
from mltc_toolkit.learners.solvers.elastic_net import (
    INTERCEPT_PENALTY,
    Coefficients,
    Penalty,
    logistic_loss,
)

ONE_CORE = Settings(jobs=1)


def regression(seed, labels=3):
    random = np.random.default_rng(seed)
    x = sparse.random_array((120, 10), density=0.4, format="csr", dtype=np.float32, rng=random)
    y = random.random((120, labels)) < expit(x @ random.normal(0, 2, (10, labels)))
    return x, y.astype(np.float32)


def solve(x, y, penalty, scales, rounds=60):
    coefficients = Coefficients.zeros(x.shape[1], y.shape[1])
    for _ in range(rounds):
        coefficients.improve(x, partial(logistic_loss, y=y), penalty, scales, ONE_CORE)
    return coefficients


@pytest.mark.parametrize("penalty", [Penalty(0, 1), Penalty(1, 0.5)])
def test_the_solution_meets_the_elastic_nets_optimality_conditions(penalty):
    x, y = regression(0, labels=40)  # more than one block of lanes
    scales = np.random.default_rng(1).uniform(0.5, 2, (10, 40)).astype(np.float32)
    coefficients = solve(x, y, penalty, scales)

    errors = expit(coefficients.scores(x)) - y
    scaled = coefficients.weights / scales
    gradient = (x.T @ errors) * scales + penalty.l2 * scaled
    zero = scaled == 0
    assert zero.any() == (penalty.l1 > 0)
    assert np.abs(gradient + penalty.l1 * np.sign(scaled))[~zero].max() < 0.01
    assert (np.abs(gradient[zero]) <= penalty.l1 + 0.01).all()
    assert np.abs(errors.sum(axis=0) + INTERCEPT_PENALTY * coefficients.intercepts).max() < 0.01


def test_ridge_weights_equal_scikit_learns():
    from sklearn.linear_model import LogisticRegression

    x, y = regression(2, labels=1)
    ours = solve(x, y, Penalty(0, 2), np.ones((10, 1), np.float32))
    theirs = LogisticRegression(C=0.5, tol=1e-8).fit(x, y[:, 0])
    assert ours.weights[:, 0] == pytest.approx(theirs.coef_[0], abs=0.01)


@given(st.integers(0, 1000), st.sampled_from([1, 0.05]))
def test_no_step_raises_the_objective_even_if_the_curvature_is_too_low(seed, flattening):
    x, y = regression(seed)
    penalty, coefficients = Penalty(0.01, 0.01), Coefficients.zeros(10, 3)

    def loss(scores):
        exact = logistic_loss(scores, y)
        return exact._replace(curvature=exact.curvature * flattening)

    values = []
    for _ in range(6):
        ridge = Penalty(0, INTERCEPT_PENALTY).of(coefficients.intercepts)
        values.append(loss(coefficients.scores(x)).value + penalty.of(coefficients.weights) + ridge)
        coefficients.improve(x, loss, penalty, np.ones((10, 3), np.float32), ONE_CORE)
    assert np.diff(values).max() < 1e-3
    assert values[-1] < values[0]


def test_l1_weights_are_stored_sparse():
    x, y = regression(3)
    coefficients = solve(x, y, Penalty(4, 1), np.ones((10, 3), np.float32))
    assert sparse.issparse(coefficients.save()["weights"])
    assert np.array_equal(Coefficients.load(coefficients.save()).weights, coefficients.weights)

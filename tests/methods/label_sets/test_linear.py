from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit

from mltc_toolkit.core.settings import Settings
from mltc_toolkit.methods.label_sets.linear import INTERCEPT_PENALTY, Linear, Penalty, logistic_loss
from mltc_toolkit.methods.label_sets.scaling import Scaling, relevance

ONE_CORE = Settings(jobs=1)


def regression(seed, labels=3):
    random = np.random.default_rng(seed)
    x = sparse.random_array((120, 10), density=0.4, format="csr", dtype=np.float32, rng=random)
    y = random.random((120, labels)) < expit(x @ random.normal(0, 2, (10, labels)))
    return x, y.astype(np.float32)


def solve(x, y, penalty, freedom, rounds=60):
    linear = Linear.zeros(x.shape[1], y.shape[1])
    for _ in range(rounds):
        linear.improve(x, partial(logistic_loss, y=y), penalty, freedom, ONE_CORE)
    return linear


@pytest.mark.parametrize("penalty", [Penalty(0, 1), Penalty(1, 0.5)])
def test_the_solution_meets_the_elastic_nets_optimality_conditions(penalty):
    x, y = regression(0, labels=40)  # more than one block of lanes
    freedom = np.random.default_rng(1).uniform(0.5, 2, (10, 40)).astype(np.float32)
    linear = solve(x, y, penalty, freedom)

    errors = expit(linear.scores(x)) - y
    scaled = linear.weights / freedom
    gradient = (x.T @ errors) * freedom + penalty.l2 * scaled
    zero = scaled == 0
    assert zero.any() == (penalty.l1 > 0)
    assert np.abs(gradient + penalty.l1 * np.sign(scaled))[~zero].max() < 0.01
    assert (np.abs(gradient[zero]) <= penalty.l1 + 0.01).all()
    assert np.abs(errors.sum(axis=0) + INTERCEPT_PENALTY * linear.intercepts).max() < 0.01


def test_ridge_weights_equal_scikit_learns():
    from sklearn.linear_model import LogisticRegression

    x, y = regression(2, labels=1)
    ours = solve(x, y, Penalty(0, 2), np.ones((10, 1), np.float32))
    theirs = LogisticRegression(C=0.5, tol=1e-8).fit(x, y[:, 0])
    assert ours.weights[:, 0] == pytest.approx(theirs.coef_[0], abs=0.01)


@given(st.integers(0, 1000), st.sampled_from([1, 0.05]))
def test_no_step_raises_the_objective_even_if_the_curvature_is_too_low(seed, flattening):
    x, y = regression(seed)
    penalty, linear = Penalty(0.01, 0.01), Linear.zeros(10, 3)

    def loss(scores):
        exact = logistic_loss(scores, y)
        return exact._replace(curvature=exact.curvature * flattening)

    values = []
    for _ in range(6):
        ridge = Penalty(0, INTERCEPT_PENALTY).of(linear.intercepts)
        values.append(loss(linear.scores(x)).value + penalty.of(linear.weights) + ridge)
        linear.improve(x, loss, penalty, np.ones((10, 3), np.float32), ONE_CORE)
    assert np.diff(values).max() < 1e-3
    assert values[-1] < values[0]


def test_l1_weights_are_stored_sparse():
    x, y = regression(3)
    linear = solve(x, y, Penalty(4, 1), np.ones((10, 3), np.float32))
    assert sparse.issparse(linear.save()["weights"])
    assert np.array_equal(Linear.load(linear.save()).weights, linear.weights)


def test_sparse_rows_get_length_one_and_large_columns_do_not_drown_them():
    x = sparse.csr_array(np.array([[2000, 1, 0], [0, 0, 0], [0, 0, 0.5]], np.float32))
    expected = [[0.5**0.5, 0.5**0.5, 0], [0, 0, 0], [0, 0, 1]]
    assert Scaling.fit(x).apply(x).toarray() == pytest.approx(np.array(expected))


def test_dense_features_are_standardised_and_constant_ones_vanish():
    x = sparse.csr_array(np.array([[1001, 7], [1003, 7]], np.float32))
    expected = np.array([[-1, 0], [1, 0]]) / 2**0.5
    assert Scaling.fit(x).apply(x).toarray() == pytest.approx(expected)


def test_a_telling_feature_is_more_relevant_than_one_that_is_everywhere():
    y = np.repeat([[1], [0]], [10, 30], axis=0).astype(np.float32)
    x = sparse.csr_array(np.hstack([y, np.ones((40, 5), np.float32)]))
    telling, everywhere = relevance(x, y)[:2, 0]
    assert telling > 3 * everywhere > 0

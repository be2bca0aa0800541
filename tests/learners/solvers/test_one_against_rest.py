import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize

from mltc_toolkit.core.settings import Settings
from mltc_toolkit.learners.solvers.one_against_rest import OneAgainstRest


@pytest.fixture(scope="module")
def problem():
    random = np.random.default_rng(0)
    vectors = sparse.random_array((120, 30), density=0.3, rng=random, dtype=np.float32).tocsr()
    truth = vectors @ random.normal(size=(30, 70)) + random.normal(size=(120, 70)) > 1
    return vectors, truth


def test_the_svms_reach_the_optimum_of_their_loss(problem):
    vectors, truth = problem
    machines = OneAgainstRest(vectors, 0.5, 200, Settings())
    weights, intercepts, _ = machines.train(
        sparse.csr_array(truth), np.arange(20), np.arange(20), 5
    )
    for label in 0, 63, 64, 69:  # on both sides of a block's edge
        signs = np.where(truth[:, label], 1, -1)

        def loss(w, signs=signs):
            errors = np.maximum(0, 1 - signs * (vectors @ w[:-1] + 0.2 * w[-1] - 1))
            return w @ w / 2 + 0.5 * errors @ errors

        best = minimize(loss, np.zeros(31)).x
        assert weights[:, [label]].toarray().ravel() == pytest.approx(best[:-1], abs=0.03)
        assert intercepts[label] == pytest.approx(0.2 * best[-1] - 1, abs=0.01)


def test_platt_scaling_gets_margins_that_never_saw_their_labels(problem):
    vectors, truth = problem
    held, changed = np.arange(20), truth.copy()
    changed[held] = ~changed[held]
    machines = OneAgainstRest(vectors, 1.0, 4, Settings())
    first, second = (machines.train(sparse.csr_array(y), held, held, 70) for y in (truth, changed))
    assert (first[2] != second[2]).nnz == 0
    assert (first[0] != second[0]).nnz > 0

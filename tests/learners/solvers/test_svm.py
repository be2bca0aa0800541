import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from mltc_toolkit.core.settings import Settings
from mltc_toolkit.learners.solvers.svm import ONE, Solver, Svms


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("shared", "own_terms"), [(25, 1), (5, 100), (5, 3)])
def test_the_svm_equals_liblinears_on_its_rescaled_terms(seed, shared, own_terms):
    random = np.random.default_rng(seed)
    dense = (random.random((60, 25)) * (random.random((60, 25)) < 0.3)).astype(np.float32)
    positive = dense[:, :3].sum(axis=1) > 0.7
    commonness = (dense > 0).mean(axis=0) + random.random(25) / 100  # so that no merits tie
    signs = sparse.csr_array(np.where(positive, 1, -1)[None].astype(np.float32))
    solver = Solver(
        0.5, passes=200, smallest=1e-9, shared_terms=shared, own_terms=own_terms, seed=0
    )
    svms = Svms(sparse.csr_array((ONE * dense).astype(np.uint16)), commonness, solver)
    ratio = ((dense[positive] > 0).sum(axis=0) + 1.5) / (positive.sum() * commonness + 1.5)
    scales = np.sqrt(0.3 + 0.7 * np.log(ratio).clip(min=0))
    merits = ((dense[positive] > 0).sum(axis=0) * (0.1 + np.log(ratio).clip(min=0)))[shared:]
    scales[shared:] *= (merits > 0) & (np.argsort(np.argsort(-merits)) < own_terms)
    peer = LinearSVC(C=0.5, fit_intercept=False, class_weight={True: 2, False: 1}, tol=1e-8)
    expected = peer.fit(dense * scales, positive).coef_ * scales
    (weights,) = svms.train(signs, Settings())
    np.testing.assert_allclose(weights.toarray(), expected, atol=0.03)

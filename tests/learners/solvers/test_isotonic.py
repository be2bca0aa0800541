import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression

from mltc_toolkit.learners.solvers.isotonic import Isotonic


def test_streamed_chunks_give_scikit_learns_isotonic_map_of_the_bin_centres():
    random = np.random.default_rng(0)
    estimates = random.random((4, 50, 10))
    outcomes = random.random(estimates.shape) < estimates**2
    fitted = Isotonic.fit(zip(estimates, outcomes, strict=True), bins=100)
    centres = (np.floor(estimates.ravel() * 100) + 0.5) / 100
    reference = IsotonicRegression(out_of_bounds="clip").fit(centres, outcomes.ravel())
    grid = np.linspace(0, 1, 333)
    assert Isotonic.load(fitted.save()).apply(grid) == pytest.approx(reference.predict(grid))


def test_the_ends_of_the_range_have_bins():
    fitted = Isotonic.fit([(np.array([0, 1, 1 + 1e-9]), np.array([0, 1, 0]))])
    assert fitted.apply(np.array([[0], [1]])).tolist() == [[0], [0.5]]


def test_without_data_nothing_changes():
    assert Isotonic.fit([]).apply(np.array([0.3])) == pytest.approx([0.3])

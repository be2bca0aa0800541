from itertools import product

import numpy as np
import pytest
from scipy import stats

from mltc_toolkit.runs.postprocess.expected_f1 import best_sizes, set_size_probabilities
from mltc_toolkit.runs.postprocess.gfm import gfm

SETS = np.array(list(product([0, 1], repeat=5)))
SIZES = SETS.sum(axis=1)


def test_the_best_set_can_have_probability_zero():
    # p({}) = 0.1, p({A}) = 0.4, p({B}) = 0.2 and p({B, C}) = 0.3.
    chosen, expected = gfm(np.array([[[0.4, 0], [0.2, 0.3], [0, 0.3]]]), [1, 2], 0.1)
    assert chosen.tolist() == [[True, True, False]]
    assert expected == pytest.approx([0.55])


@pytest.mark.parametrize("concentration", [0.02, 0.2, 2])
def test_no_set_has_a_higher_expected_f1(concentration):
    p = np.random.default_rng(0).dirichlet(np.full(len(SETS), concentration), 200)
    q = np.einsum("dy,yl,ys->dls", p, SETS, SIZES[:, None] == np.arange(1, 6))
    totals = SIZES[:, None] + SIZES
    f1 = np.where(totals > 0, 2 * SETS @ SETS.T / totals.clip(min=1), 1)
    chosen, expected = gfm(q, np.arange(1, 6), p[:, 0])
    assert expected == pytest.approx((p @ f1).max(axis=1))
    assert (p @ f1)[np.arange(len(p)), chosen @ 2 ** np.arange(5)[::-1]] == pytest.approx(expected)


def test_ties_go_to_the_smaller_set_and_the_earlier_label():
    nothing = np.zeros((1, 3, 1))
    assert gfm(nothing, [1])[0].tolist() == [[False, False, False]]
    assert gfm(nothing, [1], empty=-1)[0].tolist() == [[True, False, False]]


@pytest.mark.parametrize("missed", [0, 0.7])
def test_set_sizes_of_independent_labels_agree_with_enumeration(missed):
    p = np.array([0.9, 0.5, 0.2, 1, 0])
    q, empty = set_size_probabilities(np.array([p, p / 2]), missed)
    chances = np.where(SETS, p, 1 - p).prod(axis=1)
    outside = stats.poisson.pmf(np.arange(1, q.shape[2] + 1) - SIZES[:, None], missed)
    assert q[0] == pytest.approx(np.einsum("y,yl,ys->ls", chances, SETS, outside), abs=1e-5)
    assert empty == pytest.approx([0, (1 - p / 2).prod() * np.exp(-missed)])


@pytest.mark.parametrize("allows_empty", [True, False])
@pytest.mark.parametrize("missed", [0, 0.7])
def test_the_shortcut_for_independent_labels_chooses_as_gfm_does(missed, allows_empty):
    random = np.random.default_rng(0)
    p = random.random((300, 12)) ** 3 * random.random((300, 1))
    p = -np.sort(-p)
    p[::3, 8:] = 0  # as in a short ranking
    q, empty = set_size_probabilities(p, missed)
    chosen, _ = gfm(q, np.arange(1, q.shape[2] + 1), empty if allows_empty else -1)
    sizes = best_sizes(p, missed, empty_weight=float(allows_empty))
    assert np.array_equal(np.arange(12) < sizes[:, None], chosen)

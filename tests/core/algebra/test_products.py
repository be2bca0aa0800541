import numpy as np
import pytest
from scipy import sparse

from mltc_toolkit.core.algebra.products import (
    joint_dots,
    largest_in_rows,
    largest_products,
    pair_dots,
    pick,
    summed,
)
from mltc_toolkit.core.algebra.selection import rank_in_group


def matrix(seed, shape, low=1):
    random = np.random.default_rng(seed)
    values = random.integers(low, 4, shape) * (random.random(shape) < 0.4)
    return sparse.csr_array(values.astype(np.float32))


def best(dense, k):
    rows = [[(value, at) for at, value in enumerate(row) if value] for row in dense.tolist()]
    return [sorted(row, reverse=True)[:k] for row in rows]


def listed(found):
    cells = list(zip(found.data.tolist(), found.indices.tolist(), strict=True))
    return [cells[found.indptr[row] : found.indptr[row + 1]] for row in range(found.shape[0])]


@pytest.mark.parametrize("seed", range(8))
def test_kernels_agree_with_dense_arithmetic(seed):
    left, right, signed = (
        matrix(seed, (7, 19)),
        matrix(seed + 50, (11, 19)),
        matrix(seed, (9, 30), -3),
    )
    product = left.toarray() @ right.toarray().T
    rows, others = np.random.default_rng(seed).integers(7, size=(2, 40))
    assert pair_dots(left, right, rows, others).tolist() == product[rows, others].tolist()
    assert pick(left, rows, others).tolist() == left.toarray()[rows, others].tolist()
    assert pick(left, rows, np.full(40, -1)).tolist() == [0] * 40
    for dots, factor in zip(joint_dots([left, 2 * left], right, rows, others), (1, 2), strict=True):
        assert dots.tolist() == (factor * product[rows, others]).tolist()
    assert np.array_equal(
        summed([left, right[:7], left]).toarray(), (2 * left + right[:7]).toarray()
    )
    for k in (0, 1, 4, 50):
        assert listed(largest_in_rows(signed, k)) == best(signed.toarray(), k)
        assert listed(largest_products(left, sparse.csr_array(right.T), k)) == best(product, k)


VALUES = {
    "spread": lambda random, size: random.normal(size=size),
    "tied": lambda random, size: random.integers(1, 4, size),
    "equal": lambda random, size: np.ones(size),
    "outliers": lambda random, size: np.exp(12 * random.normal(size=size)),
    "infinite": lambda random, size: random.choice([-np.inf, 1, 2, np.inf], size),
    "rising": lambda random, size: 1 + np.arange(size),
}


def test_selection_stays_within_its_arrays_when_a_damaged_model_gives_nan():
    values = np.random.default_rng(0).choice(np.float32([np.nan, 1, 9e9, -9e9]), (200, 50))
    found = largest_in_rows(sparse.csr_array(values), 4)
    assert all(len(set(row)) == 4 for row in found.indices.reshape(200, 4).tolist())


@pytest.mark.parametrize("kind", VALUES)
def test_selection_agrees_with_sorting_for_any_spread_of_values(kind):
    values = VALUES[kind](np.random.default_rng(0), 3000).astype(np.float32)
    row = sparse.csr_array(values[None])
    for k in (1, 7, 100, 2999, 3000):
        assert listed(largest_in_rows(row, k)) == best(values[None], k)
        positive = np.abs(values[None])
        found = largest_products(sparse.csr_array([[1]]), sparse.csr_array(positive), k)
        assert listed(found) == best(positive, k)
    ranks = rank_in_group(values, np.array([0, 0, 3000]))
    assert np.argsort(ranks).tolist() == np.argsort(-values, kind="stable").tolist()

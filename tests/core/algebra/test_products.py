import numpy as np
import pytest
from scipy import sparse

from mltc_toolkit.core.algebra.products import largest_in_rows, largest_products, pair_dots, pick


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
    for k in (0, 1, 4, 50):
        assert listed(largest_in_rows(signed, k)) == best(signed.toarray(), k)
        assert listed(largest_products(left, sparse.csr_array(right.T), k)) == best(product, k)

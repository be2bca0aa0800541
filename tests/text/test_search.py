import numpy as np
from scipy import sparse

from mltc_toolkit.text.search import SearchIndex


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


def test_search_is_exact_when_nothing_is_cut_off():
    texts, queries = matrix(1, (30, 20)) / 16, matrix(2, (5, 20))  # weights are at most 1
    found = SearchIndex.build(texts, postings=30).nearest(queries, 6, terms=20)
    assert listed(found) == best(queries.toarray() @ texts.toarray().T, 6)

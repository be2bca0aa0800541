import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.search import SearchIndex


@pytest.mark.parametrize("most", [3, 1000])
def test_search_is_exact_when_nothing_is_cut_off(most):
    random = np.random.default_rng(0)
    counts = sparse.csr_array(
        random.integers(most, size=(30, 21)) * (random.random((30, 21)) < 0.6)
    )
    queries = random.random((5, 21), np.float32)
    texts = TermCounts(counts=counts).compact()
    found = SearchIndex.build(texts, texts.counts, 30).nearest(sparse.csr_array(queries), 6, 21)
    products = queries @ TfidfTransformer(sublinear_tf=True).fit_transform(counts).T
    assert found.indices.reshape(5, 6).tolist() == np.argsort(-products)[:, :6].tolist()
    assert found.data.reshape(5, 6) == pytest.approx(-np.sort(-products)[:, :6], rel=1e-5)

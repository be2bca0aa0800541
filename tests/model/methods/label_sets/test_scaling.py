import numpy as np
import pytest
from scipy import sparse

from mltc_toolkit.model.methods.label_sets.scaling import FeatureScaler, relevance


def test_sparse_rows_get_length_one_and_large_columns_do_not_drown_them():
    x = sparse.csr_array(np.array([[2000, 1, 0], [0, 0, 0], [0, 0, 0.5]], np.float32))
    expected = [[0.5**0.5, 0.5**0.5, 0], [0, 0, 0], [0, 0, 1]]
    assert FeatureScaler.fit(x).apply(x).toarray() == pytest.approx(np.array(expected))


def test_dense_features_are_standardised_and_constant_ones_vanish():
    x = sparse.csr_array(np.array([[1001, 7], [1003, 7]], np.float32))
    expected = np.array([[-1, 0], [1, 0]]) / 2**0.5
    assert FeatureScaler.fit(x).apply(x).toarray() == pytest.approx(expected)


def test_a_telling_feature_is_more_relevant_than_one_that_is_everywhere():
    y = np.repeat([[1], [0]], [10, 30], axis=0).astype(np.float32)
    x = sparse.csr_array(np.hstack([y, np.ones((40, 5), np.float32)]))
    telling, everywhere = relevance(x, y)[:2, 0]
    assert telling > 3 * everywhere > 0

import math

import numpy as np
import pytest
from scipy import sparse

from mltc_toolkit.evidence.scorers.models import BM25, Dirichlet, JelinekMercer
from mltc_toolkit.evidence.scorers.native import NativeIndex, lossy_lengths

# Three labels, one of them without text, and a query with the first term twice.
INDEX = sparse.csr_array(np.array([[3, 1], [0, 0], [0, 6]], np.float32))
QUERY = sparse.csr_array(np.array([[2, 0]], np.float32))


@pytest.mark.parametrize(
    ("scorer", "expected"),
    [
        (BM25(), math.log(2) * 3 / (3 + 1.2 * (0.25 + 0.75 * 4 / 5))),
        (Dirichlet(mu=10), math.log(1 + 3 / (10 * 4 / 11)) + math.log(10 / 14)),
        (JelinekMercer(), math.log(1 + 0.4 * 3 / 4 / (0.6 * 4 / 11))),
    ],
)
def test_worked_scores(scorer, expected):
    scores = NativeIndex(INDEX).scores(QUERY, scorer, False)
    np.testing.assert_allclose(scores, [[2 * expected, 0, 0]], rtol=1e-6)


def test_lengths_are_rounded_as_lucene_stores_them():
    lengths = np.array([0, 23, 24, 39, 40, 41, 100, 1000])
    assert lossy_lengths(lengths).tolist() == [0, 23, 24, 39, 40, 40, 96, 984]

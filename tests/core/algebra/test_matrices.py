import numpy as np
import pytest
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import column_sizes, csr, stacked


@pytest.mark.parametrize("seed", range(20))
def test_stacked_blocks_are_numpys_whatever_their_types_and_widths(seed):
    random, blocks = np.random.default_rng(seed), []
    for kind in random.choice(["bool", "uint8", "uint16", "float32"], 4):
        shape = random.integers(0, 4), random.integers(1, 7)
        blocks.append((random.integers(0, 2, shape) * random.integers(1, 999, shape)).astype(kind))
    expected = np.vstack([np.pad(block, ((0, 0), (0, 6 - block.shape[1]))) for block in blocks])
    found = stacked(map(sparse.csr_array, blocks), 6)
    assert found.dtype == expected.dtype and np.array_equal(found.toarray(), expected)
    assert np.array_equal(column_sizes(found), np.count_nonzero(expected, axis=0))


def test_a_matrix_made_without_scipys_constructor_has_all_that_it_would_set():
    offsets, columns, values = np.array([0, 2, 2, 3]), np.array([4, 1, 0]), np.float32([1, 2, 3])
    ours, scipys = csr(offsets, columns, values, 5), sparse.csr_array((values, columns, offsets))
    assert vars(ours).keys() == vars(scipys).keys() and not ours.has_sorted_indices
    ours.check_format(full_check=True)
    assert np.array_equal(ours.toarray(), scipys.toarray())

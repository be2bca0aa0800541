"""Finds the texts most like a query, in a time that does not grow with their number."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of
from mltc_toolkit.core.algebra.matrices import with_values
from mltc_toolkit.core.algebra.products import largest_in_rows, largest_products, pair_dots

#: The weight 1 in postings. They only shortlist texts, for which a byte is exact enough.
LEVELS = 255


@dataclass(frozen=True, eq=False)
class SearchIndex:
    #: Texts by terms.
    vectors: sparse.csr_array
    #: Terms by texts, each term with only the texts in which it weighs most.
    postings: sparse.csr_array

    @classmethod
    def build(cls, vectors: sparse.csr_array, postings: int) -> Self:
        best = largest_in_rows(sparse.csr_array(vectors.T), postings)
        return cls(vectors, with_values(best, np.rint(LEVELS * best.data).astype(np.uint8)))

    def nearest(self, queries: sparse.csr_array, k: int, terms: int) -> sparse.csr_array:
        """Each query's k best texts, best first, with their exact dot products.

        The query's heaviest terms find 2k texts, and all of its terms choose among those.
        """
        found = largest_products(largest_in_rows(queries, terms), self.postings, 2 * k)
        exact = pair_dots(queries, self.vectors, group_of(found.indptr), found.indices)
        return largest_in_rows(with_values(found, exact), k)

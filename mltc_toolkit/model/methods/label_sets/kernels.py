"""The loops that NumPy cannot vectorise. Import this module only where one is called."""

import numpy as np

from mltc_toolkit.core.compiling import njit


@njit(cache=True, nogil=True)
def chain_normalisers(odds: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """The product over labels l of `1 + factors[s, l] * odds[l, d]`, as sets s by documents d."""
    products = np.ones((len(factors), odds.shape[1]))
    for member in range(len(factors)):
        for label in range(len(odds)):
            factor = factors[member, label]
            for document in range(odds.shape[1]):
                products[member, document] *= 1 + factor * odds[label, document]
    return products


@njit(cache=True, nogil=True)
def count_samples(
    scores: np.ndarray,
    components: np.ndarray,
    links: np.ndarray,
    noise: np.ndarray,
    column_of_size: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Draw one document's sets from a mixture of chains, and return how many were empty.

    Sample i comes from `scores[components[i]]`, and has the labels whose score exceeds
    `noise[i]`. Each of them adds 1 to `counts[label, column_of_size[size]]`.
    """
    labels = len(links)
    members = np.empty(labels, np.int64)
    linked = np.empty(labels, np.float32)
    empty = 0
    for sample in range(len(noise)):
        size, component = 0, components[sample]
        linked[:] = 0
        for label in range(labels):
            if scores[component, label] + linked[label] > noise[sample, label]:
                members[size] = label
                size += 1
                for later in range(labels):
                    linked[later] += links[label, later]
        empty += size == 0
        for member in range(size):
            counts[members[member], column_of_size[size]] += 1
    return empty

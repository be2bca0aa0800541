"""The loops that NumPy cannot vectorise. Import this module only where one is called."""

import numpy as np
from numba import njit

#: Outputs that are solved side by side. A constant width compiles to vector instructions.
LANES = 32


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def descend(
    offsets: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    slope: np.ndarray,
    curvature: np.ndarray,
    weights: np.ndarray,
    freedom: np.ndarray,
    shift: np.ndarray,
    mass: np.ndarray,
    l1: np.float32,
    l2: np.float32,
) -> None:
    """One pass of coordinate descent on LANES quadratic models, over a matrix in CSC form.

    Each weight moves together with its intercept, which centres the feature without making it
    dense. `shift` is how far the intercepts have moved, and `mass` their curvature. `slope`,
    `weights` and `shift` change in place.
    """
    first = np.empty(LANES, np.float32)
    mixed = np.empty(LANES, np.float32)
    second = np.empty(LANES, np.float32)
    change = np.empty(LANES, np.float32)
    for feature in range(len(weights)):
        for lane in range(LANES):
            first[lane] = mixed[lane] = second[lane] = 0
        for entry in range(offsets[feature], offsets[feature + 1]):
            row, value = rows[entry], values[entry]
            for lane in range(LANES):
                first[lane] += value * slope[row, lane]
                mixed[lane] += value * curvature[row, lane]
                second[lane] += value * value * curvature[row, lane]
        moved = False
        for lane in range(LANES):
            old, free = weights[feature, lane], freedom[feature, lane]
            bend = max(second[lane] - mixed[lane] * mixed[lane] / mass[lane], np.float32(0))
            pull = (bend * old - first[lane] - shift[lane] * mixed[lane]) * free
            new = (pull - min(max(pull, -l1), l1)) * free / (bend * free * free + l2)
            weights[feature, lane] = new
            change[lane] = new - old
            shift[lane] -= change[lane] * mixed[lane] / mass[lane]
            moved |= new != old
        if moved:
            for entry in range(offsets[feature], offsets[feature + 1]):
                row, value = rows[entry], values[entry]
                for lane in range(LANES):
                    slope[row, lane] += value * change[lane] * curvature[row, lane]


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

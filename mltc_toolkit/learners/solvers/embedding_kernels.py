"""The compiled steps of training embeddings. A *bag* is a sparse row of weights of table rows."""

import numpy as np

from mltc_toolkit.core.algebra.matrices import Parts
from mltc_toolkit.core.algebra.prefetch import prefetch_row
from mltc_toolkit.core.algebra.products import span
from mltc_toolkit.core.compiling import njit

#: Without prefetching, `adagrad` takes 1.3 times as long.
_PREFETCH_DISTANCE = 4


@njit(cache=True, nogil=True, error_model="numpy")
def dropout(
    bags: Parts, rows: np.ndarray, keep_rate: float, full_weight: float, seed: int
) -> Parts:
    """The bags at `rows`, each with a random part of its entries, scaled to the same expectation.

    An entry stays with the chance `weight / full_weight`, but at most `keep_rate`, so that little
    time goes to entries that matter little. A bag that would be left empty keeps them all.
    """
    offsets, columns, weights = bags
    capacity = 1
    for row in rows:
        capacity += offsets[row + 1] - offsets[row]
    kept_offsets = np.zeros(len(rows) + 1, np.int64)
    kept_columns = np.empty(capacity, np.int32)
    kept_weights = np.empty(capacity, np.float32)
    size = 0
    state = np.uint64(seed)
    for number, row in enumerate(rows):
        for entry in span(offsets, row):
            # Knuth's MMIX generator: Numba's own is slower, and is seeded for a whole thread.
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            random_24_bits = np.int64(state >> np.uint64(40))
            chance = min(keep_rate, weights[entry] / full_weight)
            # Without a branch: the next entry overwrites one that is dropped.
            kept_columns[size] = columns[entry]
            kept_weights[size] = weights[entry] / chance
            size += random_24_bits < chance * 2**24
        if size == kept_offsets[number]:
            for entry in span(offsets, row):
                kept_columns[size] = columns[entry]
                kept_weights[size] = weights[entry]
                size += 1
        kept_offsets[number + 1] = size
    return kept_offsets, kept_columns[:size], kept_weights[:size]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def normalize(vectors: np.ndarray) -> np.ndarray:
    """Scales each row to length 1, and returns the factors: 0 for a row of zeros."""
    factors = np.zeros(len(vectors), np.float32)
    for row in range(len(vectors)):
        squared_norm = np.float32(0)
        for at in range(vectors.shape[1]):
            squared_norm += vectors[row, at] * vectors[row, at]
        factor = np.float32(1 / np.sqrt(squared_norm) if squared_norm > 0 else 0)
        factors[row] = factor
        for at in range(vectors.shape[1]):
            vectors[row, at] *= factor
    return factors


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def softmax_backward(
    terms: np.ndarray, weights: np.ndarray, positives: Parts, vectors: np.ndarray, quantum: float
) -> np.ndarray:
    """The sampled softmax's gradient by the `vectors`: the documents' and then the labels'.

    `terms` is documents by labels, the exponentials of the scores. A false label's is weighted by
    `weights`, and a true one's by its prior alone, since it was not sampled.

    Nearly all false labels have a tiny gradient. Systematic sampling gives a few of them a whole
    `quantum` and the others none, which is the same on average and spares two matrix products.
    """
    offsets, true_labels, priors = positives
    gradients = np.zeros_like(vectors)
    true_terms = np.empty(len(priors), np.float32)
    carried = np.float32(0)
    for document in range(len(terms)):
        for entry in span(offsets, document):
            true_terms[entry] = terms[document, true_labels[entry]] * priors[entry]
            terms[document, true_labels[entry]] = 0
        false_total = np.float32(0)
        for label in range(len(weights)):
            terms[document, label] *= weights[label]
            false_total += terms[document, label]

        # A false label is in each of its document's softmaxes, which share the document's loss.
        share = np.float32(1 / max(1, offsets[document + 1] - offsets[document]))
        false_factor = np.float32(0)
        for entry in span(offsets, document):
            factor = share / (true_terms[entry] + false_total)
            false_factor += factor
            _pull(
                gradients, vectors, document, len(terms) + true_labels[entry], -factor * false_total
            )
        for label in range(len(weights)):
            slope = terms[document, label] * false_factor
            carried += slope
            if carried >= np.float32(quantum):
                slope = max(slope, np.float32(quantum))
                carried -= slope
                _pull(gradients, vectors, document, len(terms) + label, slope)
    return gradients


@njit(cache=True, nogil=True, inline="always")
def _pull(gradients: np.ndarray, vectors: np.ndarray, one: int, other: int, slope: float) -> None:
    """Adds the gradient of `slope` times the product of two vectors."""
    for at in range(vectors.shape[1]):
        gradients[np.uint32(one), at] += slope * vectors[np.uint32(other), at]
    for at in range(vectors.shape[1]):
        gradients[np.uint32(other), at] += slope * vectors[np.uint32(one), at]


@njit(cache=True, nogil=True)
def by_row(bags: Parts, height: int) -> tuple[np.ndarray, Parts]:
    """The table rows that the bags use, and the matrix of those rows by bags."""
    offsets, columns, weights = bags
    places = np.zeros(height, np.int32)
    for row in columns:
        places[np.uint32(row)] += 1
    rows = np.empty(len(columns) + 1, np.int32)
    starts = np.zeros(len(columns) + 2, np.int32)
    used = total = 0
    for row in range(height):
        size, places[row] = places[row], total
        total += size
        rows[used], starts[used + 1] = row, total
        used += size > 0
    users = np.empty(len(columns), np.int32)
    their_weights = np.empty(len(columns), np.float32)
    for bag in range(len(offsets) - 1):
        for entry in span(offsets, bag):
            place = np.uint32(places[np.uint32(columns[entry])])
            places[np.uint32(columns[entry])] += 1
            users[place], their_weights[place] = bag, weights[entry]
    return rows[:used], (starts[: used + 1], users, their_weights)


@njit(cache=True, nogil=True, fastmath=True)
def normalize_backward(vectors: np.ndarray, factors: np.ndarray, gradients: np.ndarray) -> None:
    """Turns gradients by the unit vectors into gradients by the vectors before `normalize`."""
    for row in range(len(vectors)):
        factor = factors[row]
        projection = np.float32(0)
        for at in range(vectors.shape[1]):
            projection += vectors[row, at] * gradients[row, at]
        for at in range(vectors.shape[1]):
            gradients[row, at] = (gradients[row, at] - projection * vectors[row, at]) * factor


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def adagrad(
    rows: np.ndarray,
    uses: Parts,
    bag_gradients: np.ndarray,
    updated: np.ndarray,
    rate: float,
    row_rates: np.ndarray,
    table: np.ndarray,
    squared_gradients: np.ndarray,
) -> None:
    """A step of row-wise Adagrad for `rows[updated]`. The gradient is `uses @ bag_gradients`."""
    offsets, bags, weights = uses
    gradient = np.zeros(table.shape[1], np.float32)
    for number in range(len(updated)):
        prefetch_row(table, rows[updated[min(number + _PREFETCH_DISTANCE, len(updated) - 1)]])
        row = np.uint32(rows[updated[number]])
        for entry in span(offsets, updated[number]):
            bag = np.uint32(bags[entry])
            weight = weights[entry]
            for at in range(len(gradient)):
                gradient[at] += weight * bag_gradients[bag, at]
        squared_norm = np.float32(0)
        for at in range(len(gradient)):
            squared_norm += gradient[at] * gradient[at]
        squared_gradients[row] += squared_norm
        step = np.float32(rate) * row_rates[row] / np.sqrt(squared_gradients[row])
        for at in range(len(gradient)):
            table[row, at] -= step * gradient[at]
            gradient[at] = 0

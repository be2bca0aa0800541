"""The compiled steps of training embeddings. A *bag* is a sparse row of weights of table rows."""

import numpy as np

from mltc_toolkit.core.algebra.matrices import Parts
from mltc_toolkit.core.algebra.prefetch import prefetch_row
from mltc_toolkit.core.algebra.products import span
from mltc_toolkit.core.compiling import njit

#: How many rows ahead the processor is asked for the table's next ones.
_AHEAD = 4


@njit(cache=True, nogil=True, error_model="numpy")
def dropout(bags: Parts, rows: np.ndarray, most: float, full_weight: float, seed: int) -> Parts:
    """Some bags, each with a random part of its entries, scaled to keep their expected weights.

    An entry stays with the chance `weight / full_weight`, but at most `most`, so that little time
    goes to entries that matter little. A bag that would be left empty keeps them all.
    """
    offsets, columns, weights = bags
    room = 1
    for row in rows:
        room += offsets[row + 1] - offsets[row]
    starts = np.zeros(len(rows) + 1, np.int64)
    kept_columns, kept_weights = np.empty(room, np.int32), np.empty(room, np.float32)
    size, state = 0, np.uint64(seed)
    for number, row in enumerate(rows):
        for entry in span(offsets, row):
            # Knuth's MMIX generator: Numba's own is slower, and is seeded for a whole thread.
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            chance = min(most, weights[entry] / full_weight)
            kept_columns[size], kept_weights[size] = columns[entry], weights[entry] / chance
            size += np.int64(state >> np.uint64(40)) < chance * 2**24
        if size == starts[number]:
            for entry in span(offsets, row):
                kept_columns[size], kept_weights[size] = columns[entry], weights[entry]
                size += 1
        starts[number + 1] = size
    return starts, kept_columns[:size], kept_weights[:size]


@njit(cache=True, nogil=True)
def weighted_sums(bags: Parts, table: np.ndarray) -> np.ndarray:
    """`bags @ table`, for a table of any number type, added up in the order of the entries."""
    offsets, columns, weights = bags
    sums = np.zeros((len(offsets) - 1, table.shape[1]), np.float32)
    for bag in range(len(sums)):
        for entry in range(offsets[bag], offsets[bag + 1]):
            prefetch_row(table, columns[min(entry + _AHEAD, len(columns) - 1)])
            row, weight = np.uint32(columns[entry]), weights[entry]
            for at in range(table.shape[1]):
                sums[bag, at] += weight * np.float32(table[row, at])
    return sums


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def normalize(vectors: np.ndarray) -> np.ndarray:
    """Scales each row to length 1, and returns the factors: 0 for a row of zeros."""
    factors = np.zeros(len(vectors), np.float32)
    for row in range(len(vectors)):
        squares = np.float32(0)
        for at in range(vectors.shape[1]):
            squares += vectors[row, at] * vectors[row, at]
        factor = factors[row] = np.float32(1 / np.sqrt(squares) if squares > 0 else 0)
        for at in range(vectors.shape[1]):
            vectors[row, at] *= factor
    return factors


@njit(cache=True, nogil=True, fastmath=True)
def back_through_normalize(vectors: np.ndarray, factors: np.ndarray, slopes: np.ndarray) -> None:
    """Turns gradients by the unit vectors into gradients by the vectors before `normalize`."""
    for row in range(len(vectors)):
        along, factor = np.float32(0), factors[row]
        for at in range(vectors.shape[1]):
            along += vectors[row, at] * slopes[row, at]
        for at in range(vectors.shape[1]):
            slopes[row, at] = (slopes[row, at] - along * vectors[row, at]) * factor


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def adagrad(
    uses: Parts,
    slopes: np.ndarray,
    rows: np.ndarray,
    rate: float,
    table: np.ndarray,
    squared_gradients: np.ndarray,
) -> None:
    """A step for these rows of the table, whose gradient is `uses @ slopes`. One rate a row."""
    offsets, bags, weights = uses
    gradient = np.zeros(table.shape[1], np.float32)
    for number in range(len(rows)):
        prefetch_row(table, rows[min(number + _AHEAD, len(rows) - 1)])
        row = np.uint32(rows[number])
        for entry in span(offsets, row):
            bag, weight = np.uint32(bags[entry]), weights[entry]
            for at in range(len(gradient)):
                gradient[at] += weight * slopes[bag, at]
        squares = np.float32(0)
        for at in range(len(gradient)):
            squares += gradient[at] * gradient[at]
        squared_gradients[row] += squares
        step = np.float32(rate) / np.sqrt(squared_gradients[row])
        for at in range(len(gradient)):
            table[row, at] -= step * gradient[at]
            gradient[at] = 0

"""Unit vectors as whole numbers.

Their products and partial sums stay below 2**24, where float32 is exact. A cosine is then the
same in whatever order BLAS adds it up, and so in any batch and on any number of threads.
"""

from collections.abc import Iterator

import numpy as np

#: A text whose vector a model stores, to know its encoder again.
PROBE = "The quick brown fox jumps over the lazy dog."
_LENGTH = 2048
#: Cosines to hold at once while searching.
_CELLS = 4_000_000
#: Vectors to hold in double precision at once.
_ROWS = 4096


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each row at the common length, rounded. A row of zeros stays one."""
    vectors = np.asarray(vectors, np.float64)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.rint(vectors * _LENGTH / lengths.clip(min=1e-12)).astype(np.float32)


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of each row with the row at the same place."""
    return np.einsum("ij,ij->i", first, second) / _LENGTH**2


def cosine_matrix(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of each row of the first with each row of the second."""
    return first.astype(np.float32, copy=False) @ second.T / _LENGTH**2


def is_same_direction(first: np.ndarray, second: np.ndarray) -> bool:
    """Allowing for other hardware's rounding, which is coarse in a quantized encoder."""
    return first.shape == second.shape and cosines(unit(first[None]), unit(second[None]))[0] > 0.97


def highest(scores: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's highest scores, best first."""
    count = min(count, scores.shape[1])
    columns = np.empty((len(scores), count), np.int64)
    for number, row in enumerate(scores if count else ()):
        # All that tie for the last place are sorted too, so that the earliest wins.
        best = np.flatnonzero(row >= np.partition(row, -count)[-count])
        columns[number] = best[np.argsort(-row[best], kind="stable")[:count]]
    return columns


def nearest(queries: np.ndarray, among: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the positions and cosines of its nearest rows, best first."""
    places = []
    values = []
    step = max(1, _CELLS // max(1, len(among)))
    for start in range(0, len(queries), step):
        block = cosine_matrix(queries[start : start + step], among)
        places.append(highest(block, count))
        values.append(np.take_along_axis(block, places[-1], axis=1))
    return np.concatenate(places), np.concatenate(values)


def highest_cosines(queries: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Each query's cosine with its nearest row, or 0 if there is none."""
    return nearest(queries, among, 1)[1][:, 0] if len(among) else np.zeros(len(queries))


def whitening(vectors: np.ndarray) -> np.ndarray:
    """A matrix that damps the directions in which these vectors vary most.

    In one collection those are its boilerplate, and not its subjects.
    """
    if not len(vectors):
        return np.eye(vectors.shape[1])
    squares = sum(block.T @ block for block in _centred(vectors, centre(vectors)))
    variances, axes = np.linalg.eigh(squares)
    # Adding the mean keeps noise from being blown up where there is almost no variance.
    scales = (variances + max(variances.mean(), 1)) ** -0.5
    return np.rint((axes * scales / scales.max()) @ axes.T * 2**16)


def centre(vectors: np.ndarray) -> np.ndarray:
    return np.rint(vectors.sum(axis=0, dtype=np.float64) / max(1, len(vectors)))


def whitened(vectors: np.ndarray, origin: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    blocks = [unit(block @ matrix) for block in _centred(vectors, origin)]
    return np.concatenate(blocks) if blocks else unit(vectors)


def _centred(vectors: np.ndarray, origin: np.ndarray) -> Iterator[np.ndarray]:
    return (vectors[start : start + _ROWS] - origin for start in range(0, len(vectors), _ROWS))

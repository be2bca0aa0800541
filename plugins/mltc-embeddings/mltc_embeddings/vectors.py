"""Unit vectors as whole numbers.

Their products and partial sums stay below 2**24, where float32 is exact. A cosine is then the
same in whatever order BLAS adds it up, and so in any batch and on any number of threads.
"""

from collections.abc import Iterator

import numpy as np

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


def nearest(queries: np.ndarray, among: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the positions and cosines of its nearest rows, best first."""
    count = min(count, len(among))
    places, values = [], []
    step = max(1, _CELLS // len(among))
    for start in range(0, len(queries), step):
        for row in queries[start : start + step] @ among.T:
            # All that tie for the last place are sorted too, so that the earliest wins.
            best = np.flatnonzero(row >= np.partition(row, -count)[-count])
            places.append(best[np.argsort(-row[best], kind="stable")[:count]])
            values.append(row[places[-1]])
    return np.array(places), np.array(values) / _LENGTH**2


def whitening(vectors: np.ndarray) -> np.ndarray:
    """A matrix that damps the directions in which these vectors vary most.

    In one collection those are its boilerplate, and not its subjects.
    """
    squares = sum(block.T @ block for block in _centred(vectors, centre(vectors)))
    variances, axes = np.linalg.eigh(squares)
    # Adding the mean keeps noise from being blown up where there is almost no variance.
    scales = (variances + max(variances.mean(), 1)) ** -0.5
    return np.rint((axes * scales / scales.max()) @ axes.T * 2**16)


def centre(vectors: np.ndarray) -> np.ndarray:
    return np.rint(vectors.mean(axis=0, dtype=np.float64))


def whitened(vectors: np.ndarray, origin: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.concatenate([unit(block @ matrix) for block in _centred(vectors, origin)])


def _centred(vectors: np.ndarray, origin: np.ndarray) -> Iterator[np.ndarray]:
    return (vectors[start : start + _ROWS] - origin for start in range(0, len(vectors), _ROWS))

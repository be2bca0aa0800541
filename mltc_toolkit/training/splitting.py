"""The one way to hold documents out: at random or by date, with copies kept together.

A copy of a held-out text among the training documents would give its labels away.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import raw_parts
from mltc_toolkit.core.algebra.products import span
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.tokenizer import Tokenizer
from mltc_toolkit.training.shards import records_of
from mltc_toolkit.training.texts import TEXT, Texts

#: The share of the documents that describe the labels in Azarbonyad et al. (2019).
PROFILES_SHARE = 0.7
#: Texts are near-copies if their sets of terms, weighted by IDF, have this Jaccard similarity.
_SIMILARITY = 0.9
#: MinHash finds the pairs to compare. These miss one in 600 that is only just similar enough.
_BANDS, _HASHES_IN_BAND = 6, 4

#: The offsets and the columns of a sparse matrix.
_Pattern = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Fold:
    #: The rows that nothing may learn from, in their order.
    hidden: np.ndarray
    #: One of them for each group of copies, in random order: those to score.
    distinct: np.ndarray


@dataclass(frozen=True, eq=False)
class Splitter:
    #: For each row, the first row that it is a copy or near-copy of; itself, if there is none.
    originals: np.ndarray
    #: The rows that cannot be scored, since they were judged only in part.
    unfinished: np.ndarray | None = None

    @classmethod
    def of_counts(cls, field: TermCounts) -> Self:
        return cls(_originals(raw_parts(field.counts)[:2], field.idf))

    @classmethod
    def of_documents(cls, corpus: Corpus, settings: Settings) -> Self:
        """Documents of ready-made features are copies only if they are equal."""
        if len(corpus) and corpus[0].features is not None:
            first: dict[frozenset[tuple[str, float]], int] = {}
            keys = (frozenset((document.features or {}).items()) for document in corpus)
            return cls(np.array([first.setdefault(key, row) for row, key in enumerate(keys)]))
        return cls.of_counts(Texts(corpus, Tokenizer(settings)).field(TEXT))

    @property
    def distinct(self) -> np.ndarray:
        """The rows that can be scored, and are no copy of an earlier one."""
        rows = np.flatnonzero(self.originals == np.arange(len(self.originals)))
        return rows if self.unfinished is None else rows[~self.unfinished[rows]]

    def note_copies(self) -> None:
        if copies := np.count_nonzero(self.originals != np.arange(len(self.originals))):
            log.info(
                f"{copies:,} documents are copies or near-copies of others. Each is held out "
                "together with its original."
            )

    def folds(self, count: int, seed: int, wanted: int | None = None) -> list[Fold]:
        """Random folds of at most one text in `count`: all, or enough for about `wanted` texts."""
        order = np.random.default_rng(seed).permutation(self.distinct)
        if len(order) < count:
            raise MltcError(f"It takes {count} different texts; there are {len(order)}.")
        return [
            Fold(np.flatnonzero(np.isin(self.originals, order[part])), order[part])
            for part in fold_positions(len(order), count, wanted or len(order))
        ]

    def cut(self, order: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
        """Rows in some order, such as by date: the first share of the texts, and the rest.

        A text takes the place of its first copy.
        """
        places = self.places(order)
        texts = places.max(initial=-1) + 1
        if texts < 2:
            raise MltcError(f"It takes at least 2 different texts to make a split, not {texts}.")
        is_first = places < np.clip(int(texts * share + 1e-9), 1, texts - 1)
        return order[is_first], order[~is_first]

    def places(self, order: np.ndarray) -> np.ndarray:
        """Numbers the texts of some rows from 0, as they first appear. Copies share a number."""
        _, first, text = np.unique(self.originals[order], return_index=True, return_inverse=True)
        return np.argsort(np.argsort(first))[text]


def by_date(corpus: Corpus) -> np.ndarray:
    """The rows, oldest first. Undated documents come first, and ties keep their order."""
    return np.argsort([record.date for record in records_of(corpus)], kind="stable")


def fold_positions(size: int, count: int, wanted: int) -> list[np.ndarray]:
    """Up to `count` disjoint runs of the positions below `size`, with about `wanted` in all."""
    runs = min(count, size, max(1, round(wanted * count / size)))
    return np.array_split(np.arange(min(wanted, math.ceil(size * runs / count), size)), runs)


def _originals(matrix: _Pattern, weights: np.ndarray) -> np.ndarray:
    from scipy.sparse.csgraph import connected_components

    rows = len(matrix[0]) - 1
    firsts, seconds = [], []
    for keys in _band_keys(matrix).T:
        order = np.argsort(keys, kind="stable")
        collides = keys[order[1:]] == keys[order[:-1]]
        firsts.append(order[:-1][collides])
        seconds.append(order[1:][collides])
    first, second = np.divmod(
        np.unique(np.concatenate(firsts) * rows + np.concatenate(seconds)), rows
    )
    similar = _jaccard(matrix, weights, first, second) >= _SIMILARITY
    links = sparse.coo_array(
        (np.ones(similar.sum()), (first[similar], second[similar])), (rows, rows)
    )
    groups = connected_components(links, directed=False)[1]
    return np.unique(groups, return_index=True)[1][groups]


@njit(cache=True, nogil=True)
def _band_keys(matrix: _Pattern) -> np.ndarray:
    offsets, columns = matrix
    keys = np.zeros((len(offsets) - 1, _BANDS), np.uint64)
    factors = (np.arange(1, 2 * _BANDS * _HASHES_IN_BAND, 2) ** 3 * 0x9E3779B1).astype(np.uint32)
    least = np.empty(len(factors), np.uint32)
    for row in range(len(keys)):
        least[:] = 0xFFFFFFFF
        for entry in span(offsets, row):
            mixed = np.uint64(columns[entry] + 1) * np.uint64(0x9E3779B97F4A7C15)
            term = np.uint32((mixed ^ (mixed >> np.uint64(29))) * mixed >> np.uint64(32))
            for at in range(len(factors)):
                least[at] = min(least[at], np.uint32(term * factors[at]))
        for at in range(len(factors)):
            band = at // _HASHES_IN_BAND
            keys[row, band] = keys[row, band] * np.uint64(0x9E3779B97F4A7C15) + least[at]
    return keys


@njit(cache=True, nogil=True)
def _jaccard(
    matrix: _Pattern, weights: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """Each pair's weighted similarity. Two texts without terms are alike."""
    offsets, columns = matrix
    similarities, last_pair = np.empty(len(first)), np.full(len(weights), -1)
    for pair in range(len(first)):
        common = either = 1e-9
        for entry in span(offsets, first[pair]):
            last_pair[columns[entry]] = pair
            either += weights[columns[entry]]
        for entry in span(offsets, second[pair]):
            if last_pair[columns[entry]] == pair:
                common += weights[columns[entry]]
            else:
                either += weights[columns[entry]]
        similarities[pair] = common / either
    return similarities

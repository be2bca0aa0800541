"""The labels' side of the subword embeddings: from names to bags, and from bags to a search."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.directions import InvertedFile, cosines, directions, mean_directions
from mltc_toolkit.core.algebra.matrices import csr, stacked
from mltc_toolkit.core.component import State
from mltc_toolkit.evidence.names.index import name_forms
from mltc_toolkit.learners.solvers.dual_encoder import SCALE, DualEncoder, log_prior
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.ngrams import character_ngrams
from mltc_toolkit.text.subwords import Subwords, subword_tokens, unit_rows
from mltc_toolkit.training.set import TrainingSet

#: A search visits the most used labels, and then those of the nearest clusters.
_MOST_USED, _USED_VISITS, _UNUSED_VISITS = 1000, 3000, 1500
_AT_ONCE = 16_384


@dataclass(frozen=True, eq=False)
class NameBags:
    #: A bag for each label with all its names, followed by one for each single name.
    bags: sparse.csr_array
    #: Label i has the single names from `offsets[i]` to `offsets[i + 1]`.
    offsets: np.ndarray


@dataclass(frozen=True, eq=False)
class NameCounts:
    """The subwords of each name, before there is a vocabulary."""

    counts: TermCounts
    offsets: np.ndarray

    @classmethod
    def of(cls, training: TrainingSet) -> Self:
        tokenizer = training.tokenizer
        forms = name_forms(training)
        blocks = (slice(at, at + _AT_ONCE) for at in range(0, len(forms.names), _AT_ONCE))
        tokens = (
            subword_tokens(
                tokenizer(forms.names[block], forms.languages[block]),
                character_ngrams(forms.names[block]),
            )
            for block in blocks
        )
        return cls(TermCounts().extended(tokens), forms.offsets)

    def bags(self, subwords: Subwords) -> NameBags:
        singles = subwords.bags_of(self.counts)
        count = singles.shape[0]
        by_label = csr(self.offsets, np.arange(count), np.ones(count, np.float32), count)
        bags = stacked([unit_rows(by_label @ singles), singles], len(subwords))
        return NameBags(bags, self.offsets)


class LabelVectors:
    """The labels' directions. A label's *score* is its cosine plus a bias for its popularity.

    Row i of `vectors` is label i by its names alone. Further rows hold the labels with documents,
    in their order, with their own vectors added.
    """

    #: How many of a document's best labels its candidates are compared with.
    DEPTH: ClassVar[int] = 64

    def __init__(
        self, vectors: np.ndarray, used: InvertedFile, unused: InvertedFile, popularity: np.ndarray
    ) -> None:
        self.vectors = vectors
        self._used = used
        self._unused = unused
        self._labels = np.concatenate((np.arange(len(popularity)), np.flatnonzero(popularity)))
        #: Each row's bias.
        self.biases = log_prior(popularity[self._labels]) / SCALE
        #: Each label's row.
        self.rows = _rows(popularity)

    @classmethod
    def of(cls, encoder: DualEncoder, names: NameBags, training: TrainingSet, seed: int) -> Self:
        popularity = training.popularity
        owners = encoder.owners
        count = len(training.thesaurus)
        vectors = np.empty((count + len(owners), encoder.table.shape[1]), np.int8)
        for first in range(0, count, _AT_ONCE):
            last = min(count, first + _AT_ONCE)
            by_names = encoder.embed(names.bags[first:last])
            vectors[first:last] = directions(by_names)
            used = slice(*np.searchsorted(owners, (first, last)))
            learned = by_names[owners[used] - first] + encoder.own_vectors(used)
            vectors[count:][used] = directions(learned)
        most_used_first = count + np.argsort(-popularity[owners], kind="stable")
        can_be_found = ~training.thesaurus.deprecated & vectors[:count].any(axis=1)
        unused = np.flatnonzero((popularity == 0) & can_be_found)
        return cls(
            vectors,
            InvertedFile.build(vectors, most_used_first, _MOST_USED, seed),
            InvertedFile.build(vectors, unused, 0, seed),
            popularity,
        )

    def cosines(self, queries: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return cosines(queries, self.vectors, rows, self.rows[labels])

    def cosines_with_names(self, labels: np.ndarray) -> np.ndarray:
        """It is low for a label that is used for other things than its names say."""
        return self.cosines(self.vectors, labels, labels)

    def centroids(self, weights: sparse.csr_array) -> np.ndarray:
        """For each row of weights of the labels, the direction of their weighted sum."""
        by_row = csr(weights.indptr, self.rows[weights.indices], weights.data, len(self.vectors))
        return mean_directions(by_row, self.vectors)

    def best_used(self, queries: np.ndarray, depth: int) -> sparse.csr_array:
        """Queries by labels: the highest scores of labels with documents, best first."""
        return self._search(self._used, queries, depth, _USED_VISITS)

    def best_unused(self, queries: np.ndarray, depth: int) -> sparse.csr_array:
        return self._search(self._unused, queries, depth, _UNUSED_VISITS)

    def save(self) -> State:
        return {"vectors": self.vectors, "used": self._used.save(), "unused": self._unused.save()}

    @classmethod
    def load(cls, state: State, training: TrainingSet) -> Self:
        used, unused = InvertedFile.load(state["used"]), InvertedFile.load(state["unused"])
        return cls(state["vectors"], used, unused, training.popularity)

    def _search(
        self, index: InvertedFile, queries: np.ndarray, depth: int, visits: int
    ) -> sparse.csr_array:
        found = index.search(queries, self.vectors, self.biases, depth, visits)
        return csr(found.indptr, self._labels[found.indices], found.data, len(self.rows))


def _rows(popularity: np.ndarray) -> np.ndarray:
    rows = np.arange(len(popularity))
    rows[popularity > 0] = len(rows) + np.arange(np.count_nonzero(popularity))
    return rows

"""A dual encoder: documents and labels as sums of the same subword vectors.

A label with documents adds a vector of its own. Its score is `SCALE` × cosine + `log_prior`,
and training minimises a sampled softmax over the labels.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from mltc_toolkit.core.algebra.groups import group_of, members_of, offsets_of
from mltc_toolkit.core.algebra.matrices import Parts, csr, parts
from mltc_toolkit.core.component import State
from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.learners.solvers import embedding_kernels as kernels

SCALE = 18.0
#: The weight of a label's own vector, beside 1 for its names.
_OWN_WEIGHT = 0.35
_INITIAL_LENGTH, _INITIAL_SQUARED_GRADIENT = 0.3, 1e-3
#: The chances of staying in a step: for a document's subword, a name's, and a label's own vector.
_KEEP_SUBWORD, _KEEP_NAME_SUBWORD, _KEEP_OWN = 0.8, 0.95, 0.7
#: A document's subwords that weigh less than this stay less often.
_FULL_WEIGHT = 0.1
#: How often a label goes by just one of its names, so that each name works alone too.
_SINGLE_NAME = 0.5
#: Documents in a batch: fewer in a small corpus, so that an epoch has enough steps.
_BATCH_SIZES, _BATCHES_IN_EPOCH = (64, 512), 16
#: Labels that are drawn for each document of a batch, to join the batch's own as negatives.
_NEGATIVES = 1
#: Batches whose gradients are taken side by side: two for each so many documents, or part of them.
_DOCUMENTS_FOR_TWO_BATCHES, _MOST_BATCHES = 100_000, 32


#: Finding the loaded libraries takes longer than training on a few documents.
_libraries = cache(ThreadpoolController)


def log_prior(popularity: np.ndarray) -> np.ndarray:
    """What a label's number of documents adds to its score."""
    return (0.5 * np.log(popularity + 0.15)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Assignments:
    """What there is to learn from. The columns of `documents` and `names` are subwords."""

    #: Bags of length 1, with their weights in 255ths, as bytes.
    documents: sparse.csr_array
    #: Documents by labels.
    assigned: sparse.csr_array
    rejected: sparse.csr_array
    #: A bag for each label with all its names, followed by one for each single name.
    names: sparse.csr_array
    #: Label i has the single names from `name_offsets[i]` to `name_offsets[i + 1]`.
    name_offsets: np.ndarray
    popularity: np.ndarray

    @cached_property
    def priors(self) -> np.ndarray:
        return np.exp(log_prior(self.popularity))

    @cached_property
    def cumulative_priors(self) -> np.ndarray:
        return np.cumsum(self.priors, dtype=np.float64)

    @cached_property
    def assignments(self) -> int:
        return int(self.popularity.sum())


@dataclass(frozen=True, eq=False)
class DualEncoder:
    """The table has a row for each subword, and then one for each of the labels `owners`."""

    #: In bytes: row i stands for `scales[i] * table[i]`.
    table: np.ndarray
    scales: np.ndarray
    #: Adagrad's sums, with which training can go on later.
    squared_gradients: np.ndarray
    owners: np.ndarray

    @classmethod
    def random(cls, subwords: int, dimensions: int, seed: int) -> Self:
        """Even now, texts that share subwords have similar vectors."""
        table = np.random.default_rng(seed).integers(-127, 128, (subwords, dimensions), np.int8)
        scale = _INITIAL_LENGTH / (127 * math.sqrt(dimensions / 3))
        scales = np.full(subwords, scale, np.float32)
        return cls(table, scales, np.full_like(scales, _INITIAL_SQUARED_GRADIENT), np.empty(0, int))

    @property
    def subwords(self) -> int:
        return len(self.table) - len(self.owners)

    def embed(self, bags: sparse.csr_array) -> np.ndarray:
        """Each bag's vector, which no other bag has a bearing on."""
        offsets, rows, weights = parts(bags)
        scaled = offsets.astype(np.int64), rows, weights * self.scales[rows]
        return kernels.weighted_sums(scaled, self.table)

    def own_vectors(self, owners: slice) -> np.ndarray:
        """What each of some `owners` adds to the vector of its names."""
        table, scales = self.table[self.subwords :], self.scales[self.subwords :]
        return table[owners] * (_OWN_WEIGHT * scales[owners, None])

    def with_owners(self, labels: np.ndarray) -> Self:
        """Just these labels, in rising order, have their own vectors. New ones start at zero."""
        is_kept = np.pad(np.isin(self.owners, labels), (self.subwords, 0), constant_values=True)
        was_there = np.pad(np.isin(labels, self.owners), (self.subwords, 0), constant_values=True)

        def moved(rows: np.ndarray, initial: float) -> np.ndarray:
            new = np.full((len(was_there), *rows.shape[1:]), initial, rows.dtype)
            new[was_there] = rows[is_kept]
            return new

        squared_gradients = moved(self.squared_gradients, _INITIAL_SQUARED_GRADIENT)
        return type(self)(moved(self.table, 0), moved(self.scales, 0), squared_gradients, labels)

    def trained(
        self,
        examples: Assignments,
        order: np.ndarray,
        settings: Settings,
        rate: float = 1.0,
        subwords_move: bool = True,
    ) -> Self:
        """The encoder after it has seen the documents at `order`, whatever the number of cores.

        The rate falls to zero over the second half.
        """
        table, squared_gradients = self.table * self.scales[:, None], self.squared_gradients.copy()
        own_rows = np.full(len(examples.popularity), -1)
        own_rows[self.owners] = np.arange(self.subwords, len(table))
        first_moving = 0 if subwords_move else self.subwords
        size, side_by_side = _batching(examples.documents.shape[0])
        cores = min(settings.cores, side_by_side)
        threads = replace(settings, jobs=cores)

        def gradient(start: int) -> Gradient:
            random = np.random.default_rng((settings.seed, start))
            return gradient_of(draw_batch(examples, order[start:][:size], own_rows, random), table)

        def descend(gradients: list[Gradient], rate: float, part: int) -> None:
            for uses, slopes, rows in gradients:
                own = rows[(rows >= first_moving) & (rows // 64 % cores == part)]
                kernels.adagrad(uses, slopes, own, rate, table, squared_gradients)

        # BLAS's own threads would fight with these, and could change the order of its sums.
        with (
            _libraries().limit(limits=1, user_api="blas"),
            progress("Training embeddings", len(order)) as advance,
        ):
            for first in range(0, len(order), size * side_by_side):
                last = min(len(order), first + size * side_by_side)
                gradients = list(map_threads(gradient, range(first, last, size), threads))
                step = partial(descend, gradients, rate * min(1, 2 - 2 * first / len(order)))
                list(map_threads(step, range(cores), threads))
                advance(last - first)
        scales = np.maximum(table.max(axis=1), -table.min(axis=1)) / 127
        table /= scales.clip(min=1e-30)[:, None]
        rounded = np.rint(table, out=table).astype(np.int8)
        return type(self)(rounded, scales, squared_gradients, self.owners)

    def save(self) -> State:
        return {
            "table": self.table,
            "scales": self.scales,
            "squared_gradients": self.squared_gradients,
            "owners": self.owners,
        }

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(state["table"], state["scales"], state["squared_gradients"], state["owners"])


class TrainingBatch(NamedTuple):
    #: The documents' bags, followed by the labels'.
    bags: Parts
    #: Documents by the batch's labels: the prior of each true one.
    positives: sparse.csr_array
    #: Each label's prior over its chance of being in the batch: it stands in for those left out.
    negative_weights: np.ndarray


class Gradient(NamedTuple):
    """By the table, and divided by `SCALE`, it is `uses @ slopes`."""

    #: Table rows by bags.
    uses: Parts
    slopes: np.ndarray
    #: The rows that some bag uses.
    rows: np.ndarray


def draw_batch(
    examples: Assignments, rows: np.ndarray, own_rows: np.ndarray, random: np.random.Generator
) -> TrainingBatch:
    """The documents, with their labels, those rejected for them, and some drawn by their priors."""
    entries, offsets = members_of(examples.assigned.indptr, rows)
    true = examples.assigned.indices[entries]
    rejected = examples.rejected.indices[members_of(examples.rejected.indptr, rows)[0]]
    draws, total = _NEGATIVES * max(len(rows), _BATCH_SIZES[0]), examples.cumulative_priors[-1]
    drawn = np.searchsorted(examples.cumulative_priors, total * random.random(draws))
    labels, columns = np.unique(np.concatenate((true, rejected, drawn)), return_inverse=True)

    priors = examples.priors[labels]
    expected = examples.popularity[labels] * len(true) / examples.assignments
    expected += draws * priors / total
    expected[np.isin(labels, rejected)] += 1
    documents = examples.documents.indptr, examples.documents.indices, examples.documents.data
    starts, subwords, weights = kernels.dropout(
        documents, rows, _KEEP_SUBWORD, 255 * _FULL_WEIGHT, random.integers(2**62)
    )
    label_starts, label_rows, label_weights = _label_bags(examples, labels, own_rows, random)
    bags = (
        np.concatenate((starts[:-1], starts[-1] + label_starts)),
        np.concatenate((subwords, label_rows)),
        np.concatenate((weights / 255, label_weights)),
    )
    positives = csr(offsets, columns[: len(true)], examples.priors[true], len(labels))
    return TrainingBatch(bags, positives, (priors / -np.expm1(-expected)).astype(np.float32))


def gradient_of(batch: TrainingBatch, table: np.ndarray) -> Gradient:
    """A document's loss is the mean, over its labels, of -log(the label's share of a softmax).

    Each softmax has one true label and all the false ones, so true labels do not compete.
    """
    vectors = kernels.weighted_sums(batch.bags, table)
    factors = kernels.normalize(vectors)
    positives, weights = batch.positives, batch.negative_weights
    documents, labels = np.split(vectors, [positives.shape[0]])
    rows, columns = group_of(positives.indptr), positives.indices

    cells = (SCALE * documents) @ labels.T
    np.exp(cells, out=cells)
    cells *= weights
    true = cells[rows, columns] * positives.data / weights[columns]
    cells[rows, columns] = 0
    totals = true + cells.sum(axis=1)[rows]
    shares = 1 / np.diff(positives.indptr)[rows]
    # From here on, a cell holds the slope of the loss by its score.
    cells *= np.bincount(rows, shares / totals, len(documents)).astype(np.float32)[:, None]
    cells[rows, columns] = shares * (true / totals - 1)

    slopes = np.empty_like(vectors)
    np.matmul(cells, labels, out=slopes[: len(documents)])
    np.matmul(cells.T, documents, out=slopes[len(documents) :])
    kernels.back_through_normalize(vectors, factors, slopes)
    uses = csr(*batch.bags, len(table)).T.tocsr()
    return Gradient(parts(uses), slopes, np.flatnonzero(np.diff(uses.indptr)))


def _label_bags(
    examples: Assignments, labels: np.ndarray, own_rows: np.ndarray, random: np.random.Generator
) -> Parts:
    first, last = examples.name_offsets[labels], examples.name_offsets[labels + 1]
    single = len(own_rows) + first + (random.random(len(labels)) * (last - first)).astype(int)
    goes_by_one = (random.random(len(labels)) < _SINGLE_NAME) & (last > first)
    names = examples.names.indptr, examples.names.indices, examples.names.data
    starts, rows, weights = kernels.dropout(
        names,
        np.where(goes_by_one, single, labels),
        _KEEP_NAME_SUBWORD,
        1e-9,
        random.integers(2**62),
    )
    # A label whose names have no known subword is nothing without its own vector.
    keeps_own = (random.random(len(labels)) < _KEEP_OWN) | (np.diff(starts) == 0)
    has_own = keeps_own & (own_rows[labels] >= 0)
    ends = starts[1:][has_own]
    return (
        starts + offsets_of(has_own),
        np.insert(rows, ends, own_rows[labels][has_own]),
        np.insert(weights, ends, _OWN_WEIGHT),
    )


def _batching(documents: int) -> tuple[int, int]:
    """The size of a batch, and how many are worked on side by side."""
    smallest, largest = _BATCH_SIZES
    if documents < largest * _BATCHES_IN_EPOCH:
        return min(documents, max(smallest, documents // _BATCHES_IN_EPOCH)), 1
    return largest, min(_MOST_BATCHES, 2 * math.ceil(documents / _DOCUMENTS_FOR_TWO_BATCHES))

"""A dual encoder: documents and labels as sums of the same subword vectors.

A label with documents adds a vector of its own. Its score is `SCALE` × cosine + `log_prior`,
and training minimises a sampled softmax over the labels.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import members_of, offsets_of
from mltc_toolkit.core.algebra.matrices import Parts, csr, parts, raw_parts
from mltc_toolkit.core.algebra.products import weighted_sums
from mltc_toolkit.core.component import State
from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.core.parallel.blas import one_blas_thread
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.learners.solvers import embedding_kernels as kernels

#: The softmax's inverse temperature.
SCALE = 18.0
#: The weight of a label's own vector, beside 1 for its names.
_LABEL_VECTOR_WEIGHT = 0.35
_LEARNING_RATE = 0.6
_INITIAL_LENGTH = 0.3
_INITIAL_SQUARED_GRADIENT = 1e-3

#: Dropout's rates: for a document's subword, a name's subword, and a label's own vector.
_DROP_SUBWORD = 0.1
_DROP_NAME_SUBWORD = 0.05
_DROP_LABEL_VECTOR = 0.3
#: A document's subwords that weigh less than this are kept less often.
_FULL_WEIGHT = 0.1
#: How often a label goes by just one of its names, so that each name works alone too.
_SINGLE_NAME_RATE = 0.5
#: Beyond so many assignments, regularisation costs more than it gains, and fades to this share.
_PLENTY = 500_000
_LEAST_REGULARISATION = 0.25
#: False labels with a smaller gradient are sampled. A document's add up to at most 1.
_QUANTUM = 1 / 64

#: A small corpus gets smaller batches, so that an epoch has enough steps.
_SMALLEST_BATCH = 64
_LARGEST_BATCH = 512
_BATCHES_IN_EPOCH = 16
#: A step has two batches for each so many documents. Their gradients are taken in parallel.
_DOCUMENTS_FOR_TWO_BATCHES = 400_000
_MOST_BATCHES_IN_STEP = 32
#: Threads update the table in alternating stripes of so many rows, and so share no cache line.
_STRIPE = 64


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
    #: Each document's row in `documents`, which is too large to copy for each fold.
    bag_rows: np.ndarray

    @cached_property
    def priors(self) -> np.ndarray:
        return np.exp(log_prior(self.popularity))

    @cached_property
    def cumulative_priors(self) -> np.ndarray:
        return np.cumsum(self.priors, dtype=np.float64)

    @cached_property
    def assignments(self) -> int:
        return int(self.popularity.sum())

    @cached_property
    def regularisation(self) -> float:
        """A factor for the dropout rates. Where it is low, labels' own vectors learn faster."""
        return float(np.clip(_PLENTY / max(1, self.assignments), _LEAST_REGULARISATION, 1))


@dataclass(frozen=True, eq=False)
class DualEncoder:
    """The table has a row for each subword, and then one for each of the labels `owners`."""

    #: Quantized to int8: row i stands for `scales[i] * table[i]`.
    table: np.ndarray
    scales: np.ndarray
    #: Adagrad's sums, with which training can go on later.
    squared_gradients: np.ndarray
    owners: np.ndarray

    @classmethod
    def random(cls, subwords: int, dimensions: int, seed: int) -> Self:
        """A random projection, in which texts that share subwords already have similar vectors."""
        table = np.random.default_rng(seed).integers(-127, 128, (subwords, dimensions), np.int8)
        expected_length = 127 * math.sqrt(dimensions / 3)
        scales = np.full(subwords, _INITIAL_LENGTH / expected_length, np.float32)
        squared_gradients = np.full_like(scales, _INITIAL_SQUARED_GRADIENT)
        return cls(table, scales, squared_gradients, owners=np.empty(0, int))

    @property
    def subwords(self) -> int:
        return len(self.table) - len(self.owners)

    def embed(self, bags: sparse.csr_array) -> np.ndarray:
        """Each bag's vector, which is the same in any batch."""
        offsets, rows, weights = parts(bags)
        scaled_bags = (offsets.astype(np.int64), rows, weights * self.scales[rows])
        return weighted_sums(scaled_bags, self.table)

    def own_vectors(self, owners: slice) -> np.ndarray:
        """What each of some `owners` adds to the vector of its names."""
        vectors = self.table[self.subwords :][owners]
        scales = self.scales[self.subwords :][owners]
        return vectors * (_LABEL_VECTOR_WEIGHT * scales[:, None])

    def with_owners(self, labels: np.ndarray) -> Self:
        """Just these labels, in rising order, have their own vectors. New ones start at zero."""
        all_subwords = np.ones(self.subwords, bool)
        is_source = np.concatenate((all_subwords, np.isin(self.owners, labels)))
        is_target = np.concatenate((all_subwords, np.isin(labels, self.owners)))

        def rearranged(old: np.ndarray, initial: float) -> np.ndarray:
            new = np.full((len(is_target), *old.shape[1:]), initial, old.dtype)
            new[is_target] = old[is_source]
            return new

        return type(self)(
            table=rearranged(self.table, 0),
            scales=rearranged(self.scales, 0),
            squared_gradients=rearranged(self.squared_gradients, _INITIAL_SQUARED_GRADIENT),
            owners=labels,
        )

    def trained(
        self,
        examples: Assignments,
        order: np.ndarray,
        settings: Settings,
        rate: float = 1.0,
        subwords_move: bool = True,
    ) -> Self:
        """The encoder after training on the documents at `order`, the same on any number of cores.

        The learning rate falls to zero over the second half.
        """
        table = self.table * self.scales[:, None]
        squared_gradients = self.squared_gradients.copy()
        label_rows = np.full(len(examples.popularity), -1)
        label_rows[self.owners] = np.arange(self.subwords, len(table))
        rates = np.full(len(table), subwords_move * examples.regularisation**0.25, np.float32)
        rates[self.subwords :] = examples.regularisation**-0.5
        batch_size, batches_in_step = _batching(len(examples.bag_rows))
        step_size = batch_size * batches_in_step
        cores = min(settings.cores, batches_in_step)
        threads = replace(settings, jobs=cores)

        def batch_gradient(start: int) -> Gradient:
            random = np.random.default_rng((settings.seed, start))
            batch = draw_batch(examples, order[start : start + batch_size], label_rows, random)
            return gradient_of(batch, table)

        def update_stripes(gradients: list[Gradient], step_rate: float, thread: int) -> None:
            for gradient in gradients:
                is_in_stripe = gradient.rows // _STRIPE % cores == thread
                updated = np.flatnonzero(is_in_stripe & (rates[gradient.rows] > 0))
                kernels.adagrad(*gradient, updated, step_rate, rates, table, squared_gradients)

        with one_blas_thread(), progress("Training embeddings", len(order)) as advance:
            for start in range(0, len(order), step_size):
                stop = min(len(order), start + step_size)
                batch_starts = range(start, stop, batch_size)
                gradients = list(map_threads(batch_gradient, batch_starts, threads))
                step_rate = _LEARNING_RATE * rate * min(1, 2 - 2 * start / len(order))
                update = partial(update_stripes, gradients, step_rate)
                list(map_threads(update, range(cores), threads))
                advance(stop - start)
        return type(self)(*_quantized(table), squared_gradients, self.owners)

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
    #: Importance weights: each label's prior over its chance of being in the batch.
    negative_weights: np.ndarray


class Gradient(NamedTuple):
    """The loss's gradient by the table is `SCALE * uses @ bag_gradients`."""

    #: The table rows that some bag uses.
    rows: np.ndarray
    #: Those rows by bags.
    uses: Parts
    bag_gradients: np.ndarray


def draw_batch(
    examples: Assignments, rows: np.ndarray, label_rows: np.ndarray, random: np.random.Generator
) -> TrainingBatch:
    """The documents, with their labels, those rejected for them, and some drawn by their priors.

    `label_rows` has the table row of each label's own vector, or -1.
    """
    true_entries, true_offsets = members_of(examples.assigned.indptr, rows)
    true = examples.assigned.indices[true_entries]
    rejected_entries, _ = members_of(examples.rejected.indptr, rows)
    rejected = examples.rejected.indices[rejected_entries]
    draws = max(len(rows), _SMALLEST_BATCH)
    total_prior = examples.cumulative_priors[-1]
    drawn = np.searchsorted(examples.cumulative_priors, total_prior * random.random(draws))
    labels, columns = np.unique(np.concatenate((true, rejected, drawn)), return_inverse=True)
    positives = csr(true_offsets, columns[: len(true)], examples.priors[true], len(labels))

    # How often a label turns up in such a batch is roughly Poisson, with this mean.
    priors = examples.priors[labels]
    expected = examples.popularity[labels] * len(true) / examples.assignments
    expected += draws * priors / total_prior
    expected[np.isin(labels, rejected)] += 1
    chances = -np.expm1(-expected)
    negative_weights = (priors / chances).astype(np.float32)

    document_bags = _document_bags(examples, rows, random)
    label_bags = _label_bags(examples, labels, label_rows, random)
    return TrainingBatch(_concatenated(document_bags, label_bags), positives, negative_weights)


def gradient_of(batch: TrainingBatch, table: np.ndarray, quantum: float = _QUANTUM) -> Gradient:
    """A document's loss is the mean, over its labels, of -log(the label's share of a softmax).

    Each softmax has one true label and all the false ones, so true labels do not compete.
    """
    vectors = weighted_sums(batch.bags, table)
    factors = kernels.normalize(vectors)
    documents, labels = np.split(vectors, [batch.positives.shape[0]])
    scores = (SCALE * documents) @ labels.T
    terms = np.exp(scores, out=scores)
    weights = batch.negative_weights
    bag_gradients = kernels.softmax_backward(
        terms, weights, parts(batch.positives), vectors, quantum
    )
    kernels.normalize_backward(vectors, factors, bag_gradients)
    return Gradient(*kernels.by_row(batch.bags, len(table)), bag_gradients)


def _document_bags(examples: Assignments, rows: np.ndarray, random: np.random.Generator) -> Parts:
    seed = random.integers(2**62)
    keep_rate = 1 - _DROP_SUBWORD * examples.regularisation
    full_weight = 255 * _FULL_WEIGHT * math.sqrt(examples.regularisation)
    offsets, subwords, weights = kernels.dropout(
        raw_parts(examples.documents), examples.bag_rows[rows], keep_rate, full_weight, seed
    )
    return offsets, subwords, weights / 255


def _label_bags(
    examples: Assignments, labels: np.ndarray, label_rows: np.ndarray, random: np.random.Generator
) -> Parts:
    """For each label: all its names or a random one, and mostly its own vector too."""
    first_names = examples.name_offsets[labels]
    name_counts = examples.name_offsets[labels + 1] - first_names
    drawn_names = first_names + (random.random(len(labels)) * name_counts).astype(int)
    single_name_rate = _SINGLE_NAME_RATE * examples.regularisation
    has_single_name = (random.random(len(labels)) < single_name_rate) & (name_counts > 0)
    name_rows = np.where(has_single_name, len(label_rows) + drawn_names, labels)
    seed = random.integers(2**62)
    full_weight = 1e-9  # so that every subword of a name has the same chance
    offsets, subwords, weights = kernels.dropout(
        raw_parts(examples.names), name_rows, 1 - _DROP_NAME_SUBWORD, full_weight, seed
    )

    # A label whose names have no known subword always keeps its own vector.
    drop_rate = _DROP_LABEL_VECTOR * examples.regularisation
    keeps_vector = (random.random(len(labels)) < 1 - drop_rate) | (np.diff(offsets) == 0)
    has_vector = keeps_vector & (label_rows[labels] >= 0)
    bag_ends = offsets[1:][has_vector]
    return (
        offsets + offsets_of(has_vector),
        np.insert(subwords, bag_ends, label_rows[labels][has_vector]),
        np.insert(weights, bag_ends, _LABEL_VECTOR_WEIGHT),
    )


def _concatenated(first: Parts, second: Parts) -> Parts:
    first_offsets, first_columns, first_weights = first
    second_offsets, second_columns, second_weights = second
    return (
        np.concatenate((first_offsets[:-1], first_offsets[-1] + second_offsets)),
        np.concatenate((first_columns, second_columns)),
        np.concatenate((first_weights, second_weights)),
    )


def _quantized(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The table as int8, and each row's scale. It overwrites the table, which is large."""
    scales = np.maximum(table.max(axis=1), -table.min(axis=1)) / 127
    table /= scales.clip(min=1e-30)[:, None]
    return np.rint(table, out=table).astype(np.int8), scales


def _batching(documents: int) -> tuple[int, int]:
    """The size of a batch, and the number of batches in a step."""
    if documents < _LARGEST_BATCH * _BATCHES_IN_EPOCH:
        size = max(_SMALLEST_BATCH, documents // _BATCHES_IN_EPOCH)
        return min(documents, size), 1
    batches = 2 * math.ceil(documents / _DOCUMENTS_FOR_TWO_BATCHES)
    return _LARGEST_BATCH, min(_MOST_BATCHES_IN_STEP, batches)

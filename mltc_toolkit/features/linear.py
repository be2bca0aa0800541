"""A linear classifier for each label, trained against the documents it could be mistaken on."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.groups import group_of, offsets_of, rank_in_group, reduce_groups
from mltc_toolkit.algebra.matrices import csr, grown, stacked, with_values
from mltc_toolkit.algebra.products import largest_in_rows, pair_dots, pick
from mltc_toolkit.core.component import State
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.features.base import Feature
from mltc_toolkit.features.batch import Batch
from mltc_toolkit.features.highlights import heaviest_words
from mltc_toolkit.parallel import map_threads
from mltc_toolkit.solvers.svm import Svms
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.profiles import Profiles

#: The representations that are classified together, and whether each has bigrams.
FIELDS = [("text", False), ("heading", True), ("opening", True)]
#: The constant column that carries each classifier's bias.
_CONSTANT = 0.5
#: In an update, a new negative example with a higher margin than this retrains the label.
_SURPRISE = -0.3
#: What a fully trusted name match adds to the margin of a label without documents.
_NAME = 1.5
_ROWS_AT_ONCE = 2048


def belief(margins: np.ndarray) -> np.ndarray:
    """A rough probability from a margin."""
    return 1 / (1 + np.exp(-4 * margins.clip(-9, 9)))


@dataclass
class Linear(Feature):
    """The margin of the label's own SVM, and how it compares with the other candidates'."""

    name = "linear"
    columns = (
        "margin",
        "rank",
        "behind-best",
        "behind-fifth",
        "text",
        "title",
        "opening",
        "labels",
    )
    reads = ("neighbours-text", "neighbours-title", "names")

    #: The cost of an error.
    c: float = 0.35
    passes: int = 6
    #: For each kind of neighbour, how many of their labels a document is a negative example of.
    hard_negatives: int = 32
    #: How many more a label gets at random, and as many of the documents that mention its name.
    random_negatives: int = 120
    #: Weights below this are not kept.
    prune: float = 0.015

    def __post_init__(self) -> None:
        for option in ("c", "passes", "prune"):
            self.check(option, getattr(self, option) > 0, "above 0")
        for option in ("hard_negatives", "random_negatives"):
            self.check(option, getattr(self, option) >= 0, "at least 0")

    def fit(self, profiles: Profiles) -> None:
        self.confusable = self._confusable(profiles, 0)
        self.weights, self.bias = self._train(profiles, profiles.popularity > 0)
        self.examples = profiles.popularity

    def update(self, profiles: Profiles) -> None:
        """Retrains the labels that gained or lost a document, or that misjudge a new one."""
        labels, first = len(profiles.thesaurus), len(profiles.kept)
        more, fields = (0, labels - len(self.bias)), _fields(profiles)
        self.bias = np.pad(self.bias, more, constant_values=-1)
        self.weights = [
            grown(weights, labels, len(field.vocabulary))
            for weights, field in zip(self.weights, fields, strict=True)
        ]
        new = self._confusable(profiles, first)
        self.confusable = stacked([self.confusable[profiles.kept], new], labels)
        stale = np.pad(self.examples, more) != profiles.popularity
        stale[profiles.assigned[first:].indices] = True
        vectors = [field.weigh(field.counts[first:]) for field in fields]
        margins = self._shares(vectors, group_of(new.indptr), new.indices).sum(axis=1)
        stale[new.indices[margins + self.bias[new.indices] > _SURPRISE]] = True
        if stale.any():
            weights, bias = self._train(profiles, stale & (profiles.popularity > 0))
            rows = np.arange(labels) + labels * stale
            pairs = zip(self.weights, weights, strict=True)
            self.weights = [sparse.vstack(pair, "csr")[rows] for pair in pairs]
            self.bias = np.where(stale, bias, self.bias)
        self.examples = profiles.popularity

    def save(self) -> State:
        return {name: getattr(self, name) for name in ("weights", "bias", "confusable", "examples")}

    def load(self, state: State, profiles: Profiles) -> None:
        vars(self).update(state)

    def score(self, batch: Batch) -> np.ndarray:
        rows, offsets = batch.rows, batch.offsets
        shares = self._shares([batch.vectors(*field) for field in FIELDS], rows, batch.labels)
        margins = shares.sum(axis=1) + self.bias[batch.labels]
        # The label's name stands in for the examples that it lacks.
        margins += _NAME * self.inputs["names"].trust(batch) / (1 + self.examples[batch.labels])
        ranks = rank_in_group(margins, offsets)
        best = reduce_groups(np.maximum, margins, offsets)
        fifth = reduce_groups(np.minimum, np.where(ranks < 5, margins, np.inf), offsets)
        expected = reduce_groups(np.add, belief(margins), offsets)
        return np.column_stack(
            (margins, ranks, best[rows] - margins, fifth[rows] - margins, shares, expected[rows])
        )

    def explain(self, batch: Batch, label: int) -> Explanation:
        """The words that add most to the margin, over all the fields."""
        terms, shares = [], []
        for field, weights in zip(FIELDS, self.weights, strict=True):
            vector = batch.vectors(*field)
            terms.append(batch.profiles.field(*field).vocabulary.terms[vector.indices])
            shares.append(vector.data * pick(weights, np.full(vector.nnz, label), vector.indices))
        distinct, which = np.unique(np.concatenate(terms), return_inverse=True)
        totals = np.bincount(which, np.concatenate(shares))
        return Explanation(words=heaviest_words(batch, "text", distinct, totals, 5))

    def _shares(
        self, vectors: list[sparse.csr_array], rows: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        """Pairs by fields: each field's part of the margin."""
        # A label's weights outnumber a document's terms, so they are unpacked once for each label.
        order = np.argsort(labels, kind="stable")
        shares = np.empty((len(order), len(FIELDS)), np.float32)
        for at, (weights, documents) in enumerate(zip(self.weights, vectors, strict=True)):
            shares[order, at] = pair_dots(weights, documents, labels[order], rows[order])
        return shares

    def _confusable(self, profiles: Profiles, start: int) -> sparse.csr_array:
        """The rows from `start` by labels: those that their neighbours speak for."""

        def find(first: int) -> sparse.csr_array:
            rows = np.arange(first, min(first + _ROWS_AT_ONCE, len(profiles)))
            text, title = (
                self.inputs[neighbours].confusable(profiles, rows, self.hard_negatives)
                for neighbours in self.reads[:2]
            )
            return (text + title).astype(bool)

        blocks = map_threads(find, range(start, len(profiles), _ROWS_AT_ONCE), self.settings)
        width = len(profiles.thesaurus)
        return stacked([sparse.csr_array((0, width), dtype=bool), *blocks], width)

    def _train(
        self, profiles: Profiles, wanted: np.ndarray
    ) -> tuple[list[sparse.csr_array], np.ndarray]:
        """The wanted labels' weights for each field, and their biases; -1 for the others."""
        fields = _fields(profiles)
        if not wanted.any():
            shapes = [(len(wanted), len(field.vocabulary)) for field in fields]
            return [sparse.csr_array(s, dtype=np.float32) for s in shapes], np.full(
                len(wanted), -1.0
            )
        # A term of one document could only memorise it, and one that is far more common than
        # any label only slows the solver.
        most = max(0.3 * len(profiles), 2 * profiles.popularity.max(), 100)
        terms = [np.flatnonzero((f.frequencies > 1) & (f.frequencies <= most)) for f in fields]
        # With the common terms' weights side by side, the solver finds more of them in the cache.
        terms = [
            t[np.argsort(-f.frequencies[t], kind="stable")]
            for f, t in zip(fields, terms, strict=True)
        ]

        def side_by_side(start: int) -> sparse.csr_array:
            rows = slice(start, start + _ROWS_AT_ONCE)
            blocks = [f.weigh(f.counts[rows])[:, t] for f, t in zip(fields, terms, strict=True)]
            constant = np.full((blocks[0].shape[0], 1), _CONSTANT, np.float32)
            return sparse.hstack([*blocks, sparse.csr_array(constant)], "csr")

        starts = range(0, len(profiles), _ROWS_AT_ONCE)
        cuts = offsets_of(list(map(len, terms)))
        vectors = stacked(map_threads(side_by_side, starts, self.settings), cuts[-1] + 1)
        frequencies = [field.frequencies[own] for field, own in zip(fields, terms, strict=True)]
        commonness = np.concatenate([*frequencies, [len(profiles)]]) / len(profiles)
        svms = Svms(vectors, commonness, self.c, self.passes, self.prune)
        weights = svms.train(self._signs(profiles, wanted), self.settings)
        del svms, vectors
        blocks = []
        for field, own, start in zip(fields, terms, cuts, strict=False):
            block = weights[:, start : start + len(own)]
            blocks.append(csr(block.indptr, own[block.indices], block.data, len(field.vocabulary)))
        return blocks, np.where(wanted, _CONSTANT * weights[:, -1:].toarray().ravel(), -1)

    def _signs(self, profiles: Profiles, wanted: np.ndarray) -> sparse.csr_array:
        """Labels by documents: 1 for each positive example, and -1 for each negative one."""
        offsets = offsets_of(wanted * self.random_negatives)
        generator = np.random.default_rng(self.settings.seed)
        drawn = generator.integers(len(profiles), size=offsets[-1])
        negatives = csr(offsets, drawn, np.ones(len(drawn), np.float32), len(profiles))
        for mentions in self.inputs["names"].mentions.values():
            lots = with_values(mentions, 1 + generator.random(mentions.nnz, np.float32))
            negatives += largest_in_rows(sparse.csr_array(lots.T), self.random_negatives)
        negatives = (negatives + sparse.csr_array(self.confusable.T)).astype(bool)
        only = sparse.diags_array(wanted.astype(np.float32))
        return sparse.csr_array(only @ (2 * profiles.by_label - negatives)).sorted_indices()


def _fields(profiles: Profiles) -> list[TermCounts]:
    return [profiles.field(*field) for field in FIELDS]

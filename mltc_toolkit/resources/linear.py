"""A linear classifier for each label, trained against the documents it could be mistaken on."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.groups import group_of, offsets_of
from mltc_toolkit.algebra.matrices import csr, grown, stacked, with_values
from mltc_toolkit.algebra.products import largest_in_rows, largest_products, pair_dots
from mltc_toolkit.core.component import State
from mltc_toolkit.parallel import map_threads
from mltc_toolkit.resources.base import Resource, Uses
from mltc_toolkit.resources.names import NameMatcher
from mltc_toolkit.resources.neighbours import HEADING, TextNeighbours, TitleNeighbours
from mltc_toolkit.solvers.svm import Svms
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.training.index import TEXT, Field
from mltc_toolkit.training.set import Change, TrainingSet

#: The constant column that carries each classifier's bias.
_CONSTANT = 0.5
#: In an update, a new negative example with a higher margin than this retrains the label.
_SURPRISE = -0.3
_ROWS_AT_ONCE = 2048


@dataclass
class LabelSvms(Resource):
    """An SVM for each label that has documents."""

    name = "linear"
    by_text, by_title = Uses(TextNeighbours), Uses(TitleNeighbours)
    matcher = Uses(NameMatcher)

    #: The cost of an error.
    c: float = 0.35
    #: The solver's passes over a label's examples.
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
        self._fields = [TEXT, HEADING, Field("opening", bigrams=True)]

    def fields(self) -> list[Field]:
        return self._fields

    def fit(self, training: TrainingSet) -> None:
        self.confusable = self._confusable(training, 0)
        self.refit(training)

    def refit(self, training: TrainingSet) -> None:
        self.weights, self.bias = self._train(training, training.popularity > 0)
        self.examples = training.popularity

    def update(self, training: TrainingSet, change: Change) -> None:
        """Retrains the labels that gained or lost a document, or that misjudge a new one."""
        labels, first = len(training.thesaurus), len(change.kept)
        more, fields = (0, labels - len(self.bias)), self._counts(training)
        self.bias = np.pad(self.bias, more, constant_values=-1)
        self.weights = [
            grown(weights, labels, len(field.vocabulary))
            for weights, field in zip(self.weights, fields, strict=True)
        ]
        new = self._confusable(training, first)
        self.confusable = stacked([self.confusable[change.kept], new], labels)
        stale = np.pad(self.examples, more) != training.popularity
        stale[training.assigned[first:].indices] = True
        stale[training.rejected[first:].indices] = True
        vectors = [field.weigh(field.counts[first:]) for field in fields]
        margins = self.shares(vectors, group_of(new.indptr), new.indices).sum(axis=1)
        stale[new.indices[margins + self.bias[new.indices] > _SURPRISE]] = True
        if stale.any():
            weights, bias = self._train(training, stale & (training.popularity > 0))
            rows = np.arange(labels) + labels * stale
            pairs = zip(self.weights, weights, strict=True)
            self.weights = [sparse.vstack(pair, "csr")[rows] for pair in pairs]
            self.bias = np.where(stale, bias, self.bias)
        self.examples = training.popularity

    def save(self) -> State:
        return {
            "fields": [list(field) for field in self._fields],
            "weights": self.weights,
            "bias": self.bias,
            "confusable": self.confusable,
            "examples": self.examples,
        }

    def load(self, state: State, training: TrainingSet) -> None:
        self._fields = [Field(*field) for field in state["fields"]]
        self.weights, self.bias = state["weights"], state["bias"]
        self.confusable, self.examples = state["confusable"], state["examples"]

    def shares(
        self, vectors: list[sparse.csr_array], rows: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        """Pairs by fields: each field's part of the margin."""
        # A label's weights outnumber a document's terms, so they are unpacked once for each label.
        order = np.argsort(labels, kind="stable")
        shares = np.empty((len(order), len(vectors)), np.float32)
        for at, (weights, documents) in enumerate(zip(self.weights, vectors, strict=True)):
            shares[order, at] = pair_dots(weights, documents, labels[order], rows[order])
        return shares

    def _counts(self, training: TrainingSet) -> list[TermCounts]:
        return [training.field(field) for field in self._fields]

    def _confusable(self, training: TrainingSet, start: int) -> sparse.csr_array:
        """The rows from `start` by labels: those that their neighbours speak for."""

        def find(first: int) -> sparse.csr_array:
            found = []
            for index in (self.by_text, self.by_title):
                vectors = index.search.vectors[first : first + _ROWS_AT_ONCE]
                queries = largest_in_rows(vectors, index.terms)
                nearest = largest_products(queries, index.search.postings, index.neighbours)
                found.append(largest_products(nearest, training.assigned, self.hard_negatives))
            return (found[0] + found[1]).astype(bool)

        blocks = map_threads(find, range(start, len(training), _ROWS_AT_ONCE), self.settings)
        width = len(training.thesaurus)
        return stacked([sparse.csr_array((0, width), dtype=bool), *blocks], width)

    def _train(
        self, training: TrainingSet, wanted: np.ndarray
    ) -> tuple[list[sparse.csr_array], np.ndarray]:
        """The wanted labels' weights for each field, and their biases; -1 for the others."""
        fields, size = self._counts(training), len(training.visible)
        if not wanted.any():
            shapes = [(len(wanted), len(field.vocabulary)) for field in fields]
            empty = [sparse.csr_array(shape, dtype=np.float32) for shape in shapes]
            return empty, np.full(len(wanted), -1.0)
        # A term of one document could only memorise it, and one that is far more common than
        # any label only slows the solver.
        most = max(0.3 * size, 2 * training.popularity.max(), 100)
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

        starts = range(0, len(training), _ROWS_AT_ONCE)
        cuts = offsets_of(list(map(len, terms)))
        vectors = stacked(map_threads(side_by_side, starts, self.settings), cuts[-1] + 1)
        frequencies = [field.frequencies[own] for field, own in zip(fields, terms, strict=True)]
        commonness = np.concatenate([*frequencies, [size]]) / size
        svms = Svms(vectors, commonness, self.c, self.passes, self.prune)
        weights = svms.train(self._signs(training, wanted), self.settings)
        del svms, vectors
        blocks = []
        for field, own, start in zip(fields, terms, cuts, strict=False):
            block = weights[:, start : start + len(own)]
            blocks.append(csr(block.indptr, own[block.indices], block.data, len(field.vocabulary)))
        return blocks, np.where(wanted, _CONSTANT * weights[:, -1:].toarray().ravel(), -1)

    def _signs(self, training: TrainingSet, wanted: np.ndarray) -> sparse.csr_array:
        """Labels by documents: 1 for each positive example, and -1 for each negative one."""
        offsets = offsets_of(wanted * self.random_negatives)
        generator = np.random.default_rng(self.settings.seed)
        drawn = generator.choice(training.visible, offsets[-1])
        negatives = csr(offsets, drawn, np.ones(len(drawn), np.float32), len(training))
        for mentions in self.matcher.mentions.values():
            shuffled = with_values(mentions, 1 + generator.random(mentions.nnz, np.float32))
            negatives += largest_in_rows(sparse.csr_array(shuffled.T), self.random_negatives)
        hard = training.visible_rows(self.confusable) + training.rejected
        negatives = (negatives + sparse.csr_array(hard.T)).astype(bool)
        only = sparse.diags_array(wanted.astype(np.float32))
        return sparse.csr_array(only @ (2 * training.by_label - negatives)).sorted_indices()

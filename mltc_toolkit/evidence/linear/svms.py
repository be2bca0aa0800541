"""A linear classifier for each label, trained against the documents it could be mistaken on."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of, offsets_of, reduce_groups
from mltc_toolkit.core.algebra.matrices import Stacking, csr, grown, masked, stacked, with_values
from mltc_toolkit.core.algebra.products import order_of, pair_dots
from mltc_toolkit.core.component import State
from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.evidence.linear.negatives import confusable_labels, example_signs
from mltc_toolkit.evidence.names.matcher import NameMatcher
from mltc_toolkit.evidence.neighbours.index import HEADING, TextNeighbours, TitleNeighbours
from mltc_toolkit.evidence.resource import Resource, Uses
from mltc_toolkit.learners.solvers.svm import ONE, Solver, Svms
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.texts import TEXT, Field

#: The opening's word pairs are the largest field by far, and pay only where documents are few.
_FEW_DOCUMENTS = 20_000
#: Up to so many documents, it keeps the pairs of a single one, which an update may meet again.
_VERY_FEW_DOCUMENTS = 1000
#: The constant column that carries each classifier's bias.
_CONSTANT = 0.5
#: In an update, a new negative example with a higher margin than this retrains the label.
_SURPRISE = -0.3
#: After the held-out documents, a label is trained again if they add this share to its examples.
_WORTH_RETRAINING = 0.02
_ROWS_AT_ONCE = 2048
#: In a smaller batch, few labels are the candidates of several documents.
_SMALL_BATCH = 8
_STEPS = 2**15 - 1


@dataclass
class LabelSvms(Resource):
    """An SVM for each label that has documents."""

    name = "linear"
    by_text = Uses(TextNeighbours)
    by_title = Uses(TitleNeighbours)
    matcher = Uses(NameMatcher)

    #: The cost of an error.
    c: float = 0.7
    #: The solver's passes over a label's examples.
    passes: int = 6
    #: For each kind of neighbour, how many of their labels a document may be a negative example of.
    hard_negatives: int = 32
    #: The most that a label gets at random, and of the documents that mention its name.
    random_negatives: int = 300
    #: Weights below this are not kept. For a label with over 50 documents it is a third of this.
    prune: float = 0.045
    #: Every SVM knows this many of the commonest terms.
    shared_terms: int = 5000
    #: Each also knows at most this many terms of its own documents.
    own_terms: int = 20_000

    def __post_init__(self) -> None:
        for option in ("c", "passes", "prune", "shared_terms", "own_terms"):
            self.check(option, getattr(self, option) > 0, "above 0")
        for option in ("hard_negatives", "random_negatives"):
            self.check(option, getattr(self, option) >= 0, "at least 0")

    def fields(self, training: TrainingSet) -> list[Field]:
        opening = Field("opening", bigrams=True, singletons=len(training) <= _VERY_FEW_DOCUMENTS)
        return [TEXT, HEADING, *([opening] if len(training) <= _FEW_DOCUMENTS else [])]

    def fit(self, training: TrainingSet) -> None:
        #: The fields that `weights` are for.
        self.weighted = self.fields(training)
        self.confusable = self._confusable(training, 0)
        #: A weight takes a byte, and counts in its label's unit.
        self.weights, self.units, self.bias = self._train(training, training.popularity > 0)
        self.examples = training.popularity

    def refit(self, training: TrainingSet) -> None:
        self._add_confusable(training)
        self._retrain(training, training.popularity > (1 + _WORTH_RETRAINING) * self.examples)

    def update(self, training: TrainingSet) -> None:
        """Retrains the labels that gained or lost a document, or that misjudge a new one."""
        labels = len(training.thesaurus)
        first_added = len(training.kept)
        fields = self._counts(training)
        padding = 0, labels - len(self.bias)
        self.bias = np.pad(self.bias, padding, constant_values=-1)
        self.units = np.pad(self.units, padding)
        self.weights = [
            grown(weights, labels, len(field.vocabulary))
            for weights, field in zip(self.weights, fields, strict=True)
        ]
        stale = np.pad(self.examples, padding) != training.popularity
        stale[training.assigned[first_added:].indices] = True
        stale[training.rejected[first_added:].indices] = True

        self._add_confusable(training)
        likely = self.confusable[first_added:]
        vectors = [field.weigh(field.counts[first_added:]) for field in fields]
        margins = self.shares(vectors, group_of(likely.indptr), likely.indices).sum(axis=0)
        stale[likely.indices[margins + self.bias[likely.indices] > _SURPRISE]] = True
        self._retrain(training, stale)

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        fields = zip(self.weights, self._counts(training), self._counts(summary), strict=True)
        self.weights = [
            weights[:, counts.vocabulary.columns(kept.vocabulary.terms)].sorted_indices()
            for weights, counts, kept in fields
        ]
        self.confusable = summary.assigned

    def save(self) -> State:
        return {
            "fields": [list(field) for field in self.weighted],
            "weights": self.weights,
            "units": self.units,
            "bias": self.bias,
            "confusable": self.confusable,
            "examples": self.examples,
        }

    def load(self, state: State, training: TrainingSet) -> None:
        self.weighted = [Field(*field) for field in state["fields"]]
        self.weights = state["weights"]
        self.units = state["units"]
        self.bias = state["bias"]
        self.confusable = state["confusable"]
        self.examples = state["examples"]

    def shares(
        self, vectors: list[sparse.csr_array], rows: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        """Fields by pairs: each field's part of the margin."""
        # As whole numbers, the products are quicker, and the same whichever side is unpacked.
        whole = (
            with_values(each, np.rint(_STEPS * each.data).astype(np.int16)) for each in vectors
        )
        fields = zip(self.weights, whole, strict=True)
        shares = np.empty((len(vectors), len(labels)), np.float32)
        if vectors[0].shape[0] < _SMALL_BATCH:
            shares[:] = [
                pair_dots(documents, weights, rows, labels) for weights, documents in fields
            ]
        else:
            # A label's weights outnumber a document's terms, so they are unpacked only once.
            order = order_of(labels)
            pairs = labels[order], rows[order]
            shares[:, order] = [
                pair_dots(weights, documents, *pairs) for weights, documents in fields
            ]
        return shares * (self.units[labels] / _STEPS)

    def _counts(self, training: TrainingSet) -> list[TermCounts]:
        return [training.field(field) for field in self.weighted]

    def _confusable(self, training: TrainingSet, start: int) -> sparse.csr_array:
        indexes = self.by_text, self.by_title
        return confusable_labels(indexes, training, start, self.hard_negatives, self.settings)

    def _add_confusable(self, training: TrainingSet) -> None:
        added = self._confusable(training, len(training.kept))
        is_whole = len(training.kept) == self.confusable.shape[0]
        kept = self.confusable if is_whole else self.confusable[training.kept]
        if added.shape[0]:
            kept = sparse.vstack([grown(kept, kept.shape[0], added.shape[1]), added], "csr")
        self.confusable = grown(kept, len(training), len(training.thesaurus))

    def _retrain(self, training: TrainingSet, stale: np.ndarray) -> None:
        if stale.any():
            weights, units, bias = self._train(training, stale & (training.popularity > 0))
            labels = np.arange(len(stale))
            rows = np.where(stale, len(labels) + labels, labels)  # the new rows lie below the old
            pairs = zip(self.weights, weights, strict=True)
            self.weights = [sparse.vstack(pair, "csr")[rows] for pair in pairs]
            self.units = np.where(stale, units, self.units)
            self.bias = np.where(stale, bias, self.bias)
        self.examples = training.popularity

    def _train(
        self, training: TrainingSet, wanted: np.ndarray
    ) -> tuple[list[sparse.csr_array], np.ndarray, np.ndarray]:
        """The wanted labels' weights for each field, units and biases. The others' bias is -1."""
        fields = self._counts(training)
        size = len(training)
        widths = [len(field.vocabulary) for field in fields]
        if not wanted.any():
            empty = [sparse.csr_array((len(wanted), width), dtype=np.int8) for width in widths]
            return empty, np.zeros(len(wanted), np.float32), np.full(len(wanted), -1.0)
        # Column 0 is the constant, and the fields' terms follow.
        frequencies = np.concatenate([[size], *(field.frequencies for field in fields)])
        # A term of one document could only memorise it, and one that is far more common than
        # any label only slows the solver.
        most = max(0.3 * size, 2 * training.popularity.max(), 100)
        useful = np.union1d(0, np.flatnonzero((frequencies > 1) & (frequencies <= most)))
        columns = useful[np.argsort(-frequencies[useful], kind="stable")]
        signs = example_signs(
            training, wanted, self.confusable, self.matcher, self.random_negatives, self.settings
        )
        solver = Solver(
            cost=float(self.c),
            passes=self.passes,
            smallest=float(self.prune),
            shared_terms=self.shared_terms,
            own_terms=self.own_terms,
            seed=self.settings.seed,
        )
        svms = Svms(self._vectors(fields, columns), frequencies[columns] / size, solver)
        places = columns.astype(np.int32)
        cuts = list(pairwise(1 + offsets_of(widths)))
        weights = [Stacking(np.int8) for _ in widths]
        units, constants = [], []
        for found in svms.train(signs, self.settings):
            found = csr(found.indptr, places[found.indices], found.data, len(frequencies))
            found.sort_indices()  # they then unpack faster, and compress better
            constants.append(found[:, :1].toarray().ravel())
            units.append(reduce_groups(np.maximum, np.abs(found.data), found.indptr) / 127)
            steps = np.rint(found.data / units[-1].repeat(np.diff(found.indptr))).astype(np.int8)
            for stacking, (start, stop) in zip(weights, cuts, strict=True):
                stacking.add(with_values(found, steps)[:, start:stop])
        bias = np.where(wanted, _CONSTANT * np.concatenate(constants), -1)
        return list(map(Stacking.finish, weights, widths)), np.concatenate(units), bias

    def _vectors(self, fields: list[TermCounts], columns: np.ndarray) -> sparse.csr_array:
        """The constant and the fields' TF-IDF vectors side by side, in the chosen columns."""
        places = np.full(1 + sum(len(field.vocabulary) for field in fields), -1, np.int32)
        places[columns] = np.arange(len(columns))

        def side_by_side(start: int) -> sparse.csr_array:
            blocks = [f.weigh(f.counts[start : start + _ROWS_AT_ONCE]) for f in fields]
            constant = np.full((blocks[0].shape[0], 1), _CONSTANT, np.float32)
            whole = sparse.hstack([sparse.csr_array(constant), *blocks], "csr")
            placed = places[whole.indices]
            values = np.rint(ONE * whole.data).astype(np.uint16)
            return masked(csr(whole.indptr, placed.clip(min=0), values, len(columns)), placed >= 0)

        starts = range(0, fields[0].counts.shape[0], _ROWS_AT_ONCE)
        return stacked(map_threads(side_by_side, starts, self.settings), len(columns))

"""The pairwise conditional random field (CRF), normalised over the support."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.component import State
from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.learners.solvers.elastic_net import Coefficients, Loss, Penalty, softmax
from mltc_toolkit.model.methods.label_sets.model import Examples, SetModel
from mltc_toolkit.model.methods.label_sets.support import SetSupport, row_blocks

#: The ridge on the pair weights.
PAIR_PENALTY = 2.0


@dataclass(eq=False)
class PairwiseCrf(SetModel):
    """A set's score is that of its labels plus that of its pairs. No other sets exist."""

    #: The sum of the pair weights of each of the support's sets.
    pair_scores: np.ndarray

    @classmethod
    def learn(
        cls, examples: Examples, penalties: Iterable[Penalty], pairs: bool, margin: float
    ) -> Iterator[Self]:
        x = examples.x
        y = examples.y
        scales = examples.weight_scales(examples.y)
        support, set_of = SetSupport.of(y)
        coefficients = Coefficients.from_frequencies(x.shape[1], y)
        model = cls(support, coefficients, np.zeros(len(support), np.float32))
        likelihood = Likelihood(model, y, set_of, margin, examples.settings)
        pair_terms = PairTerms(support, np.bincount(set_of)) if pairs else None
        for penalty in penalties:
            coefficients.improve(x, likelihood, penalty, scales, examples.settings)
            if pair_terms is not None:
                model.pair_scores = pair_terms.improve(likelihood.expected_counts)
            yield model

    def set_scores(self, x: sparse.csr_array) -> np.ndarray:
        return self.support.sums(self.coefficients.scores(x)) + self.pair_scores

    def save(self) -> State:
        return {**super().save(), "pair_scores": self.pair_scores}

    @classmethod
    def load(cls, state: State) -> Self:
        base = SetModel.load(state)
        return cls(base.support, base.coefficients, state["pair_scores"])


class Likelihood:
    """The negative log likelihood of the documents' sets, as a function of the labels' scores.

    Each rival set starts ahead by `margin` times the F1 that it would lose (softmax-margin), so
    that training works hardest against the worst mistakes.
    """

    def __init__(
        self,
        model: PairwiseCrf,
        y: np.ndarray,
        set_of: np.ndarray,
        margin: float,
        settings: Settings,
    ) -> None:
        self._model = model
        self._y = y
        self._set_of = set_of
        self._settings = settings
        self._margin = margin
        # The solver moves each label as if the others stood still. Labels that go together would
        # overshoot as many times as they are many, so each takes only its share of the step.
        standard = (y - y.mean(axis=0)) / (y.std(axis=0) + 1e-6)
        correlations = (sparse.csr_array(y).T @ standard) / (len(y) * (y.std(axis=0) + 1e-6))
        self._damping = 0.25 + np.maximum((correlations**2).sum(axis=0), 1)
        #: How many documents should have each set, by the scores of the latest call.
        self.expected_counts = np.zeros(len(model.support))

    def __call__(self, scores: np.ndarray) -> Loss:
        parts = row_blocks(len(scores), len(self._model.support))
        value = 0.0
        marginals = np.empty_like(scores)
        self.expected_counts = np.zeros(len(self._model.support))
        work = partial(self._batch, scores, marginals)
        for part_value, counts in map_threads(work, parts, self._settings):
            value += part_value
            self.expected_counts += counts
        return Loss(value, marginals - self._y, marginals * (1 - marginals) * self._damping)

    def _batch(
        self, scores: np.ndarray, marginals: np.ndarray, part: slice
    ) -> tuple[float, np.ndarray]:
        support = self._model.support
        set_scores = support.sums(scores[part]) + self._model.pair_scores
        if self._margin:
            y = self._y[part]
            both = y.sum(axis=1, keepdims=True) + support.set_sizes.astype(np.float32)
            set_scores += (both - support.sums(2 * y)) * (self._margin / np.maximum(both, 1))
        probabilities, normalisers = softmax(set_scores)
        marginals[part] = probabilities @ support.sets
        true_scores = set_scores[np.arange(len(set_scores)), self._set_of[part]]
        return float((normalisers - true_scores).sum(dtype=np.float64)), probabilities.sum(axis=0)


class PairTerms:
    """One weight for each pair of labels that occur together.

    The other three weights of a pair, for one label or neither, only repeat the intercepts.
    """

    def __init__(self, support: SetSupport, counts: np.ndarray) -> None:
        sets = np.split(support.sets.indices.astype(np.int64), support.sets.indptr[1:-1])
        keys = [_pair_keys(members, support.labels) for members in sets]
        distinct, columns = np.unique(np.concatenate(keys), return_inverse=True)
        offsets = offsets_of([len(pairs) for pairs in keys])
        #: Sets by pairs.
        self.pairs = sparse.csr_array(
            (np.ones(len(columns)), columns, offsets), (len(support), len(distinct))
        )
        self.weights = np.zeros(len(distinct))
        self._counts = counts

    def bound(self, weights: np.ndarray, expected_counts: np.ndarray) -> tuple[float, np.ndarray]:
        """A ceiling on the penalised loss, but for a constant, and its gradient.

        It touches the loss at the present weights, and needs no pass over the documents.
        """
        change = self.pairs @ (weights - self.weights)
        shares, normaliser = softmax((np.log(expected_counts) + change)[None])
        documents = self._counts.sum()
        value = documents * normaliser[0] - (self._counts * change).sum()
        gradient = (documents * shares[0] - self._counts) @ self.pairs
        return value + Penalty(0, PAIR_PENALTY).of(weights), gradient + PAIR_PENALTY * weights

    def improve(self, expected_counts: np.ndarray) -> np.ndarray:
        """Lower the ceiling, and return each set's new score."""
        from scipy.optimize import minimize

        if len(self.weights):
            self.weights = minimize(
                self.bound,
                self.weights,
                (expected_counts,),
                "L-BFGS-B",
                jac=True,
                options={"maxiter": 20},
            ).x
        return (self.pairs @ self.weights).astype(np.float32)


def _pair_keys(members: np.ndarray, labels: int) -> np.ndarray:
    """A number for each pair of a set's labels."""
    first = members[:, None]
    keys = first * labels + members
    return keys[first < members]

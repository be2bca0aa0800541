"""Binary relevance (BR) and the probabilistic classifier chain (PCC)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import State
from mltc_toolkit.learners.solvers.elastic_net import Coefficients, Penalty, logistic_loss, softplus
from mltc_toolkit.model.methods.label_sets.model import ChainMixture, Examples, SetModel
from mltc_toolkit.model.methods.label_sets.support import SetSupport


@dataclass(eq=False)
class Independent(SetModel):
    """One logistic regression for each label."""

    @classmethod
    def learn(cls, examples: Examples, penalties: Iterable[Penalty]) -> Iterator[Self]:
        x = examples.x
        y = examples.y
        scales = examples.weight_scales(examples.y)
        model = cls(SetSupport.of(y)[0], Coefficients.from_frequencies(x.shape[1], y))
        for penalty in penalties:
            model.coefficients.improve(
                x, partial(logistic_loss, y=y), penalty, scales, examples.settings
            )
            yield model

    def set_scores(self, x: sparse.csr_array) -> np.ndarray:
        return self.support.sums(self.coefficients.scores(x))

    def most_probable(self, x: sparse.csr_array) -> np.ndarray:
        return self.coefficients.scores(x) > 0

    def chains(self, x: sparse.csr_array) -> ChainMixture:
        links = np.zeros((self.support.labels,) * 2, np.float32)
        return ChainMixture(np.ones((x.shape[0], 1)), self.coefficients.scores(x)[:, None], links)


@dataclass(eq=False)
class Chain(Independent):
    """Each label's regression also sees the labels before it."""

    #: See `ChainMixture.links`.
    links: np.ndarray
    beam: int

    @classmethod
    def learn(
        cls, examples: Examples, penalties: Iterable[Penalty], beam: int = 15
    ) -> Iterator[Self]:
        y = examples.y
        features = examples.x.shape[1]
        x = sparse.hstack([examples.x, sparse.csr_array(y)], format="csr")
        earlier = np.triu(np.ones((y.shape[1],) * 2, np.float32), 1)
        scales = np.vstack([examples.weight_scales(y), earlier])
        whole = Coefficients.from_frequencies(x.shape[1], y)
        support = SetSupport.of(y)[0]
        for penalty in penalties:
            whole.improve(x, partial(logistic_loss, y=y), penalty, scales, examples.settings)
            weights, links = np.split(whole.weights, [features])
            yield cls(support, Coefficients(weights, whole.intercepts), links, beam)

    def set_scores(self, x: sparse.csr_array) -> np.ndarray:
        from mltc_toolkit.model.methods.label_sets.kernels import chain_normalisers

        scores = self.coefficients.scores(x).astype(np.float64)
        link_sums, factors = self._linked
        # exp(score + link) is a product of two tables, so the triple loop needs no exponential.
        odds = np.exp(np.minimum(scores.T, 300, order="C"))
        normalisers = np.minimum(chain_normalisers(odds, factors).T, 1e300)
        return (self.support.sums(scores) + link_sums - np.log(normalisers)).astype(np.float32)

    @cached_property
    def _linked(self) -> tuple[np.ndarray, np.ndarray]:
        """For each set: the sum of its links, and its factor on the odds of each label."""
        added = self.support.sets @ self.links.astype(np.float64)
        return (self.support.sets * added).sum(axis=1), np.exp(added)

    def most_probable(self, x: sparse.csr_array) -> np.ndarray:
        return beam_search(self.coefficients.scores(x), self.links, self.beam)[:, 0]

    def chains(self, x: sparse.csr_array) -> ChainMixture:
        return super().chains(x)._replace(links=np.array(self.links))

    def save(self) -> State:
        return {**super().save(), "links": sparse.csr_array(self.links), "beam": self.beam}

    @classmethod
    def load(cls, state: State) -> Self:
        base = SetModel.load(state)
        return cls(base.support, base.coefficients, state["links"].toarray(), state["beam"])


def beam_search(scores: np.ndarray, links: np.ndarray, width: int) -> np.ndarray:
    """Documents by sets by labels: a chain's likeliest sets, best first. Exact without links."""
    documents = np.arange(len(scores))[:, None]
    sets = np.zeros((len(scores), 1, scores.shape[1]), bool)
    totals = np.zeros((len(scores), 1))
    for label in range(scores.shape[1]):
        linked = np.flatnonzero(links[:, label])
        added = np.multiply(sets[:, :, linked], links[linked, label], order="C").sum(axis=2)
        log_odds = scores[:, label, None] + added
        extended = np.hstack([totals - softplus(log_odds), totals - softplus(-log_odds)])
        kept = np.argsort(-extended, axis=1, kind="stable")[:, :width]
        present, parents = np.divmod(kept, totals.shape[1])
        sets = sets[documents, parents]
        totals = extended[documents, kept]
        sets[:, :, label] = present
    return sets

"""Binary relevance (BR) and the probabilistic classifier chain (PCC)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import State
from mltc_toolkit.methods.label_sets.linear import Linear, Penalty, logistic_loss, softplus
from mltc_toolkit.methods.label_sets.model import Chains, Model, Problem
from mltc_toolkit.methods.label_sets.support import Support


@dataclass(eq=False)
class Independent(Model):
    """One logistic regression for each label."""

    @classmethod
    def learn(cls, problem: Problem, penalties: Iterable[Penalty]) -> Iterator[Self]:
        x, y, freedom = problem.x, problem.y, problem.freedom(problem.y)
        model = cls(Support.of(y)[0], Linear.from_frequencies(x.shape[1], y))
        for penalty in penalties:
            model.linear.improve(x, partial(logistic_loss, y=y), penalty, freedom, problem.settings)
            yield model

    def set_scores(self, x: sparse.csr_array) -> np.ndarray:
        return self.support.sums(self.linear.scores(x))

    def most_probable(self, x: sparse.csr_array) -> np.ndarray:
        return self.linear.scores(x) > 0

    def chains(self, x: sparse.csr_array) -> Chains:
        links = np.zeros((self.support.labels,) * 2, np.float32)
        return Chains(np.ones((x.shape[0], 1)), self.linear.scores(x)[:, None], links)


@dataclass(eq=False)
class Chain(Independent):
    """Each label's regression also sees the labels before it."""

    #: See `Chains.links`.
    links: np.ndarray
    beam: int

    @classmethod
    def learn(
        cls, problem: Problem, penalties: Iterable[Penalty], beam: int = 15
    ) -> Iterator[Self]:
        y, features = problem.y, problem.x.shape[1]
        x = sparse.hstack([problem.x, sparse.csr_array(y)], format="csr")
        earlier = np.triu(np.ones((y.shape[1],) * 2, np.float32), 1)
        freedom = np.vstack([problem.freedom(y), earlier])
        whole, support = Linear.from_frequencies(x.shape[1], y), Support.of(y)[0]
        for penalty in penalties:
            whole.improve(x, partial(logistic_loss, y=y), penalty, freedom, problem.settings)
            weights, links = np.split(whole.weights, [features])
            yield cls(support, Linear(weights, whole.intercepts), links, beam)

    def set_scores(self, x: sparse.csr_array) -> np.ndarray:
        from mltc_toolkit.methods.label_sets.kernels import chain_normalisers

        scores = self.linear.scores(x).astype(np.float64)
        own_links, factors = self._linked
        # exp(score + link) is a product of two tables, so the triple loop needs no exponential.
        odds = np.exp(np.minimum(scores.T, 300, order="C"))
        normalisers = np.minimum(chain_normalisers(odds, factors).T, 1e300)
        return (self.support.sums(scores) + own_links - np.log(normalisers)).astype(np.float32)

    @cached_property
    def _linked(self) -> tuple[np.ndarray, np.ndarray]:
        """For each set: the sum of its links, and its factor on the odds of each label."""
        added = self.support.sets @ self.links.astype(np.float64)
        return (self.support.sets * added).sum(axis=1), np.exp(added)

    def most_probable(self, x: sparse.csr_array) -> np.ndarray:
        return beam_search(self.linear.scores(x), self.links, self.beam)[:, 0]

    def chains(self, x: sparse.csr_array) -> Chains:
        return super().chains(x)._replace(links=np.array(self.links))

    def save(self) -> State:
        return {**super().save(), "links": sparse.csr_array(self.links), "beam": self.beam}

    @classmethod
    def _load_rest(cls, state: State) -> tuple[object, ...]:
        return state["links"].toarray(), state["beam"]


def beam_search(scores: np.ndarray, links: np.ndarray, width: int) -> np.ndarray:
    """Documents by sets by labels: a chain's likeliest sets, best first. Exact without links."""
    documents = np.arange(len(scores))[:, None]
    sets = np.zeros((len(scores), 1, scores.shape[1]), bool)
    totals = np.zeros((len(scores), 1))
    for label in range(scores.shape[1]):
        linked = np.flatnonzero(links[:, label])
        added = np.multiply(sets[:, :, linked], links[linked, label], order="C").sum(axis=2)
        odds = scores[:, label, None] + added
        extended = np.hstack([totals - softplus(odds), totals - softplus(-odds)])
        kept = np.argsort(-extended, axis=1, kind="stable")[:, :width]
        present, parents = np.divmod(kept, totals.shape[1])
        sets, totals = sets[documents, parents], extended[documents, kept]
        sets[:, :, label] = present
    return sets

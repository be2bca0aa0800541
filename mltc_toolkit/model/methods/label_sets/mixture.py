"""The conditional Bernoulli mixture (CBM)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import State
from mltc_toolkit.learners.solvers.elastic_net import (
    Coefficients,
    Loss,
    Penalty,
    logistic_loss,
    softmax,
    softplus,
)
from mltc_toolkit.model.methods.label_sets.chain import beam_search
from mltc_toolkit.model.methods.label_sets.model import ChainMixture, Examples, SetModel
from mltc_toolkit.model.methods.label_sets.support import SetSupport

#: A component does not learn from documents that belong to it less than this.
_LEAST_MEMBERSHIP = 0.01
#: How many of each component's best sets compete to be the mixture's best.
_CANDIDATES = 10
#: The penalties on the gate and on the components' own weights, where most weight is shared.
_GATE_PENALTY = 3
_COMPONENT_PENALTY = 2


@dataclass(eq=False)
class Mixture(SetModel):
    """A gate chooses a component, within which labels are independent.

    A component's scores are its own plus those of `coefficients`, which all components share.
    """

    gate: Coefficients
    components: list[Coefficients]

    @classmethod
    def learn(
        cls, examples: Examples, penalties: Iterable[Penalty], components: int, shared: bool
    ) -> Iterator[Self]:
        """Each round is an M step and an E step."""
        x = examples.x
        y = examples.y
        settings = examples.settings
        memberships = cluster_sets(y, components, np.random.default_rng(settings.seed))
        model = cls(
            SetSupport.of(y)[0],
            Coefficients.from_frequencies(x.shape[1], y),
            Coefficients.zeros(x.shape[1], components),
            [Coefficients.zeros(x.shape[1], y.shape[1]) for _ in range(components)],
        )
        model.gate.intercepts[:] = np.log(memberships.mean(axis=0) * components + 1e-3)
        scales = examples.weight_scales(y)
        gate_scales = examples.weight_scales(memberships)
        for penalty in penalties:
            gate_loss = partial(_softmax_loss, targets=memberships)
            gate_penalty = penalty.times(_GATE_PENALTY if shared else 1)
            model.gate.improve(x, gate_loss, gate_penalty, gate_scales, settings)
            groups = [_Group.of(examples, column) for column in memberships.T]
            if shared:
                paired = zip(model.components, groups, strict=True)
                specific = [component.scores(group.x) for component, group in paired]
                loss = partial(_shared_loss, groups=groups, specific=specific)
                model.coefficients.improve(x, loss, penalty, scales, settings)
            common = model.coefficients.scores(x)
            evidence = model.gate.scores(x)
            for k, (component, group) in enumerate(zip(model.components, groups, strict=True)):
                component_penalty = penalty.times(_COMPONENT_PENALTY if shared else 1)
                loss = partial(group.loss, common[group.rows])
                component.improve(group.x, loss, component_penalty, scales, settings)
                scores = common + component.scores(x)
                evidence[:, k] += (y * scores - softplus(scores)).sum(axis=1)
            memberships = softmax(evidence)[0]
            yield model

    def chains(self, x: sparse.csr_array) -> ChainMixture:
        specific = np.stack([component.scores(x) for component in self.components], axis=1)
        links = np.zeros((self.support.labels,) * 2, np.float32)
        return ChainMixture(
            softmax(self.gate.scores(x))[0], specific + self.coefficients.scores(x)[:, None], links
        )

    def set_scores(self, x: sparse.csr_array) -> np.ndarray:
        shares, scores, _ = self.chains(x)
        bases = np.log(shares) - softplus(scores).sum(axis=2)
        peaks = np.full(len(scores), -np.inf, np.float32)
        total = np.float32(0)
        for k in range(len(self.components)):
            # A running log-sum-exp, with sets as rows since the sparse product gives them so.
            terms = self.support.sets @ scores[:, k].T + bases[:, k]
            previous = peaks
            peaks = np.maximum(peaks, terms.max(axis=0))
            total = total * np.exp(np.maximum(previous - peaks, -30))
            total = total + np.exp(np.maximum(terms - peaks, -50))
        return (np.log(total) + peaks).T

    def most_probable(self, x: sparse.csr_array) -> np.ndarray:
        """The empty set competes only if a training document had it."""
        shares, scores, _ = self.chains(x)
        bases = np.log(shares) - softplus(scores).sum(axis=2)
        best = np.zeros((len(scores), self.support.labels), bool)
        for document, log_odds in enumerate(scores):
            candidates = _likeliest_sets(log_odds)
            if not self.support.has_empty_set:
                candidates = candidates[candidates.any(axis=1)]
            totals = softmax(candidates @ log_odds.T + bases[document])[1]
            best[document] = candidates[totals.argmax()]
        return best

    def weights_for(self, x: sparse.csr_array) -> np.ndarray:
        shares = softmax(self.gate.scores(x))[0][0]
        specific = np.stack([component.weights[x.indices] for component in self.components], axis=2)
        return super().weights_for(x) + specific @ shares

    def all_coefficients(self) -> list[Coefficients]:
        return [self.coefficients, self.gate, *self.components]

    def save(self) -> State:
        components = {str(k): component.save() for k, component in enumerate(self.components)}
        return {**super().save(), "gate": self.gate.save(), "components": components}

    @classmethod
    def load(cls, state: State) -> Self:
        base = SetModel.load(state)
        saved = state["components"]
        components = [Coefficients.load(saved[str(k)]) for k in range(len(saved))]
        return cls(base.support, base.coefficients, Coefficients.load(state["gate"]), components)


def _likeliest_sets(scores: np.ndarray) -> np.ndarray:
    """The best few sets of every component, from one document's scores."""
    # The n best sets differ from the very best only in the n least certain labels.
    doubtful = np.argsort(np.abs(scores), axis=1, kind="stable")[:, :_CANDIDATES]
    no_links = np.zeros((doubtful.shape[1],) * 2, np.float32)
    choices = beam_search(np.take_along_axis(scores, doubtful, axis=1), no_links, _CANDIDATES)
    sets = np.repeat(scores[:, None] > 0, choices.shape[1], axis=1)
    np.put_along_axis(sets, doubtful[:, None], choices, axis=2)
    return sets.reshape(-1, scores.shape[1])


@dataclass(frozen=True, eq=False)
class _Group:
    """The documents that a component learns from."""

    rows: np.ndarray
    x: sparse.csr_array
    y: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, examples: Examples, memberships: np.ndarray) -> Self:
        rows = np.flatnonzero(memberships >= min(_LEAST_MEMBERSHIP, memberships.max()))
        return cls(rows, examples.x[rows], examples.y[rows], memberships[rows, None])

    def loss(self, common: np.ndarray, specific: np.ndarray) -> Loss:
        return logistic_loss(common + specific, self.y, self.weights)


def _shared_loss(common: np.ndarray, groups: list[_Group], specific: list[np.ndarray]) -> Loss:
    value = 0.0
    gradient = np.zeros_like(common)
    curvature = np.zeros_like(common)
    for group, scores in zip(groups, specific, strict=True):
        part = group.loss(common[group.rows], scores)
        value += part.value
        gradient[group.rows] += part.gradient
        curvature[group.rows] += part.curvature
    return Loss(value, gradient, curvature)


def _softmax_loss(scores: np.ndarray, targets: np.ndarray) -> Loss:
    p, normalisers = softmax(scores)
    value = (targets * (normalisers[:, None] - scores)).sum(dtype=np.float64)
    # Rival outputs move at once and in opposite directions, so each takes less than a full step.
    return Loss(float(value), p - targets, 1.5 * p * (1 - p))


def cluster_sets(y: np.ndarray, components: int, random: np.random.Generator) -> np.ndarray:
    """Documents' memberships in a Bernoulli mixture that is fitted to their labels alone."""
    labels = sparse.csr_array(y)
    overall = (y.sum(axis=0) + 0.5) / (len(y) + 1)
    means = random.uniform(0.25, 0.75, (components, y.shape[1]))
    sizes = np.ones(components)
    for _ in range(60):
        absent = np.log1p(-means)
        evidence = labels @ (np.log(means) - absent).T + absent.sum(axis=1) + np.log(sizes)
        memberships = softmax(evidence)[0]
        sizes = memberships.sum(axis=0)
        means = (memberships.T @ labels + overall) / (sizes[:, None] + 1)
    return memberships.astype(np.float32)

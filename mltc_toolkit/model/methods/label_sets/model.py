"""What the four models have in common."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import State
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.learners.solvers.elastic_net import Coefficients, Penalty
from mltc_toolkit.model.methods.label_sets.scaling import relevance
from mltc_toolkit.model.methods.label_sets.support import SetSupport


@dataclass(frozen=True, eq=False)
class Examples:
    """Documents to learn from: scaled features, and labels as a dense binary matrix of float32."""

    x: sparse.csr_array
    y: np.ndarray
    settings: Settings
    #: Penalise a weight less, the more its feature alone says about its label.
    weighting: bool = True

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.x[rows], self.y[rows], self.settings, self.weighting)

    def weight_scales(self, targets: np.ndarray) -> np.ndarray:
        """For `Coefficients.improve`, where the outputs should predict `targets`."""
        if self.weighting:
            return relevance(self.x, targets)
        return np.ones((self.x.shape[1], targets.shape[1]), np.float32)


class ChainMixture(NamedTuple):
    """Documents' distributions over all label sets, as mixtures of classifier chains."""

    #: Documents by components: the probability of each.
    shares: np.ndarray
    #: Documents by components by labels: log odds, when no earlier label is present.
    scores: np.ndarray
    #: Labels by labels: what the presence of one adds to the log odds of a later one.
    links: np.ndarray


@dataclass(eq=False)
class SetModel:
    """p(label set | document). A document's results never depend on the rest of its batch."""

    support: SetSupport
    #: The labels' scores, in every context.
    coefficients: Coefficients

    def set_scores(self, x: sparse.csr_array) -> np.ndarray:
        """Documents by the support's sets: log probabilities, but for a constant in each row."""
        raise NotImplementedError

    def most_probable(self, x: sparse.csr_array) -> np.ndarray:
        """Each document's best set, inside the support or not, as a boolean mask."""
        raise NotImplementedError

    def chains(self, x: sparse.csr_array) -> ChainMixture:
        raise NotImplementedError

    def weights_for(self, x: sparse.csr_array) -> np.ndarray:
        """The weights behind one document's scores: its non-zero features by labels."""
        return self.coefficients.weights[x.indices]

    def all_coefficients(self) -> list[Coefficients]:
        """Every part that has weights on the features."""
        return [self.coefficients]

    def save(self) -> State:
        return {"support": self.support.sets, "linear": self.coefficients.save()}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(SetSupport(state["support"]), Coefficients.load(state["linear"]))


#: Makes one round of training for each penalty, and yields the same, improving model after each.
Learner = Callable[[Examples, Iterable[Penalty]], Iterator[SetModel]]

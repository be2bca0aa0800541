"""The mean of two classifiers that err in different ways: boosted trees and a neural network."""

import json
import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from mltc_toolkit.core.parallel.background import in_background
from mltc_toolkit.core.parallel.blas import one_blas_thread
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.learners.rankers.base import Ranker, padded
from mltc_toolkit.learners.rankers.classifier_trees import ClassifierTrees

if TYPE_CHECKING:
    from mltc_toolkit.learners.solvers.network import Network

#: With fewer rows than these, the network takes too few steps, and the trees do better alone.
_FEWEST_ROWS = 5000
#: It overfits with more than one pass for each so many relevant rows, but needs a few.
_RELEVANT_PER_EPOCH = 450
_FEWEST_EPOCHS = 4
#: Beside the network, so many trees with larger steps do as well as all that `gbdt` would grow.
_MOST_TREES = 110
_NETWORK_SHARE = 0.65
_NETWORK_KEYS = ("means", "deviations", "weights")


@dataclass
class TreesAndNetwork(Ranker):
    """The log-odds of a small neural network, mixed with those of `gbdt`, whose options apply."""

    name = "gbdt-mlp"
    uses = ("ranker/gbdt",)

    #: The network's passes over the rows, at most: few examples get fewer.
    epochs: int = 20

    def __post_init__(self) -> None:
        self.check("epochs", self.epochs >= 1, "at least 1")
        self._network: Network | None = None

    def train(self, table: FeatureTable, validation: FeatureTable | None = None) -> None:
        from mltc_toolkit.learners.solvers.network import Network

        self._trees = ClassifierTrees.create(self.settings)
        sample = self._trees.sample(table)

        rounds = self._trees.rounds(table)
        self._network = None
        if len(sample.relevant) < _FEWEST_ROWS:
            self._trees.grow(sample.dataset(), rounds, validation)
            return
        self._trees.learning_rate *= math.sqrt(max(1, rounds / _MOST_TREES))
        self._network_share = _NETWORK_SHARE
        useful = max(_FEWEST_EPOCHS, int(sample.relevant.sum()) // _RELEVANT_PER_EPOCH)
        epochs = min(self.epochs, useful)
        train_network = partial(Network.fit, *sample, epochs, self.settings.seed)
        with one_blas_thread(), in_background(train_network, self.settings) as network:
            self._trees.grow(sample.dataset(), min(rounds, _MOST_TREES), validation)
            self._network = network()

    def score(self, table: FeatureTable) -> np.ndarray:
        if self._network is None:
            return self._trees.score(table)
        width = len(self._network.means)
        inputs = padded(table.values, width)[:, :width]
        by_trees = self._trees.score(table)
        return by_trees + self._network_share * (self._network.log_odds(inputs) - by_trees)

    def dumps(self) -> str:
        """A line of JSON for the network, and then LightGBM's text."""
        network = None
        if self._network is not None:
            network = {key: getattr(self._network, key).tolist() for key in _NETWORK_KEYS}
            network["share"] = self._network_share
        return f"{json.dumps(network)}\n{self._trees.dumps()}"

    def loads(self, text: str) -> None:
        network, _, trees = text.partition("\n")
        self._trees = ClassifierTrees.create(self.settings)
        self._trees.loads(trees)
        stored = json.loads(network)
        self._network = None if stored is None else _network_of(stored)
        if stored is not None:
            self._network_share = stored.get("share", 0.5)  # it was not stored while it was half
            if not (isinstance(self._network_share, float) and 0 <= self._network_share <= 1):
                raise ValueError("its network is damaged")

    def weights(self) -> np.ndarray:
        return self._trees.weights()

    def contributions(self, values: np.ndarray) -> np.ndarray:
        """Those of the trees alone, since the network's score is no sum over features."""
        return self._trees.contributions(values)


def _network_of(stored: dict[str, list]) -> "Network":
    from mltc_toolkit.learners.solvers.network import Network

    try:
        means, deviations, weights = (np.array(stored[key], np.float32) for key in _NETWORK_KEYS)
        is_whole = weights.ndim == 2 and means.shape == deviations.shape == (len(weights) - 3,)
    except (KeyError, TypeError):
        is_whole = False
    if not is_whole:
        raise ValueError("its network is damaged")
    return Network(means, deviations, weights)

"""The ranker plugin kind."""

import numpy as np

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.table import FeatureTable


class Ranker(Component):
    """Learns to score rows of features, and keeps what it learned as text."""

    def train(self, table: FeatureTable, validation: FeatureTable | None = None) -> None:
        raise NotImplementedError

    def score(self, table: FeatureTable) -> np.ndarray:
        """One finite score for each row. Higher is better."""
        raise NotImplementedError

    def dumps(self) -> str:
        raise NotImplementedError

    def loads(self, text: str) -> None:
        raise NotImplementedError

    def weights(self) -> np.ndarray | None:
        """How much each feature counts, if the ranker can say."""
        return None

    def contributions(self, values: np.ndarray) -> np.ndarray | None:
        """Each feature's share of each row's score, if the ranker can say."""
        return None

"""The ranker plugin kind."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.table import FeatureTable


class Ranker(Component):
    """Learns to score rows of features, and keeps what it learned as text."""

    #: Other components that it creates, each as "kind/name". Their options then apply too.
    uses: ClassVar[tuple[str, ...]] = ()

    def train(self, table: FeatureTable, validation: FeatureTable | None = None) -> None:
        raise NotImplementedError

    def score(self, table: FeatureTable) -> np.ndarray:
        """One finite score for each row. Higher is better."""
        raise NotImplementedError

    def dumps(self) -> str:
        raise NotImplementedError

    def loads(self, text: str) -> None:
        """Take what `dumps` gave. Raise ValueError, with the cause, if the text is damaged."""
        raise NotImplementedError

    @classmethod
    def recognises(cls, text: str) -> bool:
        """Whether `loads` takes this model that another program saved.

        A file from `mltc-toolkit train` names its ranker, and needs no recognising.
        """
        return False

    def weights(self) -> np.ndarray | None:
        """How much each feature counts, if the ranker can say."""
        return None

    def contributions(self, values: np.ndarray) -> np.ndarray | None:
        """Each feature's share of each row's score, if the ranker can say."""
        return None


def are_ids(names: Sequence[str]) -> bool:
    """Whether features go by their ids, as without a side file. Such rows may be sparse."""
    return all(name.isdecimal() for name in names)


def padded(values: np.ndarray, width: int) -> np.ndarray:
    """At least `width` columns: in LETOR, an absent feature is 0."""
    if values.shape[1] >= width:
        return values
    log.warning(
        "The ranker takes %d features and the rows have %d. The rest count as 0.",
        width,
        values.shape[1],
    )
    return np.pad(values, ((0, 0), (0, width - values.shape[1])))

"""The scorer plugin kind."""

from dataclasses import dataclass

import numpy as np

from mltc_toolkit.core.component import Component


@dataclass(frozen=True, eq=False)
class Postings:
    """One label representation's statistics. Arrays have a value for each (term, label) match."""

    #: The term's count in the label's text.
    count: np.ndarray
    #: The length of the label's text, rounded down as Lucene stores it.
    length: np.ndarray
    #: The number of labels that have the term.
    labels_with_term: np.ndarray
    #: The term's count over all labels.
    collection_count: np.ndarray
    #: The number of labels with any text, and the sum of their exact lengths.
    labels: int
    tokens: int


class Scorer(Component):
    """A retrieval model that adds up a weight for each token that document and label share."""

    def weights(self, postings: Postings, short_query: bool) -> np.ndarray:
        """The weight of each match. `short_query` is true for titles."""
        raise NotImplementedError

    def lucene_similarity(self, short_query: bool) -> tuple[str, tuple[float, ...]] | None:
        """The same model in Lucene: a class of `search.similarities` and its arguments."""
        return None

"""The labels whose names a document has."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of
from mltc_toolkit.core.algebra.matrices import masked, with_values
from mltc_toolkit.core.algebra.products import largest_in_rows, summed
from mltc_toolkit.evidence.names.matcher import NameMatcher
from mltc_toolkit.evidence.names.ngrams import NameNgrams
from mltc_toolkit.evidence.names.score import NameScore
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

#: How much a phrase counts on each side, and how much a name that shares only some terms does.
_SIDES = {"heading": 1.0, "text": 0.5}
_PARTIAL_WEIGHT = 0.03
#: Labels without documents get this many places, and more where many true labels are such.
_UNUSED_LABELS = 8
#: About the sum of the weights of the retrievers that find labels with documents.
_RIVALS = 8


@dataclass
class ByName(Retriever):
    """The labels with documents whose names the document has."""

    name = "names"
    needs_labels = False
    matcher = Uses(NameMatcher)

    #: How many labels without documents it finds too. `unused-names` does that better.
    unused: int = 0

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        matcher = self.matcher
        found: list[sparse.csr_array] = []
        for side, weight in _SIDES.items():
            whole = matcher.matches(batch, side)[0]
            trust = weight * matcher.precision[side][whole.indices] * np.sqrt(whole.data)
            partial = matcher.partial_matches(batch, side, matcher.postings)
            found += with_values(whole, trust), with_values(partial, _PARTIAL_WEIGHT * partial.data)
        scores = summed(found)
        is_used = batch.training.popularity[scores.indices] > 0
        used = masked(scores, is_used)
        if not self.unused:
            return used
        return used + largest_in_rows(masked(scores, ~is_used), self.unused)


@dataclass
class ByNameNgrams(Retriever):
    """The labels with documents whose names the title has inside compounds, or inflected."""

    name = "name-ngrams"
    needs_labels = False
    ngrams = Uses(NameNgrams)

    weight: float = 0.3

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        found = self.ngrams.search(batch)
        return masked(found, batch.training.popularity[found.indices] > 0)


@dataclass
class UnusedByName(Retriever):
    """The labels without documents, which no neighbour can speak for, by their names."""

    name = "unused-names"
    needs_labels = False
    scorer = Uses(NameScore)

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        found = self.scorer.search_unused(batch)
        pairs = self.scorer.matcher.pair(batch, group_of(found.indptr), found.indices)
        scores = with_values(found, np.exp(self.scorer.log_odds(batch, pairs)))
        return largest_in_rows(scores, _UNUSED_LABELS + int(_unseen_share(batch.training) * depth))

    def strength(self, training: TrainingSet) -> float:
        """Where most true labels have no documents, it must outvote all the other retrievers."""
        return self.weight * max(1, _RIVALS * _unseen_share(training))


def _unseen_share(training: TrainingSet) -> float:
    """The Good-Turing estimate of the share of the true labels that have no documents."""

    def estimate() -> float:
        popularity = training.popularity
        return (1 + np.count_nonzero(popularity == 1)) / (1 + popularity.sum())

    return training.shared(UnusedByName, estimate)

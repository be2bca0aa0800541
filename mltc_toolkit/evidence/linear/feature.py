"""The margin of the label's own classifier."""

import numpy as np

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.algebra.odds import sigmoid
from mltc_toolkit.core.algebra.products import pick
from mltc_toolkit.core.algebra.selection import rank_in_group
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.linear.svms import LabelSvms
from mltc_toolkit.evidence.names.matcher import SIDES, NameMatcher
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.highlights import heaviest_words

#: What a fully trusted mention of its name adds to the margin of a label without documents.
_NAME_MARGIN = 1.5
#: Makes an SVM's margin, which is about 1 for a clear case, a rough log-odds.
_LOG_ODDS_PER_MARGIN = 4


def rough_probability(margins: np.ndarray) -> np.ndarray:
    return sigmoid(_LOG_ODDS_PER_MARGIN * np.maximum(margins, -9))


class Margin(Feature):
    """The margin of the label's own SVM, and how it compares with the other candidates'."""

    name = "linear"
    columns = (
        *("margin", "rank", "behind-best", "behind-fifth"),
        *("text", "title", "opening", "labels"),
    )
    svms = Uses(LabelSvms)
    matcher = Uses(NameMatcher)

    def score(self, batch: Batch) -> np.ndarray:
        svms = self.svms
        rows = batch.rows
        offsets = batch.offsets
        shares = svms.shares(list(map(batch.vectors, svms.weighted)), rows, batch.labels)
        margins = shares.sum(axis=0) + svms.bias[batch.labels]
        # The label's name stands in for the examples that it lacks.
        trust = sum(self.matcher.trust(batch, side) for side in SIDES)
        margins += _NAME_MARGIN * trust / (1 + svms.examples[batch.labels])
        ranks = rank_in_group(margins, offsets)
        best = reduce_groups(np.maximum, margins, offsets)
        fifth = reduce_groups(np.minimum, np.where(ranks < 5, margins, np.inf), offsets)
        expected_labels = reduce_groups(np.add, rough_probability(margins), offsets)
        return self.by_column(
            {
                "margin": margins,
                "rank": ranks,
                "behind-best": best[rows] - margins,
                "behind-fifth": fifth[rows] - margins,
                "text": shares[0],
                "title": shares[1],
                "opening": shares[2:].sum(axis=0),
                "labels": expected_labels[rows],
            }
        )

    def explain(self, batch: Batch, label: int) -> Explanation:
        """The words that add most to the margin, over all the fields."""
        terms, shares = [], []
        for field, weights in zip(self.svms.weighted, self.svms.weights, strict=True):
            vector = batch.vectors(field)
            terms.append(batch.training.field(field).vocabulary.terms[vector.indices])
            shares.append(vector.data * pick(weights, np.full(vector.nnz, label), vector.indices))
        distinct, which = np.unique(np.concatenate(terms), return_inverse=True)
        totals = np.bincount(which, np.concatenate(shares)) * self.svms.units[label]
        return Explanation(words=heaviest_words(batch, "text", distinct, totals, 5))

"""Closeness in meaning between a document and a label."""

import numpy as np
from scipy.special import softmax

from mltc_embeddings.resource import Encodings
from mltc_embeddings.space import Neighbourhood
from mltc_toolkit.plugin import Batch, Explanation, Feature, Uses

#: A label's share of the softmax adds log-odds in proportion up to a small share, and then by its
#: logarithm. Both values were chosen on training documents of Ohsumed and EURLEX57K.
_WEIGHT = 2.0
_SMALL_SHARE = 0.02


class Meaning(Feature):
    """Closeness in meaning to the label's name, definition and documents, by `--encoder`."""

    name = "encoder"
    columns = (*Neighbourhood.columns, "closeness", "log-odds")
    log_odds_column = "log-odds"
    needs_labels = False
    encodings = Uses(Encodings)
    missing = Encodings.missing

    def score(self, batch: Batch) -> np.ndarray:
        closeness = self.encodings.closeness(batch)
        is_deprecated = batch.training.thesaurus.deprecated
        shares = softmax(np.where(is_deprecated, -np.inf, closeness), axis=1)
        shares[~closeness.any(axis=1)] = 0  # no text speaks for no label
        values = self.encodings.neighbourhood(batch).values(batch)
        values["closeness"] = batch.pick(closeness)
        values["log-odds"] = _WEIGHT * np.log1p(batch.pick(shares) / _SMALL_SHARE)
        return self.by_column(values)

    def explain(self, batch: Batch, label: int) -> Explanation:
        explanation = self.encodings.neighbourhood(batch).explain(batch, label)
        explanation.passage = self.encodings.closest_passage(batch, label)
        return explanation

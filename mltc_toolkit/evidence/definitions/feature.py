"""Matches between a document and the label's definition."""

import numpy as np

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.algebra.products import pair_dots
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.evidence.definitions.index import Definitions
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.highlights import heaviest_words
from mltc_toolkit.training.set import TrainingSet

#: Each match's part in one likeness. They were chosen on Ohsumed's and Makupalat's training sets.
_WEIGHTS = {
    "text-stems": 0.7,
    "text-ngrams": 1.0,
    "text-phrase": 0.25,
    "heading-stems": 0.35,
    "heading-ngrams": 0.45,
    "heading-phrase": 0.2,
}
#: The log-odds for a likeness that is e times the usual one among the document's candidates.
_LOG_ODDS_PER_LIFT = 4.0
#: The likeness covers the label's name too, so it replaces this share of the names' own log-odds.
_REPLACED = 0.92
#: A likeness below this is chance.
_NOISE = 0.1


class DefinitionMatch(Feature):
    """How like the label's definition or scope note the document is."""

    name = "definitions"
    columns = (*_WEIGHTS, "log-odds")
    needs_labels = False
    log_odds_column = "log-odds"
    reads = ("heuristic",)
    definitions = Uses(Definitions)

    def suits(self, training: TrainingSet) -> bool:
        return any(training.thesaurus.definitions)

    def score(self, batch: Batch) -> np.ndarray:
        index = self.definitions
        pairs = batch.rows, batch.labels
        matches = {}
        for side in ("text", "heading"):
            stems = index.stem_queries(batch, side)
            ngrams = index.ngram_queries(batch, side)
            matches[f"{side}-stems"] = pair_dots(stems, index.stems.vectors, *pairs)
            matches[f"{side}-ngrams"] = pair_dots(ngrams, index.ngrams.vectors, *pairs)
            matches[f"{side}-phrase"] = index.best_phrase(batch, side)
        likeness = np.asarray(sum(weight * matches[match] for match, weight in _WEIGHTS.items()))
        is_defined = index.are_defined(batch.labels)
        defined = reduce_groups(np.add, is_defined.astype(np.float32), batch.offsets)

        def usual(values: np.ndarray) -> np.ndarray:
            """The mean over the document's candidates that have a definition."""
            totals = reduce_groups(np.add, values * is_defined, batch.offsets)
            return (totals / defined.clip(min=1))[batch.rows]

        lift = np.log((likeness + _NOISE) / (usual(likeness) + _NOISE))
        names = batch.values("heuristic")[:, 0]
        log_odds = _LOG_ODDS_PER_LIFT * lift - _REPLACED * (names - usual(names))
        # To have no definition is no evidence, either way.
        return self.by_column(matches | {"log-odds": is_defined * log_odds})

    def explain(self, batch: Batch, label: int) -> Explanation:
        stems = self.definitions.stems
        shared = self.definitions.stem_queries(batch, "text").multiply(stems.vectors[[label]])
        terms = stems.vocabulary.terms[shared.indices]
        return Explanation(words=heaviest_words(batch, "text", terms, shared.data, 3))

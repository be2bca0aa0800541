"""Matches of a label's names among the document's lemmas."""

import numpy as np

from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.lemmas.matcher import LemmaMatcher, found_by_lemmas_alone
from mltc_toolkit.evidence.names.matcher import NameMatcher
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.text.lemmas import lemma_languages
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

#: Lemmas are worth their dictionary if they find this share of the true labels that stems miss.
_LEAST_GAIN = 0.03
_FEWEST_GAINED = 5


class LemmaMatches(Feature):
    """How often and how early the label's names occur as lemmas, and how far that is trusted."""

    name = "lemmas"
    columns = ("phrases", "first", "precision")
    lemmas = Uses(LemmaMatcher)
    names = Uses(NameMatcher)

    def suits(self, training: TrainingSet) -> bool:
        if not training.assigned.nnz or not lemma_languages(self.settings):
            return False
        gained, true = found_by_lemmas_alone(training)
        return gained >= max(_FEWEST_GAINED, _LEAST_GAIN * true)

    def score(self, batch: Batch) -> np.ndarray:
        phrases, first = map(batch.pick, self.lemmas.matches(batch))
        precision = (phrases > 0) * self.names.precision["text"][batch.labels]
        return self.by_column({"phrases": phrases, "first": first, "precision": precision})

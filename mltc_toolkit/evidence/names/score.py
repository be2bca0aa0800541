"""How likely a label is from its names alone, by a formula that needs no labelled document."""

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import position_in_group, sizes_of
from mltc_toolkit.core.algebra.matrices import masked
from mltc_toolkit.core.algebra.products import pick, summed
from mltc_toolkit.core.component import State
from mltc_toolkit.evidence.names.index import AnalysedNames
from mltc_toolkit.evidence.names.matcher import SIDES, FormPairs, NameMatcher
from mltc_toolkit.evidence.names.ngrams import NameNgrams
from mltc_toolkit.evidence.resource import Resource, Uses
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

#: The log-odds that one unit of each kind of evidence adds; benchmarks/name_weights.py fits them.
#: Stored trees depend on them, so other values need a new `state_version`.
WEIGHTS = {
    "constant": -6.5,
    "mentions": 0.8,
    "phrase-words": 1.0,
    "nested-in-heading": -2.1,
    "terms": 1.0,
    "prominence": 7.3,
    "heading-ngrams": 2.0,
    "opening-ngrams": 0.9,
    "words": -0.5,
    "synonym": -1.5,
    "foreign": -0.3,
    "qualified": -1.4,
    "generic": -0.5,
    "common": -3.7,
    "headed": 0.3,
}
#: Before any document is seen, a name is taken to be in this many headings and texts.
_PRIOR_MENTIONS = {"heading": 2, "text": 8}
_PRIOR_DOCUMENTS = 20


class NameScore(Resource):
    """Weighs the matches of a label's names by a fixed formula."""

    name = "name-score"
    matcher = Uses(NameMatcher)
    ngrams = Uses(NameNgrams)

    def fit(self, training: TrainingSet) -> None:
        self._traits = training.texts.shared(NameScore, lambda: _traits(AnalysedNames.of(training)))
        self._count(training)

    def update(self, training: TrainingSet) -> None:
        if training.has_new_thesaurus:
            self._traits = _traits(AnalysedNames.of(training))
        self._count(training)

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        """It holds only totals for each label."""

    def save(self) -> State:
        return {
            "traits": self._traits,
            "common": self._common,
            "headed": self._headed,
            "postings": self._postings,
        }

    def load(self, state: State, training: TrainingSet) -> None:
        self._traits = state["traits"]
        self._common = state["common"]
        self._headed = state["headed"]
        self._postings = state["postings"]
        self._weigh_forms()

    def log_odds(self, batch: Batch, pairs: FormPairs) -> np.ndarray:
        """For each pair of a document and a label, those of the label's best form."""
        total = self._priors[pairs.forms]
        for kind, values in self._matches(batch, pairs).items():
            total += np.float32(WEIGHTS[kind]) * values
        return pairs.best(total)

    def evidence(self, batch: Batch, pairs: FormPairs) -> dict[str, np.ndarray]:
        """For each form of each pair, a value for each of `WEIGHTS`."""
        of_forms = {kind: values[pairs.forms] for kind, values in self._of_forms().items()}
        return of_forms | self._matches(batch, pairs)

    def search_unused(self, batch: Batch) -> sparse.csr_array:
        """Documents by the labels without documents whose names they have, if only in part."""
        matcher = self.matcher
        partial = (matcher.partial_matches(batch, side, self._postings) for side in SIDES)
        found = summed([matcher.matches(batch, "text")[0], self.ngrams.search(batch), *partial])
        return masked(found, batch.training.popularity[found.indices] == 0)

    def _of_forms(self) -> dict[str, np.ndarray]:
        """The evidence that depends on no document, for all the forms."""
        traits = self._traits
        return {
            "constant": np.ones(len(traits["words"]), np.float32),
            "words": _log(traits["words"]),
            "foreign": traits["foreign"],
            "qualified": traits["qualified"],
            "generic": _log(traits["containers"]),
            "headed": self._headed.repeat(sizes_of(self.matcher.offsets)),
        }

    def _matches(self, batch: Batch, pairs: FormPairs) -> dict[str, np.ndarray]:
        """The other evidence, for each form of each pair."""
        phrases = self._traits["phrase"][pairs.forms]
        mentions, nested = (pick(each, pairs.rows, phrases) for each in self._phrase_counts(batch))
        is_mentioned = mentions > 0
        terms = self.matcher.coverage(batch, pairs)
        heading_ngrams, opening_ngrams = self.ngrams.coverage(batch, pairs)
        return {
            "mentions": np.log1p(mentions),
            "phrase-words": is_mentioned * _log(self._traits["words"][pairs.forms]),
            "nested-in-heading": nested > 0,
            "terms": terms.text,
            "prominence": terms.prominence,
            "heading-ngrams": heading_ngrams,
            "opening-ngrams": opening_ngrams**2,
            "synonym": position_in_group(pairs.offsets) > 0,
            "common": is_mentioned * self._common[pairs.labels].repeat(sizes_of(pairs.offsets)),
        }

    def _weigh_forms(self) -> None:
        weighted = (np.float32(WEIGHTS[kind]) * each for kind, each in self._of_forms().items())
        self._priors = np.asarray(sum(weighted), np.float32)

    def _count(self, training: TrainingSet) -> None:
        counts, documents = self.matcher.mention_counts(training)
        #: The share of the texts that mention each label: a common phrase says little.
        self._common = (counts["text"] / (documents + _PRIOR_DOCUMENTS)).astype(np.float32)
        in_headings, in_texts = (1 + counts[side] / _PRIOR_MENTIONS[side] for side in SIDES)
        #: How much more often than usual the name stands in a heading, as that of a topic does.
        self._headed = np.log(in_headings / in_texts).astype(np.float32)
        self._postings = self.matcher.postings_of(training.popularity == 0)
        self._weigh_forms()

    def _phrase_counts(self, batch: Batch) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Documents by phrases: all those in the text, and the nested ones in the heading."""

        def count() -> tuple[sparse.csr_array, sparse.csr_array]:
            heading, text = (self.matcher.occurrences(batch, side) for side in SIDES)
            by_phrase = self.matcher.phrases.by_phrase
            return by_phrase(text), by_phrase(heading, only_nested=True)

        return batch.shared(NameScore, count)


def _traits(names: AnalysedNames) -> dict[str, np.ndarray]:
    """What can be said of each form without a document."""
    phrases = names.phrases
    columns = phrases.columns(names.tokens)
    inner = phrases.occurrences(names.tokens)
    longer_forms = np.bincount(inner.phrases[inner.are_nested], minlength=len(phrases.prefixes) + 1)
    return {
        "phrase": columns,
        "words": np.diff(names.tokens.offsets).astype(np.int32),
        "foreign": names.forms.is_foreign,
        "qualified": names.forms.is_qualified,
        "containers": (1 + longer_forms[columns]).astype(np.int32),
    }


def _log(counts: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(counts, 1), dtype=np.float32)

"""Finds the lemmas of the labels' names among the lemmas of a document."""

import math

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of
from mltc_toolkit.core.component import State
from mltc_toolkit.evidence.names.index import AnalysedNames, name_forms
from mltc_toolkit.evidence.resource import Resource
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.text.lemmas import lemma_languages, lemmatized
from mltc_toolkit.text.phrases import PhraseFinder
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

#: About so many documents show what lemmas add.
_SAMPLE = 200


class LemmaMatcher(Resource):
    """Finds the labels' names as phrases of lemmas. It depends on the thesaurus alone."""

    name = "lemmas"

    def fit(self, training: TrainingSet) -> None:
        labels = np.arange(len(training.thesaurus))
        self.phrases = training.texts.shared(LemmaMatcher, lambda: _phrases(training, labels))

    def update(self, training: TrainingSet) -> None:
        if training.has_new_thesaurus:
            self.fit(training)

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        """It has nothing of any document."""

    def save(self) -> State:
        return self.phrases.save()

    def load(self, state: State, training: TrainingSet) -> None:
        self.phrases = PhraseFinder.load(state)

    def matches(self, batch: Batch) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Documents by labels, twice: the number of phrases, and 1 / (1 + the first's position)."""
        return batch.shared(LemmaMatcher, lambda: self.phrases.find(batch.tokens("lemmas")))


def found_by_lemmas_alone(training: TrainingSet) -> tuple[int, int]:
    """In a sample: the true labels whose names occur as lemmas but not as stems, and all."""
    rows = np.arange(0, len(training), math.ceil(len(training) / _SAMPLE))
    documents = training.documents
    sample = AnalysedDocuments([documents[row] for row in rows.tolist()], training.tokenizer)
    true = training.assigned[rows]
    by_stems, _ = AnalysedNames.of(training).phrases.find(sample.tokens("text"))
    by_lemmas, _ = _phrases(training, true.indices).find(sample.tokens("lemmas"))
    gained = (true.multiply(by_lemmas).sign() - by_stems.sign()) > 0
    return int(gained.sum()), true.nnz


def _phrases(training: TrainingSet, labels: np.ndarray) -> PhraseFinder:
    forms = name_forms(training)
    owners = group_of(forms.offsets)
    wanted = np.flatnonzero(np.isin(owners, labels)).tolist()
    languages = lemma_languages(training.tokenizer.settings)
    lemmas = [lemmatized(forms.texts[form], languages) for form in wanted]
    tokens = training.tokenizer(lemmas, [forms.languages[form] for form in wanted])
    return PhraseFinder.build(tokens, owners[wanted], len(training.thesaurus))

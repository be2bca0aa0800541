"""Azarbonyad et al.'s BM25-TITLES baseline: their feature 3 alone, on all labels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.thesaurus import Concept, Thesaurus
from mltc_toolkit.evidence.lexical.mix import Retrieval
from mltc_toolkit.evidence.scorers.native import NativeIndex
from mltc_toolkit.model.methods.baselines.base import Baseline
from mltc_toolkit.text.representations import Heading
from mltc_toolkit.text.tokenizer import Tokenizer
from mltc_toolkit.text.vectors import count_terms, words_by_column
from mltc_toolkit.text.vocabulary import Vocabulary
from mltc_toolkit.training.set import TrainingSet


@dataclass
class Bm25Titles(Baseline):
    """BM25 between a document's title and the titles of each label's documents."""

    name = "bm25-titles"
    uses = ("analyzer", "scorer/bm25")

    #: How many of the documents' most frequent terms are stop words; at most one term in 50.
    stop_words: int = Retrieval.stop_words

    def __post_init__(self) -> None:
        self.check("stop_words", self.stop_words >= 0, "at least 0")

    def learn(self, corpus: Corpus, assigned: sparse.csr_array) -> Mapping[str, float]:
        if not any(document.title for document in corpus):
            raise MltcError(
                f"The method '{self.name}' needs titles, and no document has one. Try --method svm."
            )
        labels = Thesaurus.from_concepts(Concept(id=label) for label in self.label_ids)
        profiles = TrainingSet.of(corpus, labels, self.settings)
        self._use(*Retrieval(stop_words=self.stop_words).counts(profiles, "label-title"))
        return {}

    def vectors(self, documents: Corpus) -> sparse.csr_array:
        return count_terms(documents, self._tokenizer, self._vocabulary, Heading().text)

    def scores(self, vectors: sparse.csr_array) -> np.ndarray:
        return self._index.scores(vectors, self._scorer, short_query=True)

    def words(self, document: Document) -> Mapping[int, str]:
        return words_by_column(document, self._tokenizer, self._vocabulary, Heading().text)

    def requires(self) -> list[str]:
        return ["scorer/bm25"]

    def save(self) -> State:
        return super().save() | {
            "vocabulary": {"terms": self._vocabulary.terms},
            "counts": self._counts,
        }

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        super().load(state, thesaurus)
        self._use(Vocabulary(state["vocabulary"]["terms"]), state["counts"])

    def _use(self, vocabulary: Vocabulary, counts: sparse.csr_array) -> None:
        self._tokenizer = Tokenizer(self.settings)
        self._scorer = registry.create("scorer", "bm25", self.settings)
        self._vocabulary = vocabulary
        self._counts = counts
        self._index = NativeIndex(counts)

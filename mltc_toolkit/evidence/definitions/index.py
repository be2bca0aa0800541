"""The definitions' stems, character 4-grams and key phrases."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of, members_of, offsets_of, reduce_groups
from mltc_toolkit.core.algebra.matrices import with_values
from mltc_toolkit.core.algebra.products import largest_in_rows, pair_dots
from mltc_toolkit.core.component import State
from mltc_toolkit.evidence.resource import Resource
from mltc_toolkit.text.counts import TermCounts, tf_idf
from mltc_toolkit.text.ngrams import character_ngrams
from mltc_toolkit.text.tokens import Tokens
from mltc_toolkit.text.vocabulary import Vocabulary
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

#: Key phrases lie between punctuation and stop words, as in RAKE (Rose et al. 2010). A short word
#: in lower case counts as a stop word, which needs no list for each language.
_DELIMITER = re.compile(r"[,;.:()\n]|\b[a-zà-ÿа-я]{1,3}\b")
#: A phrase with fewer n-grams than these counts for less, since it is soon found by chance.
_TELLING_NGRAMS = 6
#: An n-gram leads to this many labels: those in whose definitions it weighs most.
_POSTINGS = 50


@dataclass(frozen=True, eq=False)
class _Space:
    """The definitions as TF-IDF vectors. A label without one has an empty row."""

    vocabulary: Vocabulary
    #: From 0 for what all the definitions share, to 1 for what only one has.
    idf: np.ndarray
    vectors: sparse.csr_array

    @classmethod
    def of(cls, tokens: Tokens, defined: int) -> Self:
        counts = TermCounts.of(tokens)
        idf = np.log((1 + defined) / counts.frequencies) / np.log(1 + max(1, defined))
        idf = idf.astype(np.float32)
        return cls(counts.vocabulary, idf, tf_idf(counts.counts, idf))

    def queries(self, tokens: Tokens) -> sparse.csr_array:
        """Scaled by the length of the whole text, so that a few matches in it count for little."""
        counts = self.vocabulary.count(tokens)
        lengths = np.sqrt(1 + np.diff(tokens.offsets), dtype=np.float32)[group_of(counts.indptr)]
        return with_values(counts, (1 + np.log(counts.data)) * self.idf[counts.indices] / lengths)

    def save(self) -> State:
        return {"terms": self.vocabulary.terms, "idf": self.idf, "vectors": self.vectors}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(Vocabulary(state["terms"]), state["idf"], state["vectors"])


class Definitions(Resource):
    """Compares documents with each label's name and definition. It needs no labelled document."""

    name = "definitions"

    def fit(self, training: TrainingSet) -> None:
        self.load(training.texts.shared(Definitions, lambda: _index(training)), training)

    def update(self, training: TrainingSet) -> None:
        if training.has_new_thesaurus:
            self.fit(training)

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        """It has nothing of any document."""

    def save(self) -> State:
        return {
            "stems": self.stems.save(),
            "ngrams": self.ngrams.save(),
            "postings": self.postings,
            "offsets": self._offsets,
            "phrases": self._phrases,
            "specificity": self._specificity,
        }

    def load(self, state: State, training: TrainingSet) -> None:
        self.stems = _Space.load(state["stems"])
        self.ngrams = _Space.load(state["ngrams"])
        #: N-grams by labels.
        self.postings = state["postings"]
        #: Label i has the key phrases from `offsets[i]` to `offsets[i + 1]`.
        self._offsets = state["offsets"]
        #: Key phrases by n-grams: each one's share of its phrase.
        self._phrases = state["phrases"]
        self._specificity = state["specificity"]

    def are_defined(self, labels: np.ndarray) -> np.ndarray:
        return self._offsets[labels + 1] > self._offsets[labels]

    def stem_queries(self, batch: Batch, side: str) -> sparse.csr_array:
        return self.stems.queries(batch.tokens(side))

    def ngram_queries(self, batch: Batch, side: str) -> sparse.csr_array:
        return batch.shared((Definitions, side), lambda: self.ngrams.queries(batch.ngrams(side)))

    def best_phrase(self, batch: Batch, side: str) -> np.ndarray:
        """For each pair, how fully this side of the text has one of the label's key phrases."""
        phrases, offsets = members_of(self._offsets, batch.labels)
        present = self.ngram_queries(batch, side).sign()
        coverage = pair_dots(present, self._phrases, batch.rows[group_of(offsets)], phrases)
        return reduce_groups(np.maximum, coverage**2 * self._specificity[phrases], offsets)


def key_phrases(definition: str) -> list[str]:
    return [phrase.strip() for phrase in _DELIMITER.split(definition) if phrase.strip()]


def _index(training: TrainingSet) -> State:
    pairs = zip(training.thesaurus.names, training.thesaurus.definitions, strict=True)
    by_label = [key_phrases(f"{name}\n{text}") if text else [] for name, text in pairs]
    texts = list(map("\n".join, by_label))
    defined = sum(map(bool, texts))
    ngrams = _Space.of(character_ngrams(texts), defined)
    postings = largest_in_rows(sparse.csr_array(ngrams.vectors.T), _POSTINGS)

    phrases = ngrams.vocabulary.count(character_ngrams([p for found in by_label for p in found]))
    weights = ngrams.idf[phrases.indices]
    totals = reduce_groups(np.add, weights, phrases.indptr)
    return {
        "stems": _Space.of(training.tokenizer(texts), defined).save(),
        "ngrams": ngrams.save(),
        "postings": postings,
        "offsets": offsets_of(list(map(len, by_label))),
        "phrases": with_values(phrases, weights / totals[group_of(phrases.indptr)]),
        "specificity": totals / np.diff(phrases.indptr).clip(min=_TELLING_NGRAMS),
    }

"""Our reimplementation of JEX's published algorithm. It shares no code or word list with JEX.

The algorithm is that of Pouliquen et al. (2003) and Steinberger et al. (2012).
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of
from mltc_toolkit.core.algebra.matrices import with_values
from mltc_toolkit.core.algebra.products import largest_in_rows
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.model.methods.baselines.base import Baseline
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.tokenizer import Tokenizer
from mltc_toolkit.text.vectors import count_terms, tokens_of, words_by_column
from mltc_toolkit.text.vocabulary import Vocabulary

#: The shares of the cosine, Okapi and the dot product in a label's score.
_MIX = 0.61, 0.21, 0.18
#: In a corpus of fewer words, JEX's floors would leave most labels without a keyword.
_SMALL = 500_000


@dataclass
class Jex(Baseline):
    """Our reimplementation of JEX's published algorithm: each label's weighted keywords."""

    name = "jex"

    #: How many of the documents' most frequent terms are stop words; at most one term in 50.
    stop_words: int = 100
    #: Leave out documents with fewer words.
    min_words: int = 0
    #: Leave out labels with fewer documents.
    min_documents: int = 1
    #: Leave out words with fewer uses: 4, or 1 in a small corpus.
    min_uses: int | None = None
    #: The log-likelihood from which a word is a document's keyword: 5, or 2 in a small corpus.
    min_likelihood: float | None = None
    #: The larger it is, the less a word counts that many labels share.
    beta: float = 10.0
    #: A label keeps the words of at least this weight.
    min_weight: float = 0.0
    #: The most words that a label keeps.
    associates: int = 5000

    def __post_init__(self) -> None:
        for option in ("stop_words", "min_words", "min_uses", "min_likelihood", "min_weight"):
            self.check(option, (getattr(self, option) or 0) >= 0, "at least 0")
        for option in ("min_documents", "associates"):
            self.check(option, getattr(self, option) >= 1, "at least 1")
        self.check("beta", self.beta > 0, "above 0")

    def learn(self, corpus: Corpus, assigned: sparse.csr_array) -> Mapping[str, float]:
        self._tokenizer = Tokenizer(self.settings)
        terms = TermCounts().extended(tokens_of(corpus, self._tokenizer))
        is_long = terms.counts.sum(axis=1) >= self.min_words
        counts = terms.counts[is_long]
        assigned = assigned[is_long]
        uses = counts.sum(axis=0, dtype=np.float64)
        fewest, likelihood = (1, 2.0) if uses.sum() < _SMALL else (4, 5.0)
        words = uses >= (fewest if self.min_uses is None else self.min_uses)
        commonest_first = np.argsort(-uses, kind="stable")
        words[commonest_first[: min(self.stop_words, len(uses) // 50)]] = False
        self._vocabulary = Vocabulary(terms.vocabulary.terms[words])
        floor = likelihood if self.min_likelihood is None else self.min_likelihood
        weights = self._associates(_keywords(counts[:, words], floor), assigned)
        if not weights.nnz:
            raise MltcError(
                f"The method '{self.name}' found no keyword in these documents. Give it more text, "
                "or lower its floors, such as jex.min-likelihood."
            )
        self._use(weights)
        return {}

    def vectors(self, documents: Corpus) -> sparse.csr_array:
        return count_terms(documents, self._tokenizer, self._vocabulary)

    def scores(self, vectors: sparse.csr_array) -> np.ndarray:
        # Each measure is divided by its maximum, which cancels the document's own length.
        dots = self.evidence(vectors)
        measures = dots / self._lengths, (vectors @ self._okapi).toarray(), dots
        cosine, okapi, dot = (
            share * measure / measure.max(axis=1, keepdims=True).clip(min=1e-30)
            for share, measure in zip(_MIX, measures, strict=True)
        )
        return cosine + okapi + dot

    def evidence(self, vectors: sparse.csr_array) -> np.ndarray:
        return (vectors @ self._weights).toarray()

    def words(self, document: Document) -> Mapping[int, str]:
        return words_by_column(document, self._tokenizer, self._vocabulary)

    def save(self) -> State:
        return super().save() | {
            "vocabulary": {"terms": self._vocabulary.terms},
            "weights": self._weights,
        }

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        super().load(state, thesaurus)
        self._tokenizer = Tokenizer(self.settings)
        self._vocabulary = Vocabulary(state["vocabulary"]["terms"])
        self._use(state["weights"])

    def _use(self, weights: sparse.csr_array) -> None:
        """`weights` is words by labels."""
        labels = weights.indices
        values = weights.data.astype(np.float64)
        sizes = np.bincount(labels, minlength=weights.shape[1])
        described = np.count_nonzero(sizes)
        label_frequency = np.diff(weights.indptr)
        idf = np.log((described - label_frequency + 0.5) / (label_frequency + 0.5)).clip(min=0)
        relative_sizes = sizes[labels] * described / weights.nnz
        okapi = idf[group_of(weights.indptr)] * values / (values + relative_sizes)
        self._weights = weights
        self._okapi = with_values(weights, okapi)
        self._lengths = np.sqrt(np.bincount(labels, values**2, len(sizes))).clip(min=1e-30)

    def _associates(
        self, keywords: sparse.csr_array, assigned: sparse.csr_array
    ) -> sparse.csr_array:
        """Words by labels. A document's vote for a keyword is split among its labels."""
        frequent = assigned.sum(axis=0) >= self.min_documents
        share = 1 / np.diff(assigned.indptr)[group_of(assigned.indptr)]
        shares = with_values(assigned, share * frequent[assigned.indices])
        votes = sparse.csr_array(shares.T @ keywords)
        votes.eliminate_zeros()
        label_frequency = np.bincount(votes.indices)[votes.indices]
        votes.data *= np.log1p(label_frequency.max(initial=0) / (self.beta * label_frequency))
        votes.data[votes.data < self.min_weight] = 0
        votes.eliminate_zeros()
        return sparse.csr_array(largest_in_rows(votes, min(self.associates, votes.shape[1])).T)


def _keywords(counts: sparse.csr_array, floor: float) -> sparse.csr_array:
    """1 where a word is more frequent in a document than in the corpus, by Dunning's G²."""
    counts = counts.astype(np.float64)
    observed = counts.data
    length = counts.sum(axis=1)[group_of(counts.indptr)]
    overall = counts.sum(axis=0)[counts.indices]
    size = counts.sum()
    rate = (observed + overall) / (length + size)
    expected = length * rate
    g2 = 2 * (observed * np.log(observed / expected) + overall * np.log(overall / (size * rate)))
    is_keyword = (observed > expected) & (g2 >= floor)
    return with_values(counts, is_keyword.astype(np.float64))

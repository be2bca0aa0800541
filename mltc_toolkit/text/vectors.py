"""Documents as the rows of a matrix, for classifiers that take plain feature vectors."""

from collections.abc import Callable, Iterator
from itertools import chain
from operator import attrgetter

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.algebra.matrices import csr, stacked
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document, batched
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.text.counts import TermCounts, tf_idf
from mltc_toolkit.text.tokenizer import Tokenizer
from mltc_toolkit.text.tokens import Tokens
from mltc_toolkit.text.vocabulary import Vocabulary

#: Gives the part of a document that is read.
TextOf = Callable[[Document], str]
_FULL_TEXT = attrgetter("full_text")
_DOCUMENTS_AT_ONCE = 1024


class Vectorizer:
    """TF-IDF of title and text, or documents' ready-made features as they are."""

    def __init__(self, settings: Settings) -> None:
        self._tokenizer = Tokenizer(settings)
        self._vocabulary = Vocabulary()
        self._idf = np.empty(0, np.float32)
        #: Columns by the name of a ready-made feature; None for text.
        self._features: dict[str, int] | None = None

    def fit(self, corpus: Corpus) -> sparse.csr_array:
        """Learn the columns, and return the corpus's matrix."""
        if corpus and corpus[0].features is not None:
            names = dict.fromkeys(name for document in corpus for name in document.features or ())
            self._features = {name: column for column, name in enumerate(names)}
            return self.transform(corpus)
        self._check_kind(corpus)
        terms = TermCounts().extended(tokens_of(corpus, self._tokenizer))
        # A term of one document says nothing about another.
        repeated = terms.frequencies >= min(2, terms.frequencies.max(initial=0))
        self._vocabulary = Vocabulary(terms.vocabulary.terms[repeated])
        self._idf = terms.idf[repeated]
        return tf_idf(terms.counts[:, np.flatnonzero(repeated)], self._idf).sorted_indices()

    def transform(self, documents: Corpus) -> sparse.csr_array:
        self._check_kind(documents)
        if self._features is None:
            counts = count_terms(documents, self._tokenizer, self._vocabulary)
            return tf_idf(counts, self._idf).sorted_indices()
        known = self._features
        rows = [
            {
                known[name]: value
                for name, value in (document.features or {}).items()
                if name in known
            }
            for document in documents
        ]
        return csr(
            offsets_of([len(row) for row in rows]),
            np.array([column for row in rows for column in row], np.int32),
            np.array([value for row in rows for value in row.values()], np.float32),
            len(known),
        ).sorted_indices()

    def words(self, document: Document) -> dict[int, str]:
        """The document's word, or feature name, behind each of its columns."""
        if self._features is not None:
            known = self._features
            return {known[name]: name for name in document.features or () if name in known}
        return words_by_column(document, self._tokenizer, self._vocabulary)

    def save(self) -> State:
        if self._features is not None:
            return {"features": list(self._features)}
        return {"terms": self._vocabulary.terms, "idf": self._idf}

    def load(self, state: State) -> None:
        if "features" in state:
            self._features = {name: column for column, name in enumerate(state["features"])}
        else:
            self._vocabulary, self._idf = Vocabulary(state["terms"]), state["idf"]

    def _check_kind(self, documents: Corpus) -> None:
        for document in documents:
            if (document.features is None) != (self._features is None):
                raise MltcError(
                    f"The model works on {_kind(self._features)}, but document {document.id} has "
                    f"{_kind(document.features)}."
                )


def tokens_of(
    documents: Corpus, tokenizer: Tokenizer, text: TextOf = _FULL_TEXT
) -> Iterator[Tokens]:
    """The documents' terms, each in its own language, in at least one part."""
    for part in chain([[]], batched(documents, _DOCUMENTS_AT_ONCE)):
        yield tokenizer(map(text, part), tokenizer.languages(part))


def count_terms(
    documents: Corpus, tokenizer: Tokenizer, vocabulary: Vocabulary, text: TextOf = _FULL_TEXT
) -> sparse.csr_array:
    return stacked(map(vocabulary.count, tokens_of(documents, tokenizer, text)), len(vocabulary))


def words_by_column(
    document: Document, tokenizer: Tokenizer, vocabulary: Vocabulary, text: TextOf = _FULL_TEXT
) -> dict[int, str]:
    [language] = tokenizer.languages([document])
    columns = vocabulary.columns(tokenizer([text(document)], [language]).terms).tolist()
    pairs = zip(columns, tokenizer.words(text(document), language), strict=True)
    return {column: word for column, word in pairs if column >= 0}


def _kind(features: object) -> str:
    return "text" if features is None else "ready-made features"

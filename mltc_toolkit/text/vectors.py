"""Documents as the rows of a matrix, for classifiers that take plain feature vectors."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.groups import offsets_of
from mltc_toolkit.algebra.matrices import csr, stacked
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document, batched
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.errors import MltcError
from mltc_toolkit.text.counts import TermCounts, tf_idf
from mltc_toolkit.text.tokenizer import Tokenizer
from mltc_toolkit.text.tokens import Tokens
from mltc_toolkit.text.vocabulary import Vocabulary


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
        field = TermCounts().extended(self._tokens(corpus))
        # A term of one document says nothing about another.
        repeated = field.frequencies >= min(2, field.frequencies.max(initial=0))
        self._vocabulary = Vocabulary().extended(field.vocabulary.terms[repeated])
        self._idf = field.idf[repeated]
        return tf_idf(field.counts[:, np.flatnonzero(repeated)], self._idf).sorted_indices()

    def transform(self, documents: Corpus) -> sparse.csr_array:
        self._check_kind(documents)
        if self._features is None:
            parts = chain([self._tokenizer([])], self._tokens(documents))
            counts = stacked(map(self._vocabulary.count, parts), len(self._vocabulary))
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
        columns = self._vocabulary.columns(self._tokenizer([document.full_text]).terms).tolist()
        pairs = zip(columns, self._tokenizer.words(document.full_text), strict=True)
        return {column: word for column, word in pairs if column >= 0}

    def save(self) -> State:
        if self._features is not None:
            return {"features": list(self._features)}
        return {"terms": self._vocabulary.terms, "idf": self._idf}

    def load(self, state: State) -> None:
        if "features" in state:
            self._features = {name: column for column, name in enumerate(state["features"])}
        else:
            self._vocabulary, self._idf = Vocabulary(state["terms"]), state["idf"]

    def _tokens(self, documents: Corpus) -> Iterator[Tokens]:
        return (self._tokenizer(d.full_text for d in part) for part in batched(documents, 1024))

    def _check_kind(self, documents: Corpus) -> None:
        for document in documents:
            if (document.features is None) != (self._features is None):
                kinds = ["text", "ready-made features"][:: 1 if self._features is None else -1]
                raise MltcError(
                    f"The model works on {kinds[0]}, but document {document.id} has {kinds[1]}."
                )

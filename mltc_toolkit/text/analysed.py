"""Documents that are analysed once for all the components that read them."""

from collections.abc import Callable, Hashable
from datetime import date
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.ngrams import character_ngrams
from mltc_toolkit.text.tokenizer import Tokenizer
from mltc_toolkit.text.tokens import Tokens

T = TypeVar("T")


class Memo:
    """Keeps results that several components need."""

    @cached_property
    def _results(self) -> dict[Hashable, Any]:
        return {}

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, run only the first time that this key is asked for.

        The toolkit's own keys each hold a class, so no plugin's key can meet one.
        """
        results = self._results
        if key not in results:
            results[key] = compute()
        return results[key]


class AnalysedDocuments(Memo):
    def __init__(self, documents: Corpus, tokenizer: Tokenizer) -> None:
        self.documents = documents
        self.tokenizer = tokenizer

    def texts(self, representation: str) -> list[str]:
        shown = self.tokenizer.representation(representation)
        return [shown.text(document) for document in self.documents]

    def tokens(self, representation: str) -> Tokens:
        """The terms of a document representation, such as "title" or "text"."""
        return self._analysed(
            representation, "terms", partial(self.tokenizer, languages=self.languages)
        )

    def ngrams(self, representation: str) -> Tokens:
        """Its words' character n-grams."""
        return self._analysed(representation, "n-grams", character_ngrams)

    def counts(self, representation: str, field: TermCounts) -> sparse.csr_array:
        """Documents by the field's terms."""
        tokens = self.tokens(representation)
        return self.shared((tokens, field), lambda: field.count(tokens))

    @cached_property
    def languages(self) -> list[str]:
        """The language in which each document is analysed."""
        return self.tokenizer.languages(self.documents)

    @cached_property
    def days(self) -> np.ndarray:
        return days_of(self.documents)

    def _analysed(
        self, representation: str, kind: str, analyse: Callable[[list[str]], Tokens]
    ) -> Tokens:
        """Representations with the same texts, as a short document's are, share their tokens."""

        def find() -> Tokens:
            texts = self.texts(representation)
            earlier = self.shared((Tokens, kind), list[tuple[list[str], Tokens]])
            for known, tokens in earlier:
                if known == texts:
                    return tokens
            earlier.append((texts, analyse(texts)))
            return earlier[-1][1]

        return self.shared((Tokens, kind, representation), find)


def days_of(documents: Corpus) -> np.ndarray:
    """Dates as day numbers, the middle of a year or month if that is all; NaN if unknown."""
    return np.array([_day(document) for document in documents], np.float32)


def _day(document: Document) -> float:
    if not document.date:
        return np.nan
    middle = {4: "-07-01", 7: "-15"}.get(len(document.date), "")
    try:
        return date.fromisoformat(document.date[:10] + middle).toordinal()
    except ValueError:
        raise MltcError(
            f"Document {document.id} has the date '{document.date}'. Write it as 2004-05-01."
        ) from None

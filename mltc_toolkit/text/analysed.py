"""Documents that are analysed once for all the features that read them."""

from collections.abc import Callable, Hashable, Iterator
from datetime import date
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from mltc_toolkit.core.corpus import Corpus, Document, batched
from mltc_toolkit.errors import MltcError
from mltc_toolkit.parallel import map_threads
from mltc_toolkit.registry import registry
from mltc_toolkit.text.tokenizer import Tokenizer
from mltc_toolkit.text.tokens import Tokens

T = TypeVar("T")


class Shared:
    """Keeps results that several features need."""

    @cached_property
    def _shared(self) -> dict[Hashable, Any]:
        return {}

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, run only the first time that this key is asked for."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]


class AnalysedDocuments(Shared):
    def __init__(self, documents: Corpus, tokenizer: Tokenizer) -> None:
        self.documents = documents
        self.tokenizer = tokenizer

    def in_parts(self, work: Callable[["AnalysedDocuments"], T]) -> Iterator[T]:
        """`work` on a few documents at a time, on all cores, so that their tokens are not kept."""
        parts = (AnalysedDocuments(part, self.tokenizer) for part in batched(self.documents, 1024))
        return map_threads(work, parts, self.tokenizer.settings)

    def texts(self, representation: str) -> list[str]:
        shown = registry.create("representation", representation, self.tokenizer.settings)
        return [shown.text(document) for document in self.documents]

    def tokens(self, representation: str) -> Tokens:
        """The terms of a document representation, such as "title" or "text"."""
        return self.shared(representation, lambda: self.tokenizer(self.texts(representation)))

    @cached_property
    def days(self) -> np.ndarray:
        """Dates as day numbers, the middle of a year or month if that is all; NaN if unknown."""
        return np.array([_day(document) for document in self.documents], np.float32)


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

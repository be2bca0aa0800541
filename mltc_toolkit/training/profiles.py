"""The training set as features, retrievers and label representations see it."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy import sparse

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.training.index import Field, texts_are_gone
from mltc_toolkit.training.set import Change, TrainingSet

T = TypeVar("T")


class Profiles:
    """The labelled documents that may be learned from: a row for each, and no hidden ones.

    Each member is made when it is first used, so a component pays only for what it reads.
    """

    def __init__(self, training: TrainingSet, change: Change | None = None) -> None:
        self.training, self._change = training, change
        self.thesaurus, self.tokenizer = training.thesaurus, training.tokenizer
        #: `shared(key, compute)` computes once for these documents.
        self.shared = training.shared

    def __len__(self) -> int:
        return len(self.training.visible)

    @property
    def popularity(self) -> np.ndarray:
        """The number of documents with each label."""
        return self.training.popularity

    @cached_property
    def assigned(self) -> sparse.csr_array:
        """Documents by labels, 1 where assigned."""
        return self.training.assigned[self.training.visible]

    @cached_property
    def by_label(self) -> sparse.csr_array:
        """Labels by documents."""
        return sparse.csr_array(self.assigned.T)

    @cached_property
    def ids(self) -> Sequence[str]:
        return self._visible(self.training.ids)

    @cached_property
    def titles(self) -> Sequence[str]:
        return self._visible(self.training.titles)

    @cached_property
    def days(self) -> np.ndarray:
        """Dates as day numbers; NaN if unknown."""
        return self.training.days[self.training.visible]

    @cached_property
    def documents(self) -> Corpus:
        """Every row's document. A saved model does not keep them."""
        if not self.training.index.has_all_texts:
            raise texts_are_gone()
        return self._visible(self.training.index.documents)

    @cached_property
    def added(self) -> AnalysedDocuments:
        """The documents of the last rows: all of them in `fit`, and the new ones in `update`."""
        index = self.training.index
        if self._change is None and index.has_all_texts:
            return AnalysedDocuments(self.documents, self.tokenizer)
        return AnalysedDocuments(self._change.added if self._change else [], self.tokenizer)

    @cached_property
    def kept(self) -> np.ndarray:
        """In `update`, the former rows of the documents that come before `added`."""
        if self._change is None:
            return np.empty(0, np.int64)
        # A view that hides rows changes only in its labels.
        return np.arange(len(self)) if len(self.training.hidden) else self._change.kept

    def field(self, representation: str, bigrams: bool = False) -> TermCounts:
        """The documents' term counts. Those asked for while fitting are saved and updated."""

        def visible() -> TermCounts:
            field = self.training.field(Field(representation, bigrams))
            counts = field.counts[self.training.visible].astype(np.float32)
            return TermCounts(field.vocabulary, counts, bigrams)

        return self.shared((Profiles, representation, bigrams), visible)

    def _visible(self, rows: Sequence[T]) -> list[T]:
        return [row for row, shown in zip(rows, self.training.is_visible, strict=True) if shown]

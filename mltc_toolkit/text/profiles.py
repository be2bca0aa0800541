"""The labelled documents that features learn from, and what is kept of them."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.matrices import masked, stacked
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.labels import label_matrix
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.errors import MltcError
from mltc_toolkit.text.analysed import AnalysedDocuments, Shared
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.tokenizer import Tokenizer, hashes
from mltc_toolkit.text.tokens import Tokens


class Profiles(Shared):
    """A row for each labelled document. A label is a position in `thesaurus`."""

    def __init__(self, corpus: Corpus, thesaurus: Thesaurus, settings: Settings) -> None:
        self.thesaurus = thesaurus
        self.tokenizer = Tokenizer(settings)
        #: The documents of the last rows: all of them at first, and the new ones after an update.
        self.added = AnalysedDocuments(corpus, self.tokenizer)
        #: After an update, the former rows of the documents that come before `added`.
        self.kept = np.empty(0, np.int64)
        #: Documents by labels, 1 where assigned.
        self.assigned = label_matrix(corpus, thesaurus)
        #: The assignments of concepts that an update took out. They return if the concepts do.
        self._withheld = sparse.csr_array(self.assigned.shape, dtype=np.float32)
        self.ids: Sequence[str] = [str(document.id) for document in corpus]
        self.titles: Sequence[str] = list(map(title_of, corpus))
        self.days = self.added.days
        # By these, a model that keeps no ids can still replace or remove a document.
        self._keys = hashes(self.ids)
        self._documents: Corpus | None = corpus
        self._fields: dict[str, TermCounts] = {}
        self._whole: tuple[Profiles, np.ndarray] | None = None

    def __len__(self) -> int:
        return self.assigned.shape[0]

    @property
    def documents(self) -> Corpus:
        """Every row's document. A saved model does not keep them."""
        if self._documents is None:
            raise MltcError(
                "A feature asks for the training documents, which a model does not keep. Run fit "
                "again, or give the feature `save`, `load` and `update` methods."
            )
        return self._documents

    @cached_property
    def by_label(self) -> sparse.csr_array:
        """Labels by documents."""
        return sparse.csr_array(self.assigned.T)

    @cached_property
    def popularity(self) -> np.ndarray:
        """The number of documents with each label."""
        return np.bincount(self.assigned.indices, minlength=len(self.thesaurus))

    def field(self, representation: str, bigrams: bool = False) -> TermCounts:
        """The documents' term counts. Those asked for while fitting are saved and updated."""
        key = representation + "+bigrams" * bigrams
        if key not in self._fields and self._whole:
            profiles, rows = self._whole
            field = profiles.field(representation, bigrams)
            self._fields[key] = replace(field, counts=field.counts[rows])
        elif key not in self._fields:
            whole = self.added
            if len(whole.documents) != len(self):
                whole = AnalysedDocuments(self.documents, self.tokenizer)
            self._fields[key] = TermCounts(bigrams=bigrams).extended(_tokens(whole, key))
        return self._fields[key]

    def describe_added(
        self, key: Hashable, describe: Callable[[AnalysedDocuments], sparse.csr_array]
    ) -> sparse.csr_array:
        """A row for each of `added`, made from that document alone, so that folds share it."""
        if self._whole:
            return self._whole[0].describe_added(key, describe)[self._whole[1]]

        def describe_all() -> sparse.csr_array:
            none = describe(AnalysedDocuments([], self.tokenizer))
            return stacked(chain([none], self.added.in_parts(describe)), none.shape[1])

        return self.shared(key, describe_all)

    def has(self, ids: Collection[str]) -> np.ndarray:
        """Whether each id is a row's."""
        return np.isin(hashes(ids), self._keys)

    def updated(self, added: Corpus, removed: Collection[str], thesaurus: Thesaurus) -> Self:
        """New profiles, in which an added document replaces one with its id."""
        new = type(self)(added, thesaurus, self.tokenizer.settings)
        gone = np.concatenate((hashes(removed), new._keys))
        kept = new.kept = np.flatnonzero(~np.isin(self._keys, gone))
        every = stacked([(self.assigned + self._withheld)[kept], new.assigned], len(thesaurus))
        retired = thesaurus.deprecated[every.indices]
        new.assigned, new._withheld = masked(every, ~retired), masked(every, retired)
        new.ids = [*(self.ids[row] for row in kept.tolist()), *new.ids]
        new.titles = [*(self.titles[row] for row in kept.tolist()), *new.titles]
        new.days = np.concatenate((self.days[kept], new.days))
        new._keys = np.concatenate((self._keys[kept], new._keys))
        old = self._documents
        new._documents = None if old is None else [*(old[row] for row in kept.tolist()), *added]
        new._fields = {
            key: field.extended(_tokens(new.added, key), kept)
            for key, field in self._fields.items()
        }
        return new

    def take(self, rows: np.ndarray) -> Self:
        """Profiles of some of the documents, which share the work of analysing them."""
        part = type(self)(
            [self.documents[row] for row in rows], self.thesaurus, self.tokenizer.settings
        )
        part._whole = self, rows
        return part

    def release_documents(self) -> None:
        """Drop the texts, once the features have learned from them."""
        self.added, self._documents = AnalysedDocuments([], self.tokenizer), None

    def forget_titles(self) -> None:
        self.ids = self.titles = [""] * len(self)

    def save(self) -> State:
        return {
            "assigned": self.assigned,
            "withheld": self._withheld,
            "ids": self.ids,
            "titles": self.titles,
            "days": self.days,
            "keys": self._keys,
            "fields": {key: field.save() for key, field in self._fields.items()},
        }

    @classmethod
    def load(cls, state: State, thesaurus: Thesaurus, settings: Settings) -> Self:
        loaded = cls([], thesaurus, settings)
        loaded.release_documents()
        loaded.assigned, loaded._withheld = state["assigned"], state["withheld"]
        loaded.days = state["days"]
        loaded.ids, loaded.titles, loaded._keys = state["ids"], state["titles"], state["keys"]
        loaded._fields = {key: TermCounts.load(field) for key, field in state["fields"].items()}
        return loaded


def title_of(document: Document) -> str:
    return document.title or document.text[:100]


def _tokens(documents: AnalysedDocuments, field: str) -> Iterator[Tokens]:
    return documents.in_parts(lambda part: part.tokens(field.removesuffix("+bigrams")))

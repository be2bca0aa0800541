"""The labelled documents that components learn from, and the views and changes of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of
from mltc_toolkit.core.algebra.matrices import csr, masked, stacked
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.labels import label_matrix
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.text.analysed import Memo, days_of
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.tokenizer import Tokenizer, hashes
from mltc_toolkit.training.index import Field, TermIndex
from mltc_toolkit.training.shards import records_of


def _no_positions() -> np.ndarray:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Change:
    """How a training set differs from the one before it.

    Its rows are the former rows `kept`, followed by the documents `added`. Concepts keep their
    positions, and new ones come last.
    """

    kept: np.ndarray
    added: Corpus
    #: Labels whose names start afresh: renamed concepts, and those that play new ones.
    renewed: np.ndarray = field(default_factory=_no_positions)


@dataclass(frozen=True, eq=False)
class TrainingSet(Memo):
    """A row for each document. A label is a position in `thesaurus`.

    Nothing changes it: `hiding`, `without_labels` and `updated` give another.
    """

    thesaurus: Thesaurus
    #: Documents by labels, 1 where assigned: what there is to learn.
    assigned: sparse.csr_array
    #: The same as the documents gave it, so that a retired concept can come back.
    catalogued: sparse.csr_array
    #: Documents by labels, 1 where a person turned the label down.
    rejected: sparse.csr_array
    ids: Sequence[str]
    #: The title or, for a document without one, the start of the text.
    titles: Sequence[str]
    #: Hashes, by which a model that keeps no ids and titles still knows its documents.
    id_hashes: np.ndarray
    title_hashes: np.ndarray
    #: Dates as day numbers; NaN if unknown.
    days: np.ndarray
    index: TermIndex
    #: The rows that a fold holds out. They keep their numbers and terms, and have no labels.
    hidden: np.ndarray = field(default_factory=_no_positions)

    @classmethod
    def of(cls, corpus: Corpus, thesaurus: Thesaurus, settings: Settings) -> Self:
        """From documents whose labels are spelled as the thesaurus's ids."""
        records = records_of(corpus)
        ids, titles = [str(record.id) for record in records], [record.title for record in records]
        if not all(titles):
            titles = list(map(title_of, corpus))
        assigned = label_matrix(records, thesaurus)
        return cls(
            thesaurus=thesaurus,
            assigned=assigned,
            catalogued=assigned,
            rejected=_rejections(records, thesaurus),
            ids=ids,
            titles=titles,
            id_hashes=hashes(ids),
            title_hashes=hashes(titles),
            days=days_of(records),
            index=TermIndex(Tokenizer(settings), corpus),
        )

    def __len__(self) -> int:
        """The number of rows, hidden ones too."""
        return self.assigned.shape[0]

    @property
    def tokenizer(self) -> Tokenizer:
        return self.index.tokenizer

    @cached_property
    def is_visible(self) -> np.ndarray:
        """For each row, whether it may be learned from."""
        return np.bincount(self.hidden, minlength=len(self)) == 0

    @cached_property
    def visible(self) -> np.ndarray:
        """The rows that may be learned from."""
        return np.flatnonzero(self.is_visible)

    @cached_property
    def by_label(self) -> sparse.csr_array:
        """Labels by documents."""
        return sparse.csr_array(self.assigned.T)

    @cached_property
    def popularity(self) -> np.ndarray:
        """The number of documents with each label."""
        return np.bincount(self.assigned.indices, minlength=len(self.thesaurus))

    def field(self, field: Field) -> TermCounts:
        """Every row's term counts, with the frequencies of the visible rows."""
        counts = self.index.field(field)
        if not len(self.hidden):
            return counts
        return self.shared(field, lambda: counts.ignoring(self.hidden))

    def visible_rows(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """A matrix with a row for each document, with the hidden ones emptied."""
        if not len(self.hidden):
            return matrix
        return masked(matrix, np.repeat(self.is_visible, np.diff(matrix.indptr)))

    def has(self, ids: Collection[str]) -> np.ndarray:
        """Whether each id is a row's."""
        return np.isin(hashes(ids), self.id_hashes)

    def hiding(self, rows: np.ndarray) -> Self:
        """A fold: the view in which nothing may be learned from some rows."""
        view = replace(self, hidden=np.union1d(self.hidden, rows).astype(np.int64))
        assigned, rejected = map(view.visible_rows, (self.assigned, self.rejected))
        return replace(view, assigned=assigned, catalogued=assigned, rejected=rejected)

    def without_labels(self, labels: np.ndarray) -> tuple[Self, Change]:
        """The view in which some labels play concepts that have just been added."""
        assigned = masked(self.assigned, ~np.isin(self.assigned.indices, labels))
        view = replace(self, assigned=assigned, catalogued=assigned)
        return view, Change(np.arange(len(self)), [], labels)

    def updated(
        self, added: Corpus, removed: Collection[str], thesaurus: Thesaurus
    ) -> tuple[Self, Change]:
        """An added document replaces one with its id, and a successor inherits its concept's."""
        new = self.of(added, thesaurus, self.tokenizer.settings)
        gone = np.concatenate((hashes(removed), new.id_hashes))
        kept = np.flatnonzero(~np.isin(self.id_hashes, gone))
        catalogued = stacked([self.catalogued[kept], new.catalogued], len(thesaurus))
        updated = type(self)(
            thesaurus=thesaurus,
            assigned=_current(catalogued, thesaurus),
            catalogued=catalogued,
            rejected=stacked([self.rejected[kept], new.rejected], len(thesaurus)),
            ids=[*(self.ids[row] for row in kept.tolist()), *new.ids],
            titles=[*(self.titles[row] for row in kept.tolist()), *new.titles],
            id_hashes=np.concatenate((self.id_hashes[kept], new.id_hashes)),
            title_hashes=np.concatenate((self.title_hashes[kept], new.title_hashes)),
            days=np.concatenate((self.days[kept], new.days)),
            index=self.index.updated(kept, added),
        )
        names = zip(self.thesaurus.names, thesaurus.names, strict=False)
        return updated, Change(kept, added, np.flatnonzero([old != now for old, now in names]))

    def anonymous(self) -> Self:
        return replace(self, ids=[""] * len(self), titles=[""] * len(self))

    def save(self) -> State:
        return {
            "assigned": self.assigned,
            "catalogued": self.catalogued,
            "rejected": self.rejected,
            "ids": self.ids,
            "titles": self.titles,
            "id_hashes": self.id_hashes,
            "title_hashes": self.title_hashes,
            "days": self.days,
            "fields": self.index.save(),
        }

    @classmethod
    def load(cls, state: State, thesaurus: Thesaurus, settings: Settings) -> Self:
        return cls(
            thesaurus=thesaurus,
            assigned=state["assigned"],
            catalogued=state["catalogued"],
            rejected=state["rejected"],
            ids=state["ids"],
            titles=state["titles"],
            id_hashes=state["id_hashes"],
            title_hashes=state["title_hashes"],
            days=state["days"],
            index=TermIndex.load(state["fields"], Tokenizer(settings), len(state["days"])),
        )


def title_of(document: Document) -> str:
    return document.title or document.text[:100]


def _rejections(records: Corpus, thesaurus: Thesaurus) -> sparse.csr_array:
    """A label that a document both has and rejects counts as assigned."""
    rows = np.flatnonzero([bool(record.rejected) for record in records])
    verdicts = [
        Document(labels=tuple(set(records[row].rejected) - set(records[row].labels)))
        for row in rows.tolist()
    ]
    found = label_matrix(verdicts, thesaurus)
    cells = rows[group_of(found.indptr)], found.indices
    return sparse.csr_array((found.data, cells), (len(records), len(thesaurus)))


def _current(catalogued: sparse.csr_array, thesaurus: Thesaurus) -> sparse.csr_array:
    """A retired concept's assignments go to its sole successor, or else are left out."""
    heirs = np.arange(len(thesaurus))
    for label in np.unique(catalogued.indices[thesaurus.deprecated[catalogued.indices]]).tolist():
        heir = thesaurus.heir(label)
        heirs[label] = label if heir is None else heir
    labels = heirs[catalogued.indices]
    moved = csr(catalogued.indptr, labels, catalogued.data, len(thesaurus))
    assigned = masked(moved, ~thesaurus.deprecated[labels])
    assigned.sum_duplicates()
    return assigned.sign()

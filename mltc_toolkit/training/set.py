"""The labelled documents that components learn from."""

import dataclasses
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of
from mltc_toolkit.core.algebra.matrices import csr, masked, stacked
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.identity import is_partial
from mltc_toolkit.core.labels import label_matrix
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.text.analysed import AnalysedDocuments, Memo, days_of
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.tokenizer import Tokenizer, hashes
from mltc_toolkit.text.vocabulary import Vocabulary
from mltc_toolkit.training.shards import records_of, subset
from mltc_toolkit.training.texts import Annotator, Field, Texts

_NONE = np.empty(0, np.int64)
#: The members with an entry for each row. They are stored under these names.
_MATRICES = "assigned", "catalogued", "rejected"
_LISTS = "ids", "titles"
_ARRAYS = "id_hashes", "title_hashes", "days", "unfinished"


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingSet(Memo):
    """A row for each labelled document. A label is a position in `thesaurus`.

    Its rows and labels never change: `take`, `updated` and the like return another set. Term
    counts are made when they are first asked for, as long as the texts are at hand.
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
    #: Whether a row was judged only in part. It is no example against the labels that it lacks.
    unfinished: np.ndarray
    #: The fields that have been counted so far: all that a model keeps of the texts.
    counted: dict[Field, TermCounts] = dataclasses.field(default_factory=dict)
    #: In a `summary`, whose rows are empty: each label's number of documents.
    totals: np.ndarray | None = None

    #: The texts at hand: all of them in `fit`, the added ones in `update`, and none after `load`.
    texts: Texts
    #: Where the texts of the last rows are among `texts`.
    text_rows: np.ndarray
    #: Texts that nobody has labelled yet. They show how common a term or a name is.
    unlabelled: Texts

    #: In `refit` and `update`: for each of the first rows, its row in the former set.
    kept: np.ndarray = dataclasses.field(default_factory=_NONE.copy)
    #: In `update`: whether the thesaurus is another one. Concepts keep their positions.
    has_new_thesaurus: bool = False
    #: In `update`: labels whose names start afresh, since they were renamed or simulate new ones.
    renewed: np.ndarray = dataclasses.field(default_factory=_NONE.copy)

    @classmethod
    def of(
        cls, corpus: Corpus, thesaurus: Thesaurus, settings: Settings, unlabelled: Corpus = ()
    ) -> Self:
        """From documents whose labels are spelled as the thesaurus's ids."""
        records = records_of(corpus)
        ids = [str(record.id) for record in records]
        titles = [record.title for record in records]
        if not all(titles):
            titles = list(map(title_of, corpus))
        assigned = label_matrix(records, thesaurus)
        tokenizer = Tokenizer.shared(settings)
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
            unfinished=np.fromiter(map(is_partial, records), bool, len(records)),
            texts=Texts(corpus, tokenizer),
            text_rows=np.arange(len(corpus)),
            unlabelled=Texts(unlabelled, tokenizer),
        )

    def __len__(self) -> int:
        return self.assigned.shape[0]

    @property
    def tokenizer(self) -> Tokenizer:
        return self.texts.tokenizer

    @cached_property
    def by_label(self) -> sparse.csr_array:
        """Labels by documents."""
        return sparse.csr_array(self.assigned.T)

    @cached_property
    def popularity(self) -> np.ndarray:
        """The number of documents with each label."""
        if self.totals is not None:
            return self.totals
        return np.bincount(self.assigned.indices, minlength=len(self.thesaurus))

    @property
    def has_labels(self) -> np.ndarray:
        """Whether each row has any."""
        return np.diff(self.assigned.indptr) > 0

    @cached_property
    def most_used(self) -> np.ndarray:
        """The labels that have documents, the most popular first."""
        used = np.flatnonzero(self.popularity)
        return used[np.argsort(-self.popularity[used], kind="stable")]

    @property
    def documents(self) -> Corpus:
        """Every row's document. A saved model does not keep them."""
        self._require_texts()
        return subset(self.texts.documents, self.text_rows)

    @property
    def added(self) -> AnalysedDocuments:
        """The documents that follow the `kept` rows: in `fit`, all of them."""
        without_text = len(self) - len(self.text_rows)
        rows = self.text_rows[max(0, len(self.kept) - without_text) :]
        return AnalysedDocuments(subset(self.texts.documents, rows), self.tokenizer)

    def field(self, field: Field | str, bigrams: bool = False) -> TermCounts:
        """Every row's term counts. Those asked for while fitting are saved and updated.

        A `Field` gives them in as few bytes as hold them, and a representation's name as floats.
        """
        if isinstance(field, str):
            compact = self.field(Field(field, bigrams))
            return replace(compact, counts=compact.counts.astype(np.float32))
        if field not in self.counted:
            self._require_texts()
            self.counted[field] = self.texts.field(field).take(self.text_rows)
        return self.counted[field]

    def annotation(self, annotator: Annotator) -> sparse.csr_array:
        """The annotator's row for each document whose text is at hand: the last rows."""
        return self.texts.annotation(annotator)[self.text_rows]

    def of_finished(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """A matrix with a row for each document, with the rows of the unfinished ones emptied."""
        if not self.unfinished.any():
            return matrix
        return masked(matrix, np.repeat(~self.unfinished, np.diff(matrix.indptr)))

    def has(self, ids: Collection[str]) -> np.ndarray:
        """Whether each id is a row's."""
        return np.isin(hashes(ids), self.id_hashes)

    def take(self, rows: np.ndarray) -> Self:
        """Only these rows, in this order, as a fold has them."""
        self._require_texts()
        return replace(self, **self._rows(rows), counted={}, text_rows=self.text_rows[rows])

    def without(self, held_out: np.ndarray) -> Self:
        """The fold that holds some rows out."""
        return self.take(np.delete(np.arange(len(self)), held_out))

    def as_successor_of(self, fold: "TrainingSet") -> Self:
        """This whole set as the successor of one of its folds: those rows, then the others."""
        in_fold = np.isin(self.text_rows, fold.text_rows)
        order = np.argsort(~in_fold, kind="stable")
        return replace(self.take(order), kept=np.arange(len(fold)))

    def without_labels(self, labels: np.ndarray) -> Self:
        """The successor in which some labels are like concepts that have just been added."""
        assigned = masked(self.assigned, ~np.isin(self.assigned.indices, labels))
        return replace(
            self,
            assigned=assigned,
            catalogued=assigned,
            unlabelled=Texts((), self.tokenizer),
            kept=np.arange(len(self)),
            renewed=labels,
        )

    def updated(
        self, added: Corpus, removed: Collection[str], thesaurus: Thesaurus, unlabelled: Corpus = ()
    ) -> Self:
        """An added document replaces one with its id, and a successor inherits its concept's."""
        new = self.of(added, thesaurus, self.tokenizer.settings, unlabelled)
        gone = np.concatenate((hashes(removed), new.id_hashes))
        kept = np.flatnonzero(~np.isin(self.id_hashes, gone))
        old = self._rows(kept)
        rows: dict[str, Any] = {}
        for name in _MATRICES:
            rows[name] = stacked([old[name], getattr(new, name)], len(thesaurus))
        for name in _LISTS:
            rows[name] = [*old[name], *getattr(new, name)]
        for name in _ARRAYS:
            rows[name] = np.concatenate((old[name], getattr(new, name)))
        rows["assigned"] = _current(rows["catalogued"], thesaurus)

        # A term of one new document may be another's too, so none is left out.
        whole = {field: field._replace(singletons=True) for field in self.counted}
        new.texts.scan(whole.values())
        counted = {
            field: counts.take(kept).followed_by(new.texts.field(whole[field]))
            for field, counts in self.counted.items()
        }
        names = zip(self.thesaurus.names, thesaurus.names, strict=False)
        return replace(
            new,
            **rows,
            counted=counted,
            kept=kept,
            has_new_thesaurus=thesaurus is not self.thesaurus,
            renewed=np.flatnonzero([before != now for before, now in names]),
        )

    def without_texts(self) -> Self:
        """What a model keeps: the counts of every field that was asked for."""
        has_all_texts = len(self.text_rows) == len(self)
        fields = list(self.texts.counts if has_all_texts else self.counted)
        no_texts = Texts((), self.tokenizer)
        return replace(
            self,
            counted=self.counted | {field: self.field(field) for field in fields},
            texts=no_texts,
            text_rows=_NONE,
            unlabelled=no_texts,
        )

    def anonymous(self) -> Self:
        return replace(self, ids=[""] * len(self), titles=[""] * len(self))

    def summary(self) -> Self:
        """Empty rows, with the totals of the labels and of the terms that several rows have."""
        kept = self.without_texts().anonymous()
        no_labels = sparse.csr_array(self.assigned.shape, dtype=np.float32)
        no_hashes = np.zeros(len(self), np.uint64)
        return replace(
            kept,
            **dict.fromkeys(_MATRICES, no_labels),
            id_hashes=no_hashes,
            title_hashes=no_hashes,
            days=np.full(len(self), np.nan, np.float32),
            unfinished=np.zeros(len(self), bool),
            counted={field: _term_totals(counts) for field, counts in kept.counted.items()},
            totals=self.popularity,
        )

    def __getstate__(self) -> dict[str, Any]:
        """Workers get the counts, not the texts."""
        return vars(self) | vars(self.without_texts())

    def save(self) -> State:
        fields = [
            {"representation": field.representation, "singletons": field.singletons} | counts.save()
            for field, counts in self.counted.items()
        ]
        rows = {name: getattr(self, name) for name in (*_MATRICES, *_LISTS, *_ARRAYS)}
        return rows | {"fields": fields, "totals": self.totals}

    @classmethod
    def load(cls, state: State, thesaurus: Thesaurus, settings: Settings) -> Self:
        state = {"unfinished": np.zeros(len(state["days"]), bool)} | state
        counted = {}
        for stored in state["fields"]:
            field = Field(stored["representation"], stored["bigrams"], stored["singletons"])
            counted[field] = TermCounts.load(stored)
        no_texts = Texts((), Tokenizer.shared(settings))
        return cls(
            thesaurus=thesaurus,
            **{name: state[name] for name in (*_MATRICES, *_LISTS, *_ARRAYS)},
            counted=counted,
            totals=state.get("totals"),
            texts=no_texts,
            text_rows=_NONE,
            unlabelled=no_texts,
        )

    def _rows(self, rows: np.ndarray) -> dict[str, Any]:
        """The members with an entry for each row, at these rows."""
        taken = {name: getattr(self, name)[rows] for name in (*_MATRICES, *_ARRAYS)}
        for name in _LISTS:
            taken[name] = list(map(getattr(self, name).__getitem__, rows.tolist()))
        return taken

    def _require_texts(self) -> None:
        if len(self.text_rows) < len(self):
            raise MltcError(
                "A feature asks for the training documents, which a model does not keep. Run fit "
                "again, or give the feature `save`, `load` and `update` methods."
            )


#: The first paper's word for the labelled documents that describe the labels.
Profiles = TrainingSet


def title_of(document: Document) -> str:
    return document.title or document.text[:100]


def _term_totals(field: TermCounts) -> TermCounts:
    """The terms are sorted, since the order in which they were met would spell out the texts."""
    shared = np.flatnonzero(field.frequencies > 1)
    shared = shared[np.argsort(field.vocabulary.terms[shared])]
    no_counts = sparse.csr_array((field.texts, len(shared)), dtype=np.uint8)
    statistics = field.frequencies[shared], field.texts
    return TermCounts(
        Vocabulary(field.vocabulary.terms[shared]), no_counts, field.bigrams, statistics
    )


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
    retired = np.unique(catalogued.indices[thesaurus.deprecated[catalogued.indices]])
    for label in retired.tolist():
        heir = thesaurus.heir(label)
        heirs[label] = label if heir is None else heir
    labels = heirs[catalogued.indices]
    moved = csr(catalogued.indptr, labels, catalogued.data, len(thesaurus))
    assigned = masked(moved, ~thesaurus.deprecated[labels])
    assigned.sum_duplicates()
    return assigned.sign()

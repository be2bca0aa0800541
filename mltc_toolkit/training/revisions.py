"""Finds the training documents that an update's records revise, by the rule in `core.identity`."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain, islice, takewhile

import numpy as np
from scipy import sparse

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.identity import (
    Wording,
    given_id,
    has_id,
    has_telling_title,
    has_verdict,
    numbered_ids,
    superseded,
)
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.tokenizer import hashes
from mltc_toolkit.training.fingerprints import is_known
from mltc_toolkit.training.repeats import MOST_NAMESAKES
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.texts import TEXT

_UNLABELLED = "known documents that come without labels, and keep theirs (--force takes them away)"
_UNRELATED = "documents with the id of another text, added beside it (--force replaces it)"


def as_revisions(
    records: Corpus, trainings: Sequence[TrainingSet], removed: Collection[str], force: bool
) -> list[Document]:
    """The documents to store, where each replaces the training document with its id.

    A revision gets the id and keeps the labels that are due to it, and any other record gets an
    id that is free. With `force`, an id is enough, and the record's labels are final.
    """
    stored = _StoredDocuments(trainings, removed)
    analysed = AnalysedDocuments(records, trainings[0].tokenizer)
    terms = TermCounts.of(analysed.tokens(TEXT.representation))
    has_known_text = np.any([is_known(analysed, training) for training in trainings], axis=0)
    taken = {record.id for record in records}
    problems = Problems(strict=False)
    revisions: dict[str, Document] = {}
    for position, record in enumerate(records):
        title = _hash(record.title) if has_telling_title(record) else None
        wording = Wording(_terms_of(terms, position), title)
        namesakes = stored.namesakes(record.id) if has_id(record) else {}
        found = wording.revised_among(namesakes)
        is_silent = not has_verdict(record)

        if force and has_id(record):
            record = replace(record, id=found or record.id)
            if is_silent and stored.has(record.id):
                record = replace(record, none_applies=True, unfinished=False)
        elif found is not None:
            earlier = revisions.get(found) or stored.document(found)
            if is_silent and earlier.labels:
                problems.note(_UNLABELLED, f"'{record.id}'")
            if is_silent and wording.words == namesakes[found].words:
                continue
            record = superseded(earlier, record)
        elif is_silent and has_known_text[position] and not force:
            problems.note(_UNLABELLED, f"'{record.id}'")
            continue
        elif is_silent and record.unfinished:
            continue
        elif stored.has(record.id):
            spare_ids = (spare for spare in numbered_ids(record.id) if spare not in taken)
            spare = next(spare for spare in spare_ids if not stored.has(spare))
            taken.add(spare)
            problems.add(_UNRELATED, f"'{record.id}' (now '{spare}')")
            record = replace(record, id=spare)
        revisions[record.id] = record
    problems.report()
    return list(revisions.values())


class _StoredDocuments:
    """What some training sets know of their documents, by their ids."""

    def __init__(self, trainings: Sequence[TrainingSet], removed: Collection[str]) -> None:
        self._thesaurus = trainings[0].thesaurus
        self._rows = {
            key: (training, row)
            for training in trainings
            for row, key in enumerate(training.id_hashes.tolist())
        }
        for key in hashes(removed).tolist():
            self._rows.pop(key, None)
        self._numbered = defaultdict(list)
        for identifier in chain.from_iterable(training.ids for training in trainings):
            if "~" in identifier:
                self._numbered[given_id(identifier)].append(identifier)

    def has(self, identifier: str) -> bool:
        return _hash(identifier) in self._rows

    def namesakes(self, identifier: str) -> dict[str, Wording]:
        """The documents that came with this id."""
        given = given_id(identifier)
        # A model that keeps only hashes of the ids has to be asked for each number in turn.
        in_turn = islice(takewhile(self.has, numbered_ids(given)), MOST_NAMESAKES)
        ids = dict.fromkeys([*self._numbered[given][-MOST_NAMESAKES:], *in_turn, given, identifier])
        return {found: self._wording(found) for found in ids if self.has(found)}

    def document(self, identifier: str) -> Document:
        """Its id and its verdicts."""
        training, row = self._rows[_hash(identifier)]
        labels = self._labels(training.catalogued, row)
        is_unfinished = bool(training.unfinished[row])
        return Document(
            id=identifier,
            labels=labels,
            rejected=self._labels(training.rejected, row),
            none_applies=not (labels or is_unfinished),
            unfinished=is_unfinished,
        )

    def _wording(self, identifier: str) -> Wording:
        training, row = self._rows[_hash(identifier)]
        title = int(training.title_hashes[row])
        return Wording(_terms_of(training.field(TEXT), row), title)

    def _labels(self, matrix: sparse.csr_array, row: int) -> tuple[str, ...]:
        return tuple(self._thesaurus.ids[label] for label in _columns(matrix, row))


def _terms_of(field: TermCounts, row: int) -> set[int]:
    return set(field.vocabulary.terms[_columns(field.counts, row)].tolist())


def _columns(matrix: sparse.csr_array, row: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _hash(text: str) -> int:
    return int(hashes([text])[0])

"""The rows that teach `stack`'s ranker."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.evidence.extraction.cross_fitting import cross_fit, new_label_rows
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.splitting import Splitter

#: Folds are at most a fifth of the documents, so that what learns from the rest is nearly final.
FOLDS = 5
#: This many documents are described again with labels that play new ones, unless the held-out
#: documents have this many true labels without documents among their candidates anyway.
_NEW_LABEL_EXAMPLES = 400
#: Pasted text has no date or metadata, and often no title. One document in this many loses them.
_WITHOUT_METADATA, _WITHOUT_TITLE = 10, 20


@dataclass(frozen=True)
class HeldOut:
    """Documents in random order, each described by features that have not seen it or a copy."""

    documents: Corpus
    #: Rows of some documents with labels that play new ones, and then the rows of all.
    table: FeatureTable
    #: For each of the table's documents, its position among `documents`.
    owners: np.ndarray

    @classmethod
    def of(
        cls, extractor: Extractor, training: TrainingSet, splitter: Splitter, wanted: int
    ) -> Self:
        """It leaves the extractor fitted on the last fold."""
        seed, corpus = extractor.settings.seed, training.index.documents
        folds = splitter.folds(FOLDS, seed, wanted)
        documents: list[Document] = []
        tables: list[FeatureTable] = []
        new_labels: list[FeatureTable] = []
        owners: list[int] = []
        examples = 0
        for fold in cross_fit(extractor, training, folds):
            numbered = enumerate(fold.distinct.tolist(), len(documents))
            augmented = [_augmented(corpus[row], number) for number, row in numbered]
            table = extractor.tabulate(augmented)
            examples += int(table.grades[extractor.training.popularity[table.labels] == 0].sum())
            lacking = _NEW_LABEL_EXAMPLES - len(documents)
            if lacking > 0 and examples < _NEW_LABEL_EXAMPLES:
                rows = new_label_rows(extractor, augmented[:lacking], seed + len(tables))
                with_rows = np.flatnonzero(np.diff(rows.offsets))
                new_labels.append(rows.take(with_rows))
                owners += (len(documents) + with_rows).tolist()
            tables.append(table)
            documents += (replace(document, text="") for document in augmented)
        table = FeatureTable.concatenate([*new_labels, *tables])
        return cls(documents, table, np.array([*owners, *range(len(documents))]))

    def rows_of(self, documents: np.ndarray) -> FeatureTable:
        """The plain rows of the documents at some positions."""
        return self.table.take(documents + len(self.table) - len(self.documents))

    def rows_without(self, documents: np.ndarray) -> FeatureTable:
        """All the rows but theirs. Without the last documents, that takes no copy."""
        others = np.flatnonzero(~np.isin(self.owners, documents))
        is_head = others[-1] == len(others) - 1
        return self.table.head(len(others)) if is_head else self.table.take(others)


def _augmented(document: Document, number: int) -> Document:
    if number % _WITHOUT_TITLE == 0 and document.text:
        document = replace(document, title="")
    return replace(document, date="", metadata={}) if number % _WITHOUT_METADATA == 0 else document

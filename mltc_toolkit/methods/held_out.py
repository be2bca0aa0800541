"""The rows that teach `stack`'s ranker."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.extraction.cross_fitting import cross_fit, new_label_rows
from mltc_toolkit.extraction.extractor import Extractor
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.splitting import Splitter

#: Folds are at most a fifth of the documents, so that what learns from the rest is nearly final.
FOLDS = 5
#: This many documents are described again with labels that play new ones, unless the held-out
#: documents have this many true labels without documents among their candidates anyway.
_NEW_LABEL_EXAMPLES = 400
#: Pasted text has no date and often no title, so one document in this many loses each.
_WITHOUT_DATE, _WITHOUT_TITLE = 10, 20


@dataclass(frozen=True)
class HeldOut:
    """Documents in random order, each described by features that have not seen it or a copy."""

    documents: Corpus
    #: Their rows, and then the first documents again, with labels that play new ones.
    table: FeatureTable

    @classmethod
    def of(
        cls, extractor: Extractor, training: TrainingSet, splitter: Splitter, wanted: int
    ) -> Self:
        """It leaves the extractor fitted on the last fold."""
        seed, corpus = extractor.settings.seed, training.index.documents
        folds = splitter.folds(FOLDS, seed, wanted)
        documents: list[Document] = []
        tables: list[FeatureTable] = []
        new_labels, examples = [], 0
        for fold in cross_fit(extractor, training, folds):
            numbered = enumerate(fold.distinct.tolist(), len(documents))
            augmented = [_augmented(corpus[row], number) for number, row in numbered]
            table = extractor.tabulate(augmented)
            examples += int(table.grades[extractor.training.popularity[table.labels] == 0].sum())
            lacking = _NEW_LABEL_EXAMPLES - len(documents)
            if lacking > 0 and examples < _NEW_LABEL_EXAMPLES:
                new_labels.append(
                    new_label_rows(extractor, augmented[:lacking], seed + len(tables))
                )
            tables.append(table)
            documents += (replace(document, text="") for document in augmented)
        return cls(documents, FeatureTable.concatenate([*tables, *new_labels]))

    def rows_without(self, documents: np.ndarray) -> FeatureTable:
        """All the rows but those of the documents at some positions."""
        owners = np.arange(len(self.table)) % len(self.documents)
        has_rows = np.diff(self.table.offsets) > 0
        return self.table.take(np.flatnonzero(has_rows & ~np.isin(owners, documents)))


def _augmented(document: Document, number: int) -> Document:
    if number % _WITHOUT_TITLE == 0 and document.text:
        document = replace(document, title="")
    return replace(document, date="") if number % _WITHOUT_DATE == 0 else document

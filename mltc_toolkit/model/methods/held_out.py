"""The rows that teach `stack`'s ranker: cross-fitting, as in stacked generalisation."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.progress import tracked
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.plan import Plan
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.splitting import Fold

#: Folds are at most a fifth of the documents, so that what learns from the rest is nearly final.
FOLDS = 5
#: This many documents are described again with simulated new labels, unless the held-out
#: documents have this many true labels without documents among their candidates anyway.
_NEW_LABEL_EXAMPLES = 400
#: The share of the labels that simulate new ones.
_SIMULATED_SHARE = 0.25
#: Pasted text has no date or metadata, and often no title. One document in this many loses them.
_WITHOUT_METADATA = 10
_WITHOUT_TITLE = 20


@dataclass(frozen=True)
class HeldOut:
    """Documents in random order, each described by features that have not seen it or a copy."""

    #: Without their texts.
    documents: Corpus
    #: Some documents' rows for simulated new labels, and then the plain rows of all.
    table: FeatureTable
    #: For each of the table's documents, its position among `documents`.
    owners: np.ndarray

    @classmethod
    def of(cls, plan: Plan, training: TrainingSet, folds: list[Fold]) -> tuple[Self, Extractor]:
        """Also returns the last fold's extractor, which is quicker to refit than to fit anew."""
        documents: list[Document] = []
        plain: list[FeatureTable] = []
        simulated: list[FeatureTable] = []
        owners: list[int] = []
        new_labels_met = 0
        for number, fold in enumerate(tracked(folds, "Folds", len(folds))):
            extractor = Extractor.fit(plan, training.without(fold.hidden))
            numbered = enumerate(fold.distinct.tolist(), len(documents))
            described = [_augmented(training.texts.documents[row], n) for n, row in numbered]
            table = extractor.tabulate(described)
            is_new = extractor.training.popularity[table.labels] == 0
            new_labels_met += int(table.grades[is_new].sum())
            lacking = _NEW_LABEL_EXAMPLES - len(documents)
            if lacking > 0 and new_labels_met < _NEW_LABEL_EXAMPLES:
                seed = plan.settings.seed + number
                rows = _new_label_rows(extractor, described[:lacking], seed)
                with_rows = np.flatnonzero(rows.sizes)
                simulated.append(rows.take(with_rows))
                owners += (len(documents) + with_rows).tolist()
            plain.append(table)
            documents += (replace(document, text="") for document in described)
        table = FeatureTable.concatenate([*simulated, *plain])
        return cls(documents, table, np.array([*owners, *range(len(documents))])), extractor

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
    if number % _WITHOUT_METADATA == 0:
        document = replace(document, date="", metadata={})
    return document


def _new_label_rows(extractor: Extractor, documents: Corpus, seed: int) -> FeatureTable:
    """The documents' rows for some labels, described as if `update` had just added them.

    Few labels without documents turn up by themselves, and a ranker that has met none takes their
    lack of neighbours for evidence against them.
    """
    used = np.random.default_rng(seed).permutation(np.flatnonzero(extractor.training.popularity))
    labels = used[: int(len(used) * _SIMULATED_SHARE)]
    table = extractor.updated(extractor.training.without_labels(labels)).tabulate(documents)
    is_new = np.isin(table.labels, labels)
    return replace(
        table,
        offsets=offsets_of(is_new)[table.offsets],
        labels=table.labels[is_new],
        grades=table.grades[is_new],
        values=table.values[is_new],
    )

"""The rows that teach `stack`'s ranker: cross-fitting, as in stacked generalisation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.progress import tracked
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.plan import Plan
from mltc_toolkit.learners.rankers.base import Ranker
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.splitting import Fold, Splitter, fold_positions

#: Folds are at most a fifth of the documents, so that what learns from the rest is nearly final.
FOLDS = 5
#: New labels are simulated for this many documents, unless as many real cases occur.
_NEW_LABEL_EXAMPLES = 400
#: The share of the labels that simulate new ones.
_SIMULATED_SHARE = 0.25
#: Pasted text has no date or metadata, and often no title. One document in this many loses them.
_WITHOUT_METADATA = 10
_WITHOUT_TITLE = 20
#: This many documents are enough to calibrate and to report scores, as long as their true labels
#: are neither too few for that nor more than it takes.
_SCORED = 1200
_FEWEST_TRUE_LABELS = 1000
_MOST_TRUE_LABELS = 6000
#: The newest tenth of the texts shows how the model ages, within these bounds.
_NEWEST_SHARE = 0.1
_FEWEST_NEWEST = 10
_MOST_NEWEST = 1000


class Scored(NamedTuple):
    """Documents' rows, their scores by a ranker that has not seen them, and their labels."""

    table: FeatureTable
    scores: np.ndarray
    gold: Run


class Folds(NamedTuple):
    """Which documents are held out."""

    random: list[Fold]
    #: The newest texts, which the last fold hides too. Without dates there are none.
    newest: np.ndarray

    @classmethod
    def of(cls, splitter: Splitter, days: np.ndarray, seed: int, wanted: int) -> Self:
        newest = _newest(splitter, days)
        *earlier, last = (
            Fold(fold.hidden, fold.distinct[~np.isin(fold.distinct, newest.distinct)])
            for fold in splitter.folds(FOLDS, seed, wanted)
        )
        last = Fold(np.union1d(last.hidden, newest.hidden), last.distinct)
        return cls([*earlier, last], newest.distinct)


@dataclass(frozen=True)
class HeldOut:
    """Documents in random order, each described by features that have not seen it or a copy."""

    #: Without their texts.
    documents: Corpus
    #: Some documents' rows for simulated new labels, and then the plain rows of all.
    table: FeatureTable
    #: For each of the table's documents, its position among `documents`.
    owners: np.ndarray
    #: The rows and the labels of the newest documents, described by older ones alone.
    newest: tuple[FeatureTable, Run] | None

    @classmethod
    def of(cls, plan: Plan, training: TrainingSet, folds: Folds) -> tuple[Self, Extractor]:
        """Also returns the last fold's extractor, which is quicker to refit than to fit anew."""
        documents: list[Document] = []
        plain: list[FeatureTable] = []
        simulated: list[FeatureTable] = []
        owners: list[int] = []
        new_labels_met = 0
        for number, fold in enumerate(tracked(folds.random, "Folds", len(folds.random))):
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
        owners += range(len(documents))
        newest = None
        if len(folds.newest):
            recent = [training.texts.documents[row] for row in folds.newest.tolist()]
            newest = extractor.tabulate(recent), Run.from_documents(recent)
        return cls(documents, table, np.array(owners), newest), extractor

    def train(self, ranker: Ranker) -> tuple[Scored, Scored | None]:
        """Train the ranker, and score some random documents and the newest ones on the way."""
        count = len(self.documents)
        true_labels = max(1, sum(len(document.labels) for document in self.documents))
        wanted = max(_SCORED, _FEWEST_TRUE_LABELS * count // true_labels)
        wanted = min(wanted, max(1, _MOST_TRUE_LABELS * count // true_labels))
        # The last documents are scored, because the first ones bring the rows of new labels.
        parts = [count - 1 - part for part in fold_positions(count, FOLDS, wanted)]
        scores = []
        for part in parts:
            ranker.train(self.rows_without(part))
            scores.append(ranker.score(self.rows_of(part)))
        newest = None
        if self.newest is not None:
            table, gold = self.newest
            newest = Scored(table, ranker.score(table), gold)
        if len(parts) > 1:  # the documents are few, so the ranker needs them all
            tables = [self.table, newest.table] if newest else [self.table]
            ranker.train(FeatureTable.concatenate(tables))
        scored = np.concatenate(parts)
        gold = Run.from_documents(self.documents[document] for document in scored)
        return Scored(self.rows_of(scored), np.concatenate(scores), gold), newest

    def select(self, columns: Sequence[str]) -> Self:
        """With only these columns."""
        if len(columns) == len(self.table.feature_names):
            return self
        newest = self.newest and (self.newest[0].select(columns), self.newest[1])
        return replace(self, table=self.table.select(columns), newest=newest)

    def rows_of(self, documents: np.ndarray) -> FeatureTable:
        """The plain rows of the documents at some positions."""
        return self.table.take(documents + len(self.table) - len(self.documents))

    def rows_without(self, documents: np.ndarray) -> FeatureTable:
        """All the rows but theirs. Without the last documents, that takes no copy."""
        others = np.flatnonzero(~np.isin(self.owners, documents))
        is_head = others[-1] == len(others) - 1
        return self.table.head(len(others)) if is_head else self.table.take(others)


def _newest(splitter: Splitter, days: np.ndarray) -> Fold:
    """The latest texts with their copies. A text is as old as its first copy."""
    text_days = np.full(len(days), np.nan)
    np.fmin.at(text_days, splitter.originals, days)
    dated = splitter.distinct[~np.isnan(text_days[splitter.distinct])]
    count = min(int(_NEWEST_SHARE * len(dated)), _MOST_NEWEST)
    oldest_first = dated[np.argsort(text_days[dated], kind="stable")]
    newest = oldest_first[len(dated) - count :]
    if count < _FEWEST_NEWEST or text_days[newest[0]] == text_days[oldest_first[0]]:
        newest = newest[:0]
    return Fold(np.flatnonzero(np.isin(splitter.originals, newest)), newest)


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

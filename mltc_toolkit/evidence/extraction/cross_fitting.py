"""Describes training documents with features that have not seen them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.progress import tracked
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.training.index import TEXT
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.splitting import Fold, Splitter

#: The share of the labels that play new concepts in `new_label_rows`.
_PLAYING_NEW = 0.25


def splitter_for(extractor: Extractor, training: TrainingSet) -> Splitter:
    """It finds copies by their terms, in the pass that the extractor needs anyway."""
    extractor.components.scan(training)
    splitter = Splitter.of_counts(training.field(TEXT))
    splitter.note_copies()
    return splitter


def cross_fit(extractor: Extractor, training: TrainingSet, folds: Sequence[Fold]) -> Iterator[Fold]:
    """Each fold in turn, while the extractor is fitted on all the other rows."""
    for fold in tracked(folds, "Folds", len(folds)):
        extractor.fit(training.hiding(fold.hidden))
        yield fold


def new_label_rows(extractor: Extractor, documents: Corpus, seed: int) -> FeatureTable:
    """The documents' rows for some labels, described as if `update` had just added them.

    Few labels without documents turn up by themselves, and a ranker that has met none takes their
    lack of neighbours for evidence against them.
    """
    used = np.random.default_rng(seed).permutation(np.flatnonzero(extractor.training.popularity))
    labels = used[: int(len(used) * _PLAYING_NEW)]
    table = extractor.updated(*extractor.training.without_labels(labels)).tabulate(documents)
    is_new = np.isin(table.labels, labels)
    return replace(
        table,
        offsets=offsets_of(is_new)[table.offsets],
        labels=table.labels[is_new],
        grades=table.grades[is_new],
        values=table.values[is_new],
    )

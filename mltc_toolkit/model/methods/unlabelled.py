"""Judges what documents without labels mean: that none applies, or that nobody has looked yet.

Those that only await their labels are about the same subjects as the labelled ones. So each
document is scored by its closest label's centroid, and a rank test compares the two groups.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.text.analysed import days_of
from mltc_toolkit.text.vectors import Vectorizer
from mltc_toolkit.training.shards import records_of

#: The documents of each group that are compared, and the characters of each that are read.
_SAMPLE = 600
_READ = 2000
#: The area under the ROC curve from which the groups differ, if that is also significant.
_DIFFERENT = 0.62
_SIGNIFICANCE = 0.01
#: The share of the assignments whose label occurs once estimates that of unseen labels (Good and
#: Turing). Above this, the labelled documents have not shown what the labels cover.
_MOST_SINGLETONS = 0.1


def none_applies_to(
    rows: np.ndarray, corpus: Corpus, thesaurus: Thesaurus, settings: Settings
) -> bool:
    """Whether the documents at these rows are about things that no label stands for."""
    random = np.random.default_rng(settings.seed)
    labelled_rows = np.flatnonzero([bool(record.labels) for record in records_of(corpus)])
    labelled = [corpus[row] for row in random.permutation(labelled_rows)[:_SAMPLE].tolist()]
    unlabelled = [corpus[row] for row in random.permutation(rows)[:_SAMPLE].tolist()]
    uses = Counter(label for document in labelled for label in document.labels)
    singletons = list(uses.values()).count(1)
    # Where many labels have yet to occur, a document about other things is likely to have those.
    if singletons > _MOST_SINGLETONS * uses.total() or 2 * len(uses) <= len(thesaurus):
        return False

    documents = [*labelled, *unlabelled]
    area, p_value = _rank_test(_closeness(labelled, unlabelled, settings), len(labelled))
    if area < _DIFFERENT or p_value >= _SIGNIFICANCE:
        return False
    # A backlog of newer documents, or of bare titles, also differs, but more in form than in words.
    lengths = np.array([len(document.full_text) for document in documents], float)
    by_form = [_rank_test(values, len(labelled))[0] for values in (lengths, days_of(documents))]
    return not any(max(other, 1 - other) > area for other in by_form)


def _closeness(labelled: Corpus, unlabelled: Corpus, settings: Settings) -> np.ndarray:
    """How much nearer each document is to its closest label's documents than to all others."""
    texts = [replace(document, text=document.text[:_READ]) for document in (*labelled, *unlabelled)]
    vectors = Vectorizer(settings).fit(texts)
    cosines = (vectors @ vectors.T).toarray()
    np.fill_diagonal(cosines, 0)
    typical = cosines.sum(axis=1, keepdims=True) / (len(texts) - 1)
    excess = cosines - typical
    np.fill_diagonal(excess, 0)  # a document is left out of its own labels' centroids
    assigned = Run.from_documents(texts).to_array()
    others = assigned.sum(axis=0) - assigned
    # The noise of a sum grows with the root of its terms, so this puts all labels on one scale.
    return (excess @ assigned / np.sqrt(others + 1)).max(axis=1)


def _rank_test(values: np.ndarray, split: int) -> tuple[float, float]:
    """Mann and Whitney's test that the values before a split are higher: its AUC and p-value."""
    from scipy.stats import mannwhitneyu

    if np.isnan(values).any():
        return 0.5, 1.0
    result = mannwhitneyu(values[:split], values[split:], alternative="greater")
    return result.statistic / (split * (len(values) - split)), result.pvalue

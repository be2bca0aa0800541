"""Judges each record's labels by a model that was fitted on the other folds."""

import gc
import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.odds import sigmoid
from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.progress import silenced, tracked
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.learners.solvers.logistic import fit_logistic
from mltc_toolkit.model.audit.evidence import Habits, Pairs
from mltc_toolkit.model.classifier import Classifier
from mltc_toolkit.training.shards import subset
from mltc_toolkit.training.splitting import Fold

#: Above this score a finding is more likely true than not.
EVEN_ODDS = 0.5
#: Deeper than a model's candidates go, so that an unranked label is one that nothing speaks for.
_DEPTH = 100
_PENALTY = 0.1
#: The most pairs of each kind that the regression learns from.
_MOST_PAIRS = 200_000


class Judged(NamedTuple):
    #: The labels that the records have, and the score of each for being wrong.
    assigned: Pairs
    doubts: np.ndarray
    #: The likely labels that they lack.
    lacking: Pairs


def judge(
    corpus: Corpus,
    assigned: sparse.csr_array,
    folds: list[Fold],
    is_audited: np.ndarray,
    unfitted: Classifier,
    thesaurus: Thesaurus,
) -> Judged:
    """`assigned` has the records' labels, and `is_audited` marks the records to judge."""
    random = np.random.default_rng(unfitted.seed)
    given, decoys, lacking = [], [], []
    for fold in tracked(folds, "Auditing", len(folds)):
        seen = np.setdiff1d(np.arange(len(corpus)), fold.hidden)
        judged = fold.hidden[is_audited[fold.hidden]]
        habits = Habits(
            thesaurus, assigned, Cooccurrence.from_matrix(thesaurus.ids, assigned[seen])
        )
        for rows, scores in _rankings(corpus, seen, judged, unfitted):
            # The model says nothing of a text whose words it does not know.
            places, labels = assigned[rows].nonzero()
            is_ranked = np.diff(scores.indptr)[places] > 0
            places, labels = places[is_ranked], labels[is_ranked]
            given.append(habits.pairs(rows, places, labels, scores))
            drawn = habits.random_labels(len(places), random)
            decoys.append(habits.absent_pairs(rows, places, drawn, scores))
            places, likely = (scores > EVEN_ODDS).nonzero()
            lacking.append(habits.absent_pairs(rows, places, likely, scores))
    pairs = Pairs.concatenate(given)
    doubts = _doubts(pairs, Pairs.concatenate(decoys), random)
    return Judged(pairs, doubts, Pairs.concatenate(lacking))


def _rankings(
    corpus: Corpus, seen: np.ndarray, judged: np.ndarray, unfitted: Classifier
) -> Iterator[tuple[np.ndarray, sparse.csr_array]]:
    """Batches of the judged rows, with their probabilities from a model of the seen ones."""
    if not len(judged):
        return
    gc.collect()  # only one model is in memory at a time
    with silenced(logging.WARNING):
        model = Classifier(**unfitted.get_params(deep=False)).fit(subset(corpus, seen))
        start = 0
        for run in model.rank(subset(corpus, judged), top=_DEPTH):
            yield judged[start : start + len(run)], _as_matrix(run, model.thesaurus_)
            start += len(run)


def _as_matrix(run: Run, thesaurus: Thesaurus) -> sparse.csr_array:
    """A model keeps the concepts of its thesaurus in their places, whatever it calls them."""
    used, columns = np.unique(run.labels, return_inverse=True)
    positions = np.array([thesaurus.index[run.label_ids[label]] for label in used], np.int64)
    return sparse.csr_array(
        (run.scores, (run.rows, positions[columns])), (len(run), len(thesaurus))
    )


def _doubts(given: Pairs, decoys: Pairs, random: np.random.Generator) -> np.ndarray:
    """How much more each given label resembles one drawn at random than one that indexers chose.

    A low probability alone would put every rare label first. This is noise-contrastive estimation:
    a logistic regression tells the given labels from the decoys, with equal numbers of both.
    """
    count = min(len(given.rows), len(decoys.rows), _MOST_PAIRS)
    if not count:
        return 1 - given.probabilities
    samples = [random.permutation(pairs.features)[:count] for pairs in (given, decoys)]
    design = np.vstack(samples).astype(float)
    penalties = np.full(design.shape[1], _PENALTY)
    one_group = np.zeros(len(design), np.int64)
    weights, (bias,) = fit_logistic(
        design, penalties, one_group, _PENALTY, np.repeat([0, 1], count)
    )
    return sigmoid(given.features @ weights + bias)

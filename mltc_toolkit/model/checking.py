"""`update --check`: refuses an update that makes the model significantly worse."""

from functools import partial
from itertools import compress

import numpy as np

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.labels import LabelMatching
from mltc_toolkit.core.parallel import map_batches
from mltc_toolkit.core.progress import log, progress
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.model.fitted import Model
from mltc_toolkit.model.methods.base import Prediction
from mltc_toolkit.model.suggesting import DEPTH, batches_of, predict
from mltc_toolkit.runs.evaluation import per_document
from mltc_toolkit.runs.evaluation.significance import ALPHA, paired_t_test

_FEWEST_DOCUMENTS = 10


def check_update(old: Model, new: Model, corpus: Corpus, settings: Settings) -> None:
    """A one-tailed paired t-test for each measure, with Bonferroni's correction."""
    corpus = list(LabelMatching.create(settings).respell(corpus, new.thesaurus))
    corpus = _fair(corpus, old, new)
    with progress("Checking the update"):
        before = _measured(old, corpus, settings)
        after = _measured(new, corpus, settings)
    changes = []
    is_worse = False
    for measure in before:
        p_value = paired_t_test(before[measure], after[measure], tails=1)
        is_worse |= p_value < ALPHA / len(before)
        changes.append(f"{measure} {before[measure].mean():.4f} to {after[measure].mean():.4f}")
    outcome = f"On {len(corpus):,} documents the update takes {' and '.join(changes)}"
    if is_worse:
        raise MltcError(f"{outcome}. That is significantly worse, so the model stays as it was.")
    log.info("%s.", outcome)


def _fair(corpus: Corpus, old: Model, new: Model) -> Corpus:
    """The labelled documents, without those that only one of the models has learned from."""
    labelled = [document for document in corpus if document.labels and not document.unfinished]
    fair = []
    if labelled:
        is_fair = old.method.trained_on(labelled) == new.method.trained_on(labelled)
        fair = list(compress(labelled, is_fair))
    if len(fair) < _FEWEST_DOCUMENTS:
        raise MltcError(
            f"--check takes at least {_FEWEST_DOCUMENTS} labelled documents that the update "
            f"neither adds nor removes. Of the {len(corpus):,} given, {len(fair):,} are such."
        )
    if left_out := len(labelled) - len(fair):
        log.info(
            "The check leaves out the documents that the update adds or removes: %d.", left_out
        )
    return fair


def _measured(model: Model, corpus: Corpus, settings: Settings) -> dict[str, np.ndarray]:
    """Each document's scores."""
    predictions = list(map_batches(partial(_prediction, model), batches_of(corpus), settings))
    ranking = Run.concatenate([prediction.ranking for prediction in predictions])
    decided = Run.concatenate([prediction.decided for prediction in predictions])
    gold = Run.from_documents(corpus)
    return {
        "nDCG@5": per_document(ranking, gold, "nDCG@5"),
        "F1": per_document(decided, gold, "F1"),
    }


def _prediction(model: Model, documents: Corpus) -> Prediction:
    return predict(model, documents, DEPTH)[0]

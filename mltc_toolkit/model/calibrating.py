"""Calibrates a model on labelled documents that it has not learned from."""

from dataclasses import replace
from functools import partial
from itertools import compress

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.identity import is_complete
from mltc_toolkit.core.labels import LabelMatching
from mltc_toolkit.core.parallel import map_batches
from mltc_toolkit.core.progress import log, progress
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.model.calibration import Calibration
from mltc_toolkit.model.fitted import Model
from mltc_toolkit.model.provenance import Event
from mltc_toolkit.model.sharing import check_changeable
from mltc_toolkit.model.suggesting import DEPTH, batches_of, predict
from mltc_toolkit.runs.evaluation.judged import Judged

_FEWEST_DOCUMENTS = 20


def calibrate_model(model: Model, corpus: Corpus, settings: Settings) -> Model:
    check_changeable(model, "calibrated")
    corpus = _usable(list(LabelMatching.create(settings).respell(corpus, model.thesaurus)), model)
    rankings = []
    with progress("Labelling", len(corpus)) as advance:
        for ranking in map_batches(partial(_ranking, model), batches_of(corpus), settings):
            rankings.append(ranking)
            advance(len(ranking))
    judged = Judged.of(Run.concatenate(rankings), Run.from_documents(corpus))
    calibration = Calibration.fit(judged, model.method.probabilities)
    event = Event(action="calibrate", documents=len(corpus))
    return replace(model, calibration=calibration, provenance=model.provenance.after(event))


def _ranking(model: Model, documents: Corpus) -> Run:
    return predict(model, documents, DEPTH)[0].ranking


def _usable(corpus: Corpus, model: Model) -> Corpus:
    labelled = list(filter(is_complete, corpus))
    unseen = list(compress(labelled, ~model.method.trained_on(labelled))) if labelled else []
    if len(unseen) < _FEWEST_DOCUMENTS:
        raise MltcError(
            f"Calibrating takes at least {_FEWEST_DOCUMENTS} labelled documents that the model "
            f"has not learned from. Of the {len(corpus):,} given, {len(labelled):,} have labels, "
            f"and {len(unseen):,} of those are new to it."
        )
    if unlabelled := len(corpus) - len(labelled):
        log.warning(
            "Documents without labels, or with an unfinished review, are left out: %d.", unlabelled
        )
    if seen := len(labelled) - len(unseen):
        log.warning("Documents that the model has learned from are left out: %d.", seen)
    return unseen

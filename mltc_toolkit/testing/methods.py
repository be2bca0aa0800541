"""The rules for methods."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.model.fitted import Model
from mltc_toolkit.model.methods.base import Method
from mltc_toolkit.testing.rules import (
    RESTORES,
    check_batches,
    expect,
    expect_finite,
    expect_same,
    rule,
    scratch,
)
from mltc_toolkit.testing.samples import (
    ADDED,
    CHANGED_THESAURUS,
    FERRY,
    NEW,
    REMOVED,
    THESAURUS,
    TRAINING,
)

#: For each document, the scores of its ranking and of its decided set.
Observed = dict[str, dict[str, dict[str, float]]]


def check_method(name: str, settings: Settings) -> None:
    with rule("`fit` must learn, and return its held-out scores by name, or an empty dict."):
        model = _fitted(name, settings)
    with rule(
        "`predict` must give two runs on the batch's documents, empty ones too, with finite scores "
        "for current labels of the thesaurus: from 0 to 1, if they are probabilities."
    ):
        expected = _observe(model)
    with rule("`predict` must not look at the documents' labels, and give the same every time."):
        expect_same(_observe(model, [replace(document, labels=()) for document in NEW]), expected)
    check_batches(lambda batch: _observe(model, batch), NEW, expected)
    with rule("`explain` must return an Explanation for each label that it is asked about."):
        labels = list(model.method.predict(NEW[:1], 3).ranking.ranking(0))
        found = model.method.explain(NEW[0], labels)
        expect_same([type(explanation) for explanation in found], [Explanation] * len(labels))
    with rule("The same documents and `settings.seed` must give the same model, on any cores."):
        expect_same(_observe(_fitted(name, replace(settings, jobs=2))), expected)
    with rule(RESTORES), _reloaded(model) as loaded:
        expect_same(_observe(loaded), expected)
        if type(model.method).update is not Method.update:
            _check_update(model, loaded)


def _check_update(model: Model, loaded: Model) -> None:
    with rule("`update` must follow changed documents and a changed thesaurus, after `load` too."):
        for each in (model, loaded):
            each.method.update([*ADDED, FERRY], REMOVED, CHANGED_THESAURUS)
        model = replace(model, thesaurus=CHANGED_THESAURUS)
        loaded = replace(loaded, thesaurus=CHANGED_THESAURUS)
        expected = _observe(model)
        expect_same(_observe(loaded), expected)
    with rule("`save` must keep what `update` learned."), _reloaded(loaded) as again:
        expect_same(_observe(again), expected)


def _fitted(name: str, settings: Settings) -> Model:
    method = registry.create("method", name, settings)
    scores = dict(method.fit(TRAINING, THESAURUS))
    expect_finite(list(scores.values()), (len(scores),))
    return Model(method, THESAURUS, True, len(TRAINING), scores)


@contextmanager
def _reloaded(model: Model) -> Iterator[Model]:
    with scratch() as folder:
        model.save(folder / "model")
        yield Model.load(folder / "model", jobs=1)


def _observe(model: Model, documents: Corpus = NEW) -> Observed:
    prediction = model.method.predict(documents, len(model.thesaurus))
    runs = {"ranking": prediction.ranking, "decided": prediction.decided}
    current = {concept.id for concept in model.thesaurus if not concept.deprecated}
    for run in runs.values():
        expect_same(list(run.document_ids), [document.id for document in documents])
        expect_finite(run.scores, run.labels.shape)
        for label in np.unique(run.labels).tolist():
            expect(run.label_ids[label] in current, f"the label '{run.label_ids[label]}'")
        if model.method.probabilities:
            for score in run.scores.tolist():
                expect(0 <= score <= 1, f"the probability {score!r}")
    return {
        f"document '{document.id}'": {part: run.ranking(row) for part, run in runs.items()}
        for row, document in enumerate(documents)
    }

"""The rules for features, retrievers and resources.

Scorers and representations meet those for features, through their crossings.
"""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any, Self

import numpy as np

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.labels import match_labels
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.evidence.extraction.candidates import retrieved
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.plan import Plan
from mltc_toolkit.evidence.extraction.sets import expand_features, expand_retrievers
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.testing.rules import (
    RESTORES,
    check_batches,
    expect,
    expect_same,
    rule,
    stored,
)
from mltc_toolkit.testing.samples import (
    ADDED,
    CHANGED_THESAURUS,
    FERRY,
    NEW,
    REMOVED,
    THESAURUS,
    TRAINING,
    labelled,
)
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

#: Two seeds' fits are only one sample of how far apart chance puts them.
_SEED_SLACK = 2
_REFITS = "`fit` must learn from a fold, and `refit` from the whole training set."
_PICKLES = "Its attributes must pickle, so that `--scheduler` can send it to workers."
#: For each document, a feature's values or a retriever's scores.
Observed = dict[str, dict[str, np.ndarray]]


class _ValuePickler(pickle.Pickler):
    """Passes over classes, since one that a test defines has no name to be imported by."""

    def persistent_id(self, value: object) -> str | None:
        return "a class" if isinstance(value, type) else None


@dataclass
class Trial:
    """One instance of a feature, with the components that it needs."""

    name: str
    settings: Settings

    def plan(self) -> Plan:
        return Plan.of([self.name], self.settings, candidates="all", normalization="none")

    @property
    def component(self) -> Any:
        return self.extractor.components.features[self.name]

    def fit(self, corpus: Corpus = TRAINING, thesaurus: Thesaurus = THESAURUS) -> Self:
        training = TrainingSet.of(corpus, thesaurus, self.settings)
        self.extractor = Extractor.fit(self.plan(), training).without_texts()
        return self

    def refit(self) -> Self:
        self.extractor = _refitted(self.plan(), self.settings)
        return self

    def update(self, added: Corpus, removed: list[str], thesaurus: Thesaurus) -> Self:
        training = self.extractor.training.updated(added, removed, thesaurus)
        self.extractor = self.extractor.updated(training).without_texts()
        return self

    @contextmanager
    def reloaded(self) -> Iterator[Self]:
        with stored(self.extractor.save()) as state:
            loaded = type(self)(self.name, self.settings)
            loaded.extractor = Extractor.load(
                state, self.extractor.training.thesaurus, self.settings, "none"
            )
            yield loaded

    def batch(self, documents: Corpus) -> Batch:
        """A batch with most labels as candidates, and not equally many for each document."""
        training = self.extractor.training
        batch = Batch(documents, training, self.extractor.components.features)
        current = np.flatnonzero(~training.thesaurus.deprecated)
        labels = [current[len(document.text) % 3 :] for document in documents]
        batch.set_pairs(offsets_of(list(map(len, labels))), np.concatenate(labels))
        return batch

    def observe(self, documents: Corpus = NEW) -> Observed:
        batch = self.batch(documents)
        values = np.split(batch.values(self.name), batch.offsets[1:-1])
        return _by_document(documents, values)

    def explain(self) -> dict[str, Explanation]:
        found = {}
        for document in (NEW[0], NEW[4], NEW[5]):
            batch = self.batch([document])
            for label in batch.labels.tolist():
                found[f"'{document.id}', label {label}"] = self.component.explain(batch, label)
        return found


class RetrieverTrial(Trial):
    """One instance of a retriever."""

    def plan(self) -> Plan:
        return Plan.of(["popularity"], self.settings, retrievers=[self.name], normalization="none")

    @property
    def component(self) -> Any:
        return self.extractor.components.retrievers[self.name]

    def observe(self, documents: Corpus = NEW) -> Observed:
        batch = Batch(documents, self.extractor.training, {})
        scores = retrieved(self.component, batch, len(batch.profiles.thesaurus)).toarray()
        return _by_document(documents, scores)

    def explain(self) -> dict[str, Explanation]:
        return {}


def check_feature(name: str, settings: Settings) -> None:
    with rule("Its name must not be that of a set of features, or the number of a feature."):
        expect_same(expand_features([name]), [name])
    _check_learner(
        Trial(name, settings),
        "`score` must give each pair a finite value for each column, also where the document is "
        "empty or the label has no documents.",
    )


def check_retriever(name: str, settings: Settings) -> None:
    with rule("Its name must not be that of a set of retrievers."):
        expect_same(expand_retrievers([name]), [name])
    _check_learner(
        RetrieverTrial(name, settings),
        "`retrieve` must give finite scores, documents by labels, also for an empty document.",
    )


def check_resource(name: str, settings: Settings) -> None:
    """What it gives is checked through the retrievers and features that use it."""
    resource = registry.get("resource", name)
    using = type("Using", (Feature,), {"name": "using", "resource": Uses(resource)})()
    plan = Plan.of([], settings, candidates="all", extra=[using])
    with rule(_REFITS):
        extractor = _refitted(plan, settings)
    with rule(_PICKLES):
        _ValuePickler(BytesIO()).dump(extractor.components.resources[name])
    with rule(RESTORES), stored(extractor.save()) as state:
        loaded = Extractor.load(state, THESAURUS, settings, "none", [using])
        with rule("`update` must follow changed documents and concepts, after `load` too."):
            loaded.updated(loaded.training.updated(ADDED, REMOVED, CHANGED_THESAURUS))


def _check_learner(trial: Trial, output_rule: str) -> None:
    settings = trial.settings
    with rule("`fit` must learn from labelled documents."):
        trial.fit()
    with rule(output_rule):
        expected = trial.observe()
    with rule("A batch must get the same values every time."):
        expect_same(trial.observe(), expected)
    check_batches(trial.observe, NEW, expected)
    with rule(_PICKLES):
        _ValuePickler(BytesIO()).dump(trial.component)
    with rule("`explain` must return an Explanation for any candidate."):
        explanations = trial.explain()
        for explanation in explanations.values():
            expect(isinstance(explanation, Explanation), repr(explanation))
    with rule("The same documents and `settings.seed` must give the same values, on any cores."):
        expect_same(replace(trial, settings=replace(settings, jobs=2)).fit().observe(), expected)
    with rule("`fit` must work without titles, dates and a thesaurus."):
        bare = [replace(document, title="", date="") for document in labelled(5, 4)]
        other = replace(trial).fit(*match_labels(bare, None, settings))
        other.observe()
    with rule(_REFITS):
        replace(trial).refit().observe()
    with rule(RESTORES), trial.reloaded() as loaded:
        expect_same(loaded.observe(), expected)
        expect_same(loaded.explain(), explanations)
        _check_update(trial, loaded, expected)


def _check_update(trial: Trial, loaded: Trial, before: Observed) -> None:
    with rule("`update` must follow added, replaced and removed documents, after `load` too."):
        after = loaded.update(ADDED, REMOVED, THESAURUS).observe()
        expect_same(after, trial.update(ADDED, REMOVED, THESAURUS).observe())
        gone = {*REMOVED, *(document.id for document in ADDED)}
        corpus = [*(document for document in TRAINING if document.id not in gone), *ADDED]
        ideal = replace(trial).fit(corpus).observe()
        reseeded = replace(trial.settings, seed=trial.settings.seed + 1)
        seed_gap = _distance(replace(trial, settings=reseeded).fit(corpus).observe(), ideal)
        # An update may be approximate. It has to come most of the way, or as near as another seed.
        gap = _distance(after, ideal)
        gap_before = _distance(before, ideal)
        expect(
            gap <= max(gap_before / 2, _SEED_SLACK * seed_gap) + 1e-6,
            f"its values differ from a new fit's by {gap:.3g}, and by {gap_before:.3g} before it",
        )
    with rule("`update` must follow a thesaurus with new, renamed and withdrawn concepts."):
        loaded.update([], [], CHANGED_THESAURUS).observe()
        after = loaded.update([FERRY], [], CHANGED_THESAURUS).observe()
    with rule("`save` must keep what `update` learned."), loaded.reloaded() as again:
        expect_same(again.observe(), after)


def _refitted(plan: Plan, settings: Settings) -> Extractor:
    """Fitted on a fold first, as in `stack`."""
    training = TrainingSet.of(TRAINING, THESAURUS, settings)
    fold = training.without(np.arange(0, len(training), 5))
    return Extractor.fit(plan, fold).refitted(training).without_texts()


def _by_document(documents: Corpus, values: Iterable[np.ndarray]) -> Observed:
    pairs = zip(documents, values, strict=True)
    return {f"document '{document.id}'": {"values": rows} for document, rows in pairs}


def _distance(first: Observed, second: Observed) -> float:
    gaps = [np.abs(first[key]["values"] - second[key]["values"]) for key in first]
    return float(np.concatenate(gaps).mean())

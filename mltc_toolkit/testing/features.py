"""The rules for features, which scorers and representations also meet through their crossings."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.groups import offsets_of
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.labels import match_labels
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.features.batch import Batch
from mltc_toolkit.features.catalogue import expand
from mltc_toolkit.features.extractor import Extractor
from mltc_toolkit.testing.rules import (
    RESTORES,
    check_batches,
    expect,
    expect_finite,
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
from mltc_toolkit.text.profiles import Profiles

#: For each document, a feature's values and its proposals.
Observed = dict[str, dict[str, np.ndarray]]


class _ValuePickler(pickle.Pickler):
    """Passes over classes, since one that a test defines has no name to be imported by."""

    def persistent_id(self, value: object) -> str | None:
        return "a class" if isinstance(value, type) else None


@dataclass
class _Trial:
    """One instance of a feature, with the features that it reads."""

    name: str
    settings: Settings

    def __post_init__(self) -> None:
        self.extractor = Extractor([self.name], self.settings, candidates="all", scaling="none")
        self.feature = self.extractor.features[self.name]

    def fit(self, corpus: Corpus = TRAINING, thesaurus: Thesaurus = THESAURUS) -> "_Trial":
        self.extractor.fit(Profiles(corpus, thesaurus, self.settings))
        self.extractor.profiles.release_documents()
        return self

    def update(self, added: Corpus, removed: list[str], thesaurus: Thesaurus) -> "_Trial":
        self.extractor.update(self.extractor.profiles.updated(added, removed, thesaurus))
        self.extractor.profiles.release_documents()
        return self

    @contextmanager
    def reloaded(self) -> Iterator["_Trial"]:
        with stored(self.extractor.save()) as state:
            loaded = _Trial(self.name, self.settings)
            loaded.extractor.load(state, self.extractor.profiles.thesaurus)
            yield loaded

    def batch(self, documents: Corpus) -> tuple[Batch, np.ndarray]:
        """The documents with most labels as candidates, not equally many, and the proposals."""
        profiles = self.extractor.profiles
        batch = Batch(documents, profiles, self.extractor.features)
        shape = len(documents), len(profiles.thesaurus)
        with rule("`propose` must return None, or documents by labels, none negative."):
            given = self.feature.propose(batch)
            proposed = np.zeros(shape) if given is None else sparse.csr_array(given).toarray()
            expect_finite(proposed, shape)
            expect(proposed.min() >= 0, f"{proposed.min():.7g}")
        current = np.flatnonzero(~profiles.thesaurus.deprecated)
        labels = [current[len(document.text) % 3 :] for document in documents]
        batch.set_pairs(offsets_of(list(map(len, labels))), np.concatenate(labels))
        return batch, proposed

    def observe(self, documents: Corpus = NEW) -> Observed:
        batch, proposed = self.batch(documents)
        values = np.split(batch.values(self.name), batch.offsets[1:-1])
        return {
            f"document '{document.id}'": {"values": values[row], "proposals": proposed[row]}
            for row, document in enumerate(documents)
        }

    def explain(self) -> dict[str, Explanation]:
        found = {}
        for document in (NEW[0], NEW[4], NEW[5]):
            batch, _ = self.batch([document])
            for label in batch.labels.tolist():
                found[f"'{document.id}', label {label}"] = self.feature.explain(batch, label)
        return found


def check_feature(name: str, settings: Settings) -> None:
    with rule("Its name must not be that of a set of features, or the number of a feature."):
        expect_same(expand([name]), [name])
    with rule("`fit` must learn from labelled documents."):
        trial = _Trial(name, settings).fit()
    with rule(
        "`score` must give each pair a finite value for each column, also where the document is "
        "empty or the label has no documents."
    ):
        expected = trial.observe()
    with rule("A batch must get the same values every time."):
        expect_same(trial.observe(), expected)
    check_batches(trial.observe, NEW, expected)
    with rule("Its attributes must pickle, so that `--scheduler` can send it to workers."):
        _ValuePickler(BytesIO()).dump(trial.feature)
    with rule("`explain` must return an Explanation for any candidate."):
        explanations = trial.explain()
        for explanation in explanations.values():
            expect(isinstance(explanation, Explanation), repr(explanation))
    with rule("The same documents and `settings.seed` must give the same values, on any cores."):
        expect_same(_Trial(name, replace(settings, jobs=2)).fit().observe(), expected)
    with rule("`fit` must work without titles, dates and a thesaurus."):
        bare = [replace(document, title="", date="") for document in labelled(5, 4)]
        other = _Trial(name, settings).fit(*match_labels(bare, None, settings))
        other.observe()
    with rule("`fit` must forget what an earlier `fit` learned: methods fit once for each fold."):
        expect_same(other.fit().observe(), expected)
    with rule(RESTORES), trial.reloaded() as loaded:
        expect_same(loaded.observe(), expected)
        expect_same(loaded.explain(), explanations)
        _check_update(trial, loaded, expected)


def _check_update(trial: _Trial, loaded: _Trial, before: Observed) -> None:
    with rule("`update` must follow added, replaced and removed documents, after `load` too."):
        after = loaded.update(ADDED, REMOVED, THESAURUS).observe()
        expect_same(after, trial.update(ADDED, REMOVED, THESAURUS).observe())
        gone = {*REMOVED, *(document.id for document in ADDED)}
        corpus = [*(document for document in TRAINING if document.id not in gone), *ADDED]
        ideal = _Trial(trial.name, trial.settings).fit(corpus).observe()
        # An update may be approximate, but it has to come most of the way.
        left, whole = _distance(after, ideal), _distance(before, ideal)
        expect(
            left <= whole / 2 + 1e-6,
            f"its values differ from a new fit's by {left:.3g}, and by {whole:.3g} before it",
        )
    with rule("`update` must follow a thesaurus with new, renamed and withdrawn concepts."):
        loaded.update([], [], CHANGED_THESAURUS).observe()
        after = loaded.update([FERRY], [], CHANGED_THESAURUS).observe()
    with rule("`save` must keep what `update` learned."), loaded.reloaded() as again:
        expect_same(again.observe(), after)


def _distance(first: Observed, second: Observed) -> float:
    gaps = [np.abs(first[key]["values"] - second[key]["values"]) for key in first]
    return float(np.concatenate(gaps).mean())

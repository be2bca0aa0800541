"""Trains systems on a split. Every training is a step, which is kept in the study's folder."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, batched
from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.core.progress import silenced
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.normalization import normalized
from mltc_toolkit.evidence.extraction.plan import Plan
from mltc_toolkit.evidence.extraction.sets import FEATURE_SETS
from mltc_toolkit.experiments.folder import StudyFolder, digest, plugin_code
from mltc_toolkit.experiments.ltr.protocol import Partition, Protocol, others
from mltc_toolkit.learners.rankers.base import Ranker
from mltc_toolkit.model.methods.base import Method
from mltc_toolkit.training.runs import floors_of
from mltc_toolkit.training.set import TrainingSet

_BATCH = 256
#: As a feature, JEX ranks this many times the candidates, so that nearly all of them get a score.
_JEX_DEPTH = 5


@dataclass(frozen=True)
class System:
    """A method of `fit`, or a ranker on the paper's features."""

    name: str
    description: str = field(repr=False)
    ranker: str | None = None
    #: Features that join the paper's.
    features: tuple[str, ...] = ()
    lean: bool = False
    with_jex: bool = False
    #: The name of an outside run whose scores join the features.
    run_feature: str | None = None


class Bench:
    def __init__(
        self,
        split: Partition,
        folder: StudyFolder,
        settings: Settings,
        runs: Mapping[str, Run] | None = None,
    ) -> None:
        """`runs` are the outside runs, on the scored documents."""
        self.runs = runs or {}
        self.split = split
        self.folder = folder
        self.settings = settings
        self.protocol = Protocol.create(settings)
        self._tables: dict[tuple[str, ...], FeatureTable] = {}

    def key(self, system: System) -> tuple[object, ...]:
        """What a system's results depend on, beyond the input and the options."""
        code = plugin_code([system.ranker or system.name, *system.features])
        key = system, self.protocol.candidates, code
        if system.run_feature is None:
            return key
        return *key, digest(self.runs[system.run_feature].to_dict().items())

    def rank(self, system: System, folds: tuple[int, ...]) -> Run:
        """The system's run on some folds, after it has learned from all the other documents."""
        split = self.split

        def compute() -> State:
            if system.ranker is None:
                training = [*split.profiles, *split.documents(others(folds))]
                method = registry.create("method", system.name, self.settings)
                return _state(self.fit_and_rank(method, training, split.documents(folds)))
            table = self.table(system)
            ranker = self.trained(system.ranker, table.take(split.rows(others(folds))))
            scored = table.take(split.rows(folds))
            return _state(scored.to_run(ranker.score(scored)))

        return Run(**self.folder.step((self.key(system), folds), compute))

    def fit_and_rank(
        self, method: Method, training: Corpus, scored: Corpus, depth: int | None = None
    ) -> Run:
        """The method sees no label of `scored`, and labels that the study removed are dropped."""
        depth = depth or self.protocol.candidates
        with silenced(logging.INFO):  # its notes would be repeated for every fold
            method.fit(training, self.split.thesaurus)
        batches = batched((replace(document, labels=()) for document in scored), _BATCH)
        predictions = map_threads(
            lambda batch: method.predict(batch, depth), batches, self.settings
        )
        run = Run.concatenate(prediction.ranking for prediction in predictions)
        known = np.array([label in self.split.labels for label in run.label_ids], bool)
        return run.where(known[run.labels]).top(depth)

    def trained(self, name: str, table: FeatureTable) -> Ranker:
        ranker: Ranker = registry.create("ranker", name, self.settings)
        ranker.train(table)
        return ranker

    def table(self, system: System) -> FeatureTable:
        """The system's features for all scored documents. They come from the profiles alone."""
        table = self._extracted(system.features)
        if system.lean:
            return table.select(FEATURE_SETS["lean"])
        if system.run_feature is not None:
            return _with_scores(table, system.run_feature, self.runs[system.run_feature])
        return _with_scores(table, "jex", self._jex()) if system.with_jex else table

    def _extracted(self, added: tuple[str, ...]) -> FeatureTable:
        def compute() -> State:
            training = TrainingSet.of(self.split.profiles, self.split.thesaurus, self.settings)
            extractor = Extractor.fit(feature_plan(added, self.settings), training)
            table = extractor.tabulate(self.split.scored)
            return _state(_only(table, self.split.labels))

        if added not in self._tables:
            key = "features", added, self.protocol.candidates, plugin_code(added)
            self._tables[added] = FeatureTable(**self.folder.step(key, compute))
        return self._tables[added]

    def _jex(self) -> Run:
        """JEX learns from the profiles alone, so it has not seen the ranker's training rows."""
        split = self.split
        depth = _JEX_DEPTH * self.protocol.candidates

        def compute() -> State:
            method = registry.create("method", "jex", self.settings)
            return _state(self.fit_and_rank(method, split.profiles, split.scored, depth))

        return Run(**self.folder.step(("JEX as a feature", depth), compute))


def feature_plan(added: Sequence[str], settings: Settings) -> Plan:
    return Plan.of(["paper", *added], settings, candidates=Protocol.create(settings).candidates)


def _with_scores(table: FeatureTable, name: str, run: Run) -> FeatureTable:
    """One more feature, from a run that has the table's documents in their order."""
    pairs = Run(table.document_ids, table.label_ids, table.offsets, table.labels, table.grades)
    scores = pairs.scores_in(run, absent=np.nan)
    scores = np.where(np.isnan(scores), floors_of(run)[table.rows], scores)
    column = normalized(scores[:, None], table.offsets, "minmax").astype(np.float32)
    values = np.hstack((table.values, column))
    return replace(table, values=values, feature_names=[*table.feature_names, name])


def _only(table: FeatureTable, label_ids: frozenset[str]) -> FeatureTable:
    """The rows of these labels. A retriever may find others, which the study has removed."""
    kept = np.array([label in label_ids for label in table.label_ids])[table.labels]
    return replace(
        table,
        offsets=offsets_of(kept)[table.offsets],
        labels=table.labels[kept],
        grades=table.grades[kept],
        values=table.values[kept],
    )


def _state(arrays: Any) -> State:
    return {part.name: getattr(arrays, part.name) for part in fields(arrays)}

"""What the methods that rank candidate labels share: an extractor, a ranker and a threshold."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Self

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document, batched
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.normalization import Normalization
from mltc_toolkit.evidence.extraction.plan import Plan
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.other_runs.feature import RunScore
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.learners.rankers.base import Ranker
from mltc_toolkit.model.methods.base import Method, Prediction
from mltc_toolkit.runs.postprocess.decision import Decision
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.training.fingerprints import is_known
from mltc_toolkit.training.kinds import has_long_texts
from mltc_toolkit.training.revisions import as_revisions
from mltc_toolkit.training.set import TrainingSet

_CANDIDATES_PER_LABEL = 7
#: A long text names many more labels, and its other costs dwarf those of its candidates.
_LONG_TEXT_FACTOR = 4


@dataclass
class RankingMethod(Method):
    state_version = 2
    normalization: ClassVar[Normalization]
    usual_candidates: ClassVar[int]
    #: Other systems' runs, by the names of their features. A loaded model has empty ones.
    _runs: Mapping[str, Run] = field(default_factory=dict, init=False, repr=False)
    #: Features and retrievers that no name can create, since they rest on another model.
    borrowed: Sequence[Feature | Retriever] = field(default=(), init=False, repr=False)

    #: Features and sets, separated by commas. A minus sign excludes.
    features: str
    #: Retrievers and sets, separated by commas. `auto` takes those that suit the features.
    retrievers: str = field(default="auto", kw_only=True)
    #: Labels described for each document. `auto` is the method's usual number, or seven for each
    #: label of the average document if that is more. Long texts get four times as many.
    candidates: int | Literal["auto", "all"] = field(default="auto", kw_only=True)
    #: The ranker, which has options of its own.
    ranker: str
    #: Whether the model keeps its training documents' ids and titles, for explanations.
    keep_titles: bool = True
    #: Keep nothing of any single document. Such a model cannot be updated.
    shareable: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        is_valid = isinstance(self.candidates, str) or self.candidates >= 1
        self.check("candidates", is_valid, "at least 1")

    def rank(self, table: FeatureTable) -> Run:
        """The final ranking of a table's candidates."""
        raise NotImplementedError

    @property
    def run_features(self) -> Sequence[str]:
        return list(self._runs)

    def with_runs(self, runs: Mapping[str, Run]) -> Self:
        bound = copy.copy(self)
        bound._runs = runs
        if hasattr(self, "_extractor"):
            bound._extractor = self._extractor.replacing(map(RunScore, runs, runs.values()))
        return bound

    def predict(self, documents: Corpus, depth: int) -> Prediction:
        return self.predict_among(documents, depth, None)

    def predict_among(
        self, documents: Corpus, depth: int, allowed: np.ndarray | None
    ) -> Prediction:
        extractor = self._extractor
        tables = []
        learned = 0
        for part in batched(documents, extractor.most_documents):
            batch = extractor.batch(part, allowed)
            tables.append(extractor.table(part, batch))
            learned += int(is_known(batch, extractor.training).sum())
        ranking = self.rank(tables[0] if len(tables) == 1 else FeatureTable.concatenate(tables))
        return Prediction(ranking, self._decision.apply(ranking), learned)

    def trained_on(self, documents: Corpus) -> np.ndarray:
        analysed = AnalysedDocuments(documents, self._extractor.training.tokenizer)
        return np.any([is_known(analysed, training) for training in self._training_sets()], axis=0)

    def explain(self, document: Document, label_ids: Sequence[str]) -> list[Explanation]:
        extractor = self._extractor
        batch = extractor.batch([document])
        labels = [extractor.training.thesaurus.index[label] for label in label_ids]
        pairs = np.union1d(batch.labels, np.array(labels, np.int64))  # a policy may have added some
        batch.set_pairs(np.array([0, len(pairs)]), pairs)
        values = extractor.table([document], batch).values[np.searchsorted(pairs, labels)]
        contributions = self._contributions(values)
        return [
            extractor.explain(batch, label, None if contributions is None else contributions[row])
            for row, label in enumerate(labels)
        ]

    def revisions(self, records: Corpus, removed: Sequence[str], force: bool) -> Corpus:
        return as_revisions(records, self._training_sets(), removed, force)

    def update(self, added: Corpus, removed: Sequence[str], thesaurus: Thesaurus) -> None:
        self._update(added, removed, thesaurus, unlabelled=())

    def requires(self) -> list[str]:
        ranker = registry.get("ranker", self.ranker)
        chosen = f"ranker/{self.ranker}", f"threshold/{self._decision.threshold.name}"
        return [*self._extractor.components.requires(), *ranker.uses, *chosen]

    def save(self) -> State:
        return {
            **self._extractor.save(),
            "run_features": list(self.run_features),
            "threshold": self._decision.save(),
        }

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        self._runs = dict.fromkeys(state["run_features"], Run.from_dict({}))
        extra = self._extra()
        self._extractor = Extractor.load(state, thesaurus, self.settings, self.normalization, extra)
        self._decision = Decision.load(state["threshold"], self.settings)

    def _training_sets(self) -> list[TrainingSet]:
        """Those that hold its documents."""
        return [self._extractor.training]

    def _extra(self) -> list[Feature | Retriever]:
        return [*map(RunScore, self._runs, self._runs.values()), *self.borrowed]

    def _plan(self, training: TrainingSet, features: Sequence[str], retrievers: str) -> Plan:
        labels_per_document = training.assigned.nnz / max(1, len(training))
        usual = max(self.usual_candidates, round(_CANDIDATES_PER_LABEL * labels_per_document))
        if has_long_texts(training):
            usual *= _LONG_TEXT_FACTOR
        plan = Plan.of(
            features,
            self.settings,
            retrievers=None if retrievers == "auto" else retrievers.split(","),
            candidates=usual if self.candidates == "auto" else self.candidates,
            normalization=self.normalization,
            extra=self._extra(),
        )
        return plan.for_sharing() if self.shareable else plan

    def _new_ranker(self) -> Ranker:
        return registry.create("ranker", self.ranker, self.settings)

    def _contributions(self, values: np.ndarray) -> np.ndarray | None:
        """What each column adds to each row's score, if the ranker can say."""
        raise NotImplementedError

    def _update(
        self, added: Corpus, removed: Sequence[str], thesaurus: Thesaurus, unlabelled: Corpus
    ) -> None:
        self._check_removed(removed)
        before = self._extractor.training
        training = before.updated(added, removed, thesaurus, unlabelled)
        _warn_of_lost_labels(before, thesaurus)
        self._report_update(added, removed)
        self._extractor = self._extractor.updated(training).without_texts(self.keep_titles)

    def _has(self, ids: Sequence[str]) -> np.ndarray:
        return np.any([training.has(ids) for training in self._training_sets()], axis=0)

    def _check_removed(self, removed: Sequence[str]) -> None:
        for identifier, found in zip(removed, self._has(removed), strict=True):
            if not found:
                raise MltcError(f"The model has no document '{identifier}' to remove.")

    def _report_update(self, added: Corpus, removed: Sequence[str]) -> None:
        """Called before the update takes effect."""
        id_hashes = np.concatenate([training.id_hashes for training in self._training_sets()])
        before = len(np.unique(id_hashes))
        gone = set(removed)
        replaced = int(self._has([d.id for d in added if d.id not in gone]).sum())
        log.info(
            f"Documents: {len(added) - replaced:,} added, {replaced:,} replaced, {len(gone):,} "
            f"removed; the model now has {before + len(added) - replaced - len(gone):,}."
        )


def _warn_of_lost_labels(training: TrainingSet, thesaurus: Thesaurus) -> None:
    retired = np.flatnonzero(thesaurus.deprecated[: len(training.thesaurus)] * training.popularity)
    if lost := [label for label in retired.tolist() if thesaurus.heir(label) is None]:
        share = training.popularity[lost].sum() / training.popularity.sum()
        log.warning(
            f"The thesaurus takes out {len(lost):,} labels that are in use, with {share:.1%} of "
            "all assignments. An update with the former thesaurus brings them back."
        )

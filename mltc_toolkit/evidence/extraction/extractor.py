"""Turns documents into rows of features: candidates first, then their values."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document, batched
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.labels import label_matrix
from mltc_toolkit.core.memory import release_freed_memory
from mltc_toolkit.core.parallel import map_batches
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.evidence.extraction.candidates import candidates
from mltc_toolkit.evidence.extraction.components import Components
from mltc_toolkit.evidence.extraction.normalization import Normalization, normalized
from mltc_toolkit.evidence.extraction.plan import Plan
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

T = TypeVar("T")

#: A batch has at most this many documents, and fewer where each takes many cells.
_DOCUMENTS_IN_BATCH = 256
_CELLS_IN_BATCH = 1_000_000
#: A candidate takes as much memory as this many cells of a matrix of documents by labels.
_CELLS_PER_CANDIDATE = 10
#: With fewer documents, getting memory back from the system again costs more than it is worth.
_LARGE = 200_000


@dataclass(frozen=True, eq=False)
class Extractor:
    """A plan's components, fitted on one training set. To learn more gives another extractor."""

    plan: Plan
    components: Components
    training: TrainingSet

    @classmethod
    def fit(cls, plan: Plan, training: TrainingSet) -> Self:
        extractor = cls(plan, plan.components(), training)
        plan.scan(training)
        for component in extractor.components:
            with progress(f"Learning '{component.name}'"):
                component.fit(training)
            _release_memory_if_large(training)
        return extractor

    def __post_init__(self) -> None:
        needs_labels = any(feature.needs_labels for feature in self.components.features.values())
        if needs_labels and not self.training.popularity.any():
            raise MltcError("None of the documents to learn from has a label.")

    def refitted(self, whole: TrainingSet) -> Self:
        """From a fold to the whole training set that it was taken from."""
        return self.refitting(whole)()

    def refitting(self, whole: TrainingSet) -> Callable[[], Self]:
        """The work of `refitted`. It frees the fold's arrays as it goes, if it alone has them."""
        training = whole.as_successor_of(self.training)
        refitted = replace(self, components=self.components.copy(), training=training)

        def refit() -> Any:
            for component in refitted.components:
                _release_memory_if_large(training)
                with progress(f"Learning '{component.name}' from the held-out documents too"):
                    component.refit(training)
            return refitted

        return refit

    def updated(self, training: TrainingSet) -> Self:
        """`training` is a successor of this extractor's training set."""
        updated = replace(self, components=self.components.copy(), training=training)
        for component in updated.components:
            _release_memory_if_large(training)
            component.update(training)
        return updated

    def without(self, features: Collection[str]) -> Self:
        """Without these, and without the resources that only they use."""
        kept = [feature for feature in self.plan.features if feature not in features]
        plan = replace(self.plan, features=kept)
        return replace(self, plan=plan, components=self.components.only(plan.components()))

    def replacing(self, features: Iterable[Feature]) -> Self:
        """With other instances in place of their namesakes. They must use no resource."""
        components = self.components.copy()
        for feature in features:
            feature.fit(self.training)
            components.features[feature.name] = feature
        return replace(self, components=components)

    def without_texts(self, keep_titles: bool = True) -> Self:
        """What a model keeps."""
        if self.plan.shareable:
            return self._summarised()
        training = self.training.without_texts()
        return replace(self, training=training if keep_titles else training.anonymous())

    def save(self) -> State:
        return {
            "candidates": self.plan.candidates,
            "columns": self.columns,
            "training": self.training.save(),
            **self.components.save(),
        }

    @classmethod
    def load(
        cls,
        state: State,
        thesaurus: Thesaurus,
        settings: Settings,
        normalization: Normalization,
        extra: Sequence[Feature | Retriever] = (),
    ) -> Self:
        """It has the features and retrievers that it had, whatever their sets hold today."""
        features = {each.name: each for each in extra if isinstance(each, Feature)}
        retrievers = {each.name: each for each in extra if isinstance(each, Retriever)}
        plan = Plan(
            settings=settings,
            features=[features.get(name, name) for name in state["columns"]],
            retrievers=[retrievers.get(name, name) for name in state["retrievers"]],
            candidates=state["candidates"],
            normalization=normalization,
        )
        training = TrainingSet.load(state["training"], thesaurus, settings)
        extractor = cls(plan, plan.components(), training)
        for name, columns in extractor.columns.items():
            if columns != (stored := state["columns"][name]):
                raise MltcError(
                    f"The feature '{name}' has the columns {', '.join(columns)}, but the model "
                    f"was fitted with {', '.join(stored)}. Restore the feature, or run fit again."
                )
        for kind, component in extractor.components.with_kinds():
            component.load(state[f"{kind}s"][component.name], training)
        return extractor

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        """The names of each feature's columns."""
        return self.plan.columns(self.components)

    @cached_property
    def column_names(self) -> list[str]:
        return [column for columns in self.columns.values() for column in columns]

    @cached_property
    def most_documents(self) -> int:
        """The most that a batch may have, for the sake of memory."""
        described = len(self.training.most_used)
        if self.plan.candidates != "all":
            described = min(described, self.plan.candidates)
        cells = max(1, _CELLS_PER_CANDIDATE * described)
        if any(component.scores_all_labels for component in self.components):
            cells = max(cells, len(self.training.thesaurus))
        return max(1, _CELLS_IN_BATCH // cells)

    def batch(self, documents: Corpus, allowed: np.ndarray | None = None) -> Batch:
        """The documents with their candidates. `allowed` is a policy's mask of labels."""
        batch = Batch(documents, self.training, self.components.features)
        pairs = candidates(batch, self.plan, self.components.retrievers.values(), allowed)
        batch.set_pairs(pairs.indptr, pairs.indices)
        return batch

    def table(self, documents: Corpus, batch: Batch | None = None) -> FeatureTable:
        """Graded by the documents' own labels. Pass `batch` if it has been made already."""
        batch = batch or self.batch(documents)
        thesaurus = self.training.thesaurus
        # Column by column in memory, as features make them and as the rankers read them.
        values = np.concatenate([batch.values(feature).T for feature in self.columns]).T
        grades = np.zeros(len(values), np.float32)
        if any(document.labels for document in documents):
            grades = batch.pick(label_matrix(documents, thesaurus))
        return FeatureTable(
            document_ids=[document.id for document in documents],
            label_ids=thesaurus.ids,
            offsets=batch.offsets,
            labels=batch.labels,
            grades=grades,
            values=normalized(values, batch.offsets, self.plan.normalization),
            feature_names=self.column_names,
        )

    def describe(
        self, documents: Iterable[Document], finish: Callable[[FeatureTable, int], T]
    ) -> Iterator[T]:
        """`finish(table, earlier documents)` for each batch, run wherever the settings say."""
        if self.plan.shareable:
            return self._summarised().describe(documents, finish)
        if self.plan.settings.scheduler:
            # Workers get no texts, so the fields that are counted on first use are counted now.
            self.table([Document()])
        size = min(_DOCUMENTS_IN_BATCH, self.most_documents)
        numbered = ((size * n, batch) for n, batch in enumerate(batched(documents, size)))
        return map_batches(partial(_describe, self, finish), numbered, self.plan.settings)

    def tabulate(self, corpus: Corpus) -> FeatureTable:
        """`table` for any number of documents."""
        tables = []
        with progress("Extracting features", len(corpus)) as advance:
            for table in self.describe(corpus, _without_label_ids):
                tables.append(table)
                advance(len(table))
        return replace(FeatureTable.concatenate(tables), label_ids=self.training.thesaurus.ids)

    def explain(self, batch: Batch, label: int, contributions: np.ndarray | None) -> Explanation:
        """`contributions` are the ranker's: what each column added to the label's score."""
        totals = dict.fromkeys(self.columns, 0.0)
        if contributions is not None:
            owners = [feature for feature, columns in self.columns.items() for _ in columns]
            for feature, contribution in zip(owners, contributions.tolist(), strict=False):
                totals[feature] += contribution
        explanation = Explanation()
        for feature in sorted(totals, key=totals.__getitem__, reverse=True):
            if totals[feature]:
                explanation.features[feature] = totals[feature]
            # A feature that the ranker ignores gives no reasons, unless nothing else would.
            if totals[feature] or not explanation.words:
                explanation.merge(self.components.features[feature].explain(batch, label))
        return explanation

    def _summarised(self) -> Self:
        """A label with one document would give that away, so it goes by its names alone."""
        labels_of_one = np.flatnonzero(self.training.popularity == 1)
        whole = self.updated(self.training.without_labels(labels_of_one))
        summary = whole.training.summary()
        components = whole.components.copy()
        for component in components:
            component.summarise(whole.training, summary)
        return type(self)(replace(self.plan, shareable=False), components, summary)


def _release_memory_if_large(training: TrainingSet) -> None:
    if len(training) >= _LARGE:
        release_freed_memory()


def _describe(
    extractor: Extractor, finish: Callable[[FeatureTable, int], T], numbered: tuple[int, Corpus]
) -> T:
    earlier, documents = numbered
    return finish(extractor.table(documents), earlier)


def _without_label_ids(table: FeatureTable, earlier: int) -> FeatureTable:
    """Spares workers sending a whole thesaurus's ids back with each batch."""
    return replace(table, label_ids=())

"""Turns documents into rows of features: candidates first, then their values."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of, reduce_groups
from mltc_toolkit.core.algebra.matrices import masked
from mltc_toolkit.core.algebra.products import pick
from mltc_toolkit.core.component import Component, State
from mltc_toolkit.core.corpus import Corpus, Document, batched
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.labels import label_matrix
from mltc_toolkit.core.parallel import map_batches
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.evidence.extraction.candidates import fused, same_for_all
from mltc_toolkit.evidence.extraction.components import Components
from mltc_toolkit.evidence.extraction.sets import (
    default_retrievers,
    expand_features,
    expand_retrievers,
)
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.lexical.mix import Retrieval
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.text.tokenizer import Analysis
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.fingerprints import rejected_for
from mltc_toolkit.training.profiles import Profiles
from mltc_toolkit.training.set import Change, TrainingSet

Normalization = Literal["minmax", "sum", "none"]

#: The components whose options apply to extraction.
EXTRACTION: tuple[str | type[Component], ...] = (
    *("resource", "retriever", "feature", "scorer", "representation", "analyzer"),
    *(Analysis, Retrieval),
)
#: A batch has at most this many documents, and fewer where each takes many cells.
_DOCUMENTS_IN_BATCH, _CELLS_IN_BATCH = 256, 1_000_000
#: Where a policy allows only some labels, retrievers go this many times as deep to find them.
_DEEPER = 10


class Extractor:
    def __init__(
        self,
        features: Sequence[str],
        settings: Settings,
        *,
        retrievers: Sequence[str] | None = None,
        candidates: int | Literal["all"] = 100,
        normalization: Normalization = "minmax",
        extra: Sequence[Feature | Retriever] = (),
        fill: bool = True,
    ) -> None:
        """`features` and `retrievers` are names or sets. No name can create the `extra` ones.

        With `fill`, popular labels take the places that the retrievers leave.
        """
        self._fill = fill
        self.settings, self.candidates, self.normalization = settings, candidates, normalization
        self.components = Components(settings)
        written: list[str | Feature] = [*expand_features(features)]
        written += (own for own in extra if isinstance(own, Feature))
        if not written:
            raise MltcError("No feature is named. Try paper, lean or strong.")
        for feature in written:
            self.components.add_feature(feature)
        #: The features that become columns. Others may be there only to be read by these.
        self.written = [own if isinstance(own, str) else own.name for own in written]
        self.column_names = [name for own in self._columns().values() for name in own]
        if not self.column_names:
            raise MltcError("The features have no columns. `metadata` needs its option `keys`.")
        if candidates != "all":
            named = (
                default_retrievers(self.components.resources) if retrievers is None else retrievers
            )
            proposing = any(type(f).propose is not Feature.propose for f in self.features.values())
            for name in expand_retrievers([*named, *(["proposals"] if proposing else [])]):
                self.components.add_retriever(name)
            for own in extra:
                if isinstance(own, Retriever):
                    self.components.add_retriever(own)

    @property
    def features(self) -> dict[str, Feature]:
        return self.components.features

    @property
    def training(self) -> TrainingSet:
        return self.profiles.training

    def fit(self, training: TrainingSet) -> None:
        self.components.fit(self._use(training))

    def refit(self, training: TrainingSet) -> None:
        """Go on from a fold to the whole training set."""
        self.components.refit(self._use(training))

    def updated(self, training: TrainingSet, change: Change) -> Self:
        """Another extractor, which follows a change. This one stays as it is."""
        new = copy.copy(self)
        new.components = self.components.copy()
        new.components.update(new._use(training, change), change)
        return new

    def finish(self, keep_titles: bool = True) -> None:
        """Let go of the texts, once the components have learned from them."""
        self.training.index.release_texts()
        self._use(self.training if keep_titles else self.training.anonymous())

    def save(self) -> State:
        return {
            "candidates": self.candidates,
            "columns": self._columns(),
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
        unnamed = {own.name for own in extra}
        loaded = cls(
            [name for name in state["columns"] if name not in unnamed],
            settings,
            retrievers=[name for name in state["retrievers"] if name not in unnamed],
            candidates=state["candidates"],
            normalization=normalization,
            extra=extra,
        )
        retrievers = loaded.components.retrievers
        loaded.components.retrievers = {name: retrievers[name] for name in state["retrievers"]}
        for name, columns in loaded._columns().items():
            if (stored := state["columns"][name]) not in (None, columns):
                raise MltcError(
                    f"The feature '{name}' has the columns {', '.join(columns)}, but the model "
                    f"was fitted with {', '.join(stored)}. Restore the feature, or run fit again."
                )
        training = TrainingSet.load(state["training"], thesaurus, settings)
        loaded.components.load(state, loaded._use(training))
        return loaded

    def batch(self, documents: Corpus, allowed: np.ndarray | None = None) -> Batch:
        """The documents with their candidates, in the thesaurus's order.

        With a mask of `allowed` labels, the best of those join the usual candidates. The others
        stay, so that features which compare candidates keep their meaning.
        """
        batch = Batch(documents, self.profiles, self.features)
        pairs = self._candidates(batch, allowed)
        if self.training.rejected.nnz:
            rejected = rejected_for(batch, self.training)
            pairs = masked(pairs, pick(rejected, group_of(pairs.indptr), pairs.indices) == 0)
        pairs.sort_indices()
        batch.set_pairs(pairs.indptr, pairs.indices)
        return batch

    def table(self, documents: Corpus, batch: Batch | None = None) -> FeatureTable:
        """Graded by the documents' own labels. Pass `batch` if it has been made already."""
        batch = batch or self.batch(documents)
        thesaurus = self.training.thesaurus
        values = np.hstack(list(map(batch.values, self.written)))
        return FeatureTable(
            document_ids=[document.id for document in documents],
            label_ids=thesaurus.ids,
            offsets=batch.offsets,
            labels=batch.labels,
            grades=batch.pick(label_matrix(documents, thesaurus)),
            values=normalized(values, batch.offsets, self.normalization),
            feature_names=self.column_names,
        )

    def tables(self, documents: Iterable[Document]) -> Iterator[FeatureTable]:
        """`table` for a stream of documents, batch by batch, wherever the settings say."""
        self.prepare_to_travel()
        batches = batched(documents, self.batch_size)
        for table in map_batches(self._bare_table, batches, self.settings):
            yield replace(table, label_ids=self.training.thesaurus.ids)

    def tabulate(self, corpus: Corpus) -> FeatureTable:
        tables = []
        with progress("Extracting features", len(corpus)) as advance:
            for table in self.tables(corpus):
                tables.append(table)
                advance(len(table))
        return FeatureTable.concatenate(tables)

    def prepare_to_travel(self) -> None:
        """Make here what components make on first use, since workers get no texts."""
        if self.settings.scheduler:
            self.table([Document()])

    def explain(self, batch: Batch, label: int, contributions: np.ndarray | None) -> Explanation:
        """`contributions` are the ranker's: what each column added to the label's score."""
        totals = dict.fromkeys(self.written, 0.0)
        if contributions is not None:
            owners = [name for name, columns in self._columns().items() for _ in columns]
            for name, contribution in zip(owners, contributions.tolist(), strict=False):
                totals[name] += contribution
        explanation = Explanation()
        for name in sorted(totals, key=totals.__getitem__, reverse=True):
            if totals[name]:
                explanation.features[name] = totals[name]
            # A feature that the ranker ignores gives no reasons, unless nothing else would.
            if totals[name] or not explanation.words:
                explanation.merge(self.features[name].explain(batch, label))
        return explanation

    def _bare_table(self, documents: Corpus) -> FeatureTable:
        return replace(self.table(documents), label_ids=())  # spares workers sending them back

    def _columns(self) -> dict[str, list[str]]:
        return {name: self.features[name].column_names for name in self.written}

    def _candidates(self, batch: Batch, allowed: np.ndarray | None) -> sparse.csr_array:
        used, count = self._by_popularity, self.candidates
        if count == "all":
            return same_for_all(batch, used, np.ones(len(used)))
        current, retrievers = (
            ~self.training.thesaurus.deprecated,
            self.components.retrievers.values(),
        )
        used = used if self._fill else used[:0]
        pairs = fused(batch, retrievers, used[:count], current, count, count)
        if allowed is None:
            return pairs
        allowed = allowed & current
        fillers = used[allowed[used]][:count]
        return pairs + fused(batch, retrievers, fillers, allowed, count, _DEEPER * count)

    def _use(self, training: TrainingSet, change: Change | None = None) -> Profiles:
        if not training.assigned.nnz and any(f.needs_labels for f in self.features.values()):
            raise MltcError("None of the documents to learn from has a label.")
        self.profiles = Profiles(training, change)
        used = np.flatnonzero(training.popularity)
        self._by_popularity = used[np.argsort(-training.popularity[used], kind="stable")]
        learners = (*self.features.values(), *self.components.retrievers.values())
        cells = 10 * (len(used) if self.candidates == "all" else min(len(used), self.candidates))
        if any(learner.scores_all_labels for learner in learners):
            cells = max(cells, len(training.thesaurus))
        #: The most that a batch may have, for the sake of memory.
        self.most_documents = max(1, _CELLS_IN_BATCH // max(1, cells))
        self.batch_size = min(_DOCUMENTS_IN_BATCH, self.most_documents)
        return self.profiles


def normalized(values: np.ndarray, offsets: np.ndarray, how: Normalization) -> np.ndarray:
    """Each feature scaled over each document's rows. What cannot be scaled becomes 0."""
    if how == "none":
        return values
    rows = group_of(offsets)
    lowest = reduce_groups(np.minimum, values, offsets)
    values = values - (lowest if how == "minmax" else lowest.clip(max=0))[rows]
    divisors = reduce_groups(np.maximum if how == "minmax" else np.add, values, offsets)
    return values / np.where(divisors > 0, divisors, 1)[rows]

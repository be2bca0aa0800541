"""Turns documents into rows of features: candidates first, then their values."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.groups import group_of, reduce_groups
from mltc_toolkit.algebra.matrices import csr
from mltc_toolkit.algebra.products import largest_in_rows
from mltc_toolkit.core.component import Component, State
from mltc_toolkit.core.corpus import Corpus, batched
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.labels import label_matrix
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.errors import MltcError
from mltc_toolkit.features.base import Feature
from mltc_toolkit.features.batch import Batch
from mltc_toolkit.features.catalogue import create_feature, expand
from mltc_toolkit.features.neighbours import Neighbours
from mltc_toolkit.features.retrieval import LexicalMix, Retrieval, TextMatch
from mltc_toolkit.parallel import map_threads
from mltc_toolkit.text.profiles import Profiles
from mltc_toolkit.text.tokenizer import Analysis

Scaling = Literal["minmax", "sum", "none"]

#: The components whose options apply to extraction.
EXTRACTION: tuple[str | type[Component], ...] = (
    *("feature", "scorer", "representation", "analyzer"),
    *(Analysis, Retrieval),
)


class Extractor:
    def __init__(
        self,
        names: Sequence[str],
        settings: Settings,
        *,
        candidates: int | Literal["all"] = 100,
        scaling: Scaling = "minmax",
        extra: Sequence[Feature] = (),
    ) -> None:
        """`names` are features or sets; `extra` are features that no name can create."""
        self.settings, self.candidates, self.scaling = settings, candidates, scaling
        names = [name.strip() for name in names if name.strip()]
        #: Every feature that is fitted, each after those that it reads.
        self.features: dict[str, Feature] = {}
        self._written = [self._add(name) for name in expand(names)]
        # Neighbours find better candidates, and without scoring every label.
        if candidates != "all" and not any(
            isinstance(f, Neighbours) for f in self.features.values()
        ):
            self._add(LexicalMix.name)
        for feature in extra:
            if feature.name in self.features:
                raise MltcError(f"Two features are named '{feature.name}'.")
            self.features[feature.name] = feature
            self._written.append(feature)
        if not self._written:
            raise MltcError("No feature is named. Try paper, lean or strong.")
        self.column_names = [name for feature in self._written for name in feature.column_names]

    def fit(self, profiles: Profiles) -> None:
        self._use(profiles)
        for feature in self.features.values():
            feature.fit(profiles)

    def update(self, profiles: Profiles) -> None:
        self._use(profiles)
        for feature in self.features.values():
            feature.update(profiles)

    def save(self) -> State:
        states = {name: feature.save() for name, feature in self.features.items()}
        return {"profiles": self.profiles.save(), "features": states}

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        self._use(Profiles.load(state["profiles"], thesaurus, self.settings))
        for name, feature in self.features.items():
            feature.load(state["features"][name], self.profiles)

    def requires(self) -> list[str]:
        features = self.features.values()
        own = (f"feature/{f.name}" for f in features if not isinstance(f, TextMatch))
        return sorted({*own, *(needed for f in features for needed in f.requires())})

    def batch(self, documents: Corpus) -> Batch:
        """The documents with their candidates, in the thesaurus's order."""
        batch = Batch(documents, self.profiles, self.features)
        rows = len(documents)
        proposals = csr(
            np.arange(rows + 1) * len(self._fallback),
            np.tile(self._fallback, rows),
            np.tile(1e-9 / np.arange(1, len(self._fallback) + 1, dtype=np.float32), rows),
            len(self.profiles.thesaurus),
        )
        if self.candidates != "all":
            for feature in self.features.values():
                if (proposed := feature.propose(batch)) is not None:
                    proposals = proposals + sparse.csr_array(proposed)
            proposals.data[self.profiles.thesaurus.deprecated[proposals.indices]] = 0
            proposals.eliminate_zeros()
            proposals = largest_in_rows(proposals, self.candidates)
        proposals.sort_indices()
        batch.set_pairs(proposals.indptr, proposals.indices)
        return batch

    def table(self, documents: Corpus, batch: Batch | None = None) -> FeatureTable:
        """Graded by the documents' own labels. Pass `batch` if it has been made already."""
        batch = batch or self.batch(documents)
        thesaurus = self.profiles.thesaurus
        values = np.hstack([batch.values(feature.name) for feature in self._written])
        return FeatureTable(
            document_ids=[document.id for document in documents],
            label_ids=thesaurus.ids,
            offsets=batch.offsets,
            labels=batch.labels,
            grades=batch.pick(label_matrix(documents, thesaurus)),
            values=scaled(values, batch.offsets, self.scaling),
            feature_names=self.column_names,
        )

    def tabulate(self, corpus: Corpus) -> FeatureTable:
        """`table` for many documents, in batches on all cores."""
        tables = []
        with progress("Extracting features", len(corpus)) as advance:
            for table in map_threads(self.table, batched(corpus, self.batch_size), self.settings):
                tables.append(table)
                advance(len(table))
        return FeatureTable.concatenate(tables)

    def explain(self, batch: Batch, label: int, shares: np.ndarray | None) -> Explanation:
        """`shares` are the ranker's: what each column added to the label's score."""
        explanation, start = Explanation(), 0
        totals = dict.fromkeys((feature.name for feature in self._written), 0.0)
        for feature in self._written if shares is not None else ():
            stop = start + len(feature.column_names)
            totals[feature.name], start = float(np.sum(np.asarray(shares)[start:stop])), stop
        for name in sorted(totals, key=totals.__getitem__, reverse=True):
            if totals[name]:
                explanation.features[name] = totals[name]
            if totals[name] or shares is None or not isinstance(self.features[name], TextMatch):
                explanation.merge(self.features[name].explain(batch, label))
        return explanation

    def _add(self, name: str, readers: tuple[str, ...] = ()) -> Feature:
        if name in readers:
            raise MltcError(f"Features read one another in a circle: {', '.join(readers)}.")
        if name not in self.features:
            feature = create_feature(name, self.settings)
            feature.inputs = {read: self._add(read, (*readers, name)) for read in feature.reads}
            self.features[name] = feature
        return self.features[name]

    def _use(self, profiles: Profiles) -> None:
        if not profiles.assigned.nnz:
            raise MltcError("None of the documents to learn from has a label.")
        self.profiles = profiles
        # The most used labels fill the places that no feature has a proposal for.
        used = np.argsort(-profiles.popularity, kind="stable")
        used = used[: np.count_nonzero(profiles.popularity)]
        self._fallback = used if self.candidates == "all" else used[: self.candidates]
        # Text matches score all labels, so their batches shrink as the thesaurus grows.
        dense = any(isinstance(feature, TextMatch) for feature in self.features.values())
        width = max(len(profiles.thesaurus) * dense, 10 * len(self._fallback))
        self.batch_size = min(256, max(1, 1_000_000 // width))


def scaled(values: np.ndarray, offsets: np.ndarray, scaling: Scaling) -> np.ndarray:
    """Each feature scaled over each document's rows. What cannot be scaled becomes 0."""
    if scaling == "none":
        return values
    rows = group_of(offsets)
    lowest = reduce_groups(np.minimum, values, offsets)
    values = values - (lowest if scaling == "minmax" else lowest.clip(max=0))[rows]
    divisors = reduce_groups(np.maximum if scaling == "minmax" else np.add, values, offsets)
    return values / np.where(divisors > 0, divisors, 1)[rows]

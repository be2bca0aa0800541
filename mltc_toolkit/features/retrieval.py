"""The first paper's text features: a scorer, a document representation and a label's."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.matrices import csr, masked
from mltc_toolkit.core.component import Component
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.features.base import Feature
from mltc_toolkit.features.batch import Batch
from mltc_toolkit.features.highlights import heaviest_words
from mltc_toolkit.registry import registry
from mltc_toolkit.scorers.native import NativeIndex
from mltc_toolkit.text.profiles import Profiles
from mltc_toolkit.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from mltc_toolkit.scorers.lucene import LuceneIndex


@dataclass
class Retrieval(Component):
    """How label representations are indexed."""

    name = "retrieval"
    engine: Literal["native", "lucene"] = "native"
    #: How many of the profiles' most frequent terms are stop words; at most one term in 50.
    stop_words: int = 100

    def __post_init__(self) -> None:
        self.check("stop_words", self.stop_words >= 0, "at least 0")

    def counts(
        self, profiles: Profiles, representation: str
    ) -> tuple[Vocabulary, sparse.csr_array]:
        """A label representation's terms, and its counts without the stop words."""
        field = registry.create("representation", representation, self.settings).counts(profiles)
        stopped = np.isin(field.vocabulary.terms, self._stop_terms(profiles))
        return field.vocabulary, masked(field.counts, ~stopped[field.counts.indices])

    def index(
        self, profiles: Profiles, representation: str
    ) -> tuple[Vocabulary, "NativeIndex | LuceneIndex"]:
        vocabulary, counts = self.counts(profiles, representation)
        if self.engine == "native":
            return vocabulary, NativeIndex(counts)
        from mltc_toolkit.scorers.lucene import LuceneIndex

        return vocabulary, LuceneIndex(counts)

    def _stop_terms(self, profiles: Profiles) -> np.ndarray:
        text = profiles.field("text")
        totals = profiles.shared("term totals", lambda: text.counts.sum(axis=0, dtype=np.float64))
        # In a tiny corpus, the hundred most frequent terms would include its topics.
        number = min(self.stop_words, np.count_nonzero(totals) // 50)
        return text.vocabulary.terms[np.argsort(-totals, kind="stable")[:number]]


class TextMatch(Feature):
    """One scorer on one pair of representations, named `SCORER:DOCUMENT:LABEL`."""

    def __init__(self, name: str, settings: Settings) -> None:
        vars(self).update(name=name, settings=settings)
        self.scorer_name, self.document_side, self.label_side = name.split(":")

    def fit(self, profiles: Profiles) -> None:
        self.scorer = registry.create("scorer", self.scorer_name, self.settings)
        self.short = registry.get("representation", self.document_side).short
        self.vocabulary, self.index = profiles.shared(
            ("label index", self.label_side),
            lambda: Retrieval.create(self.settings).index(profiles, self.label_side),
        )

    def all_labels(self, batch: Batch) -> np.ndarray:
        """Documents by labels."""
        return self.index.scores(self._queries(batch), self.scorer, self.short)

    def score(self, batch: Batch) -> np.ndarray:
        return batch.pick(self.all_labels(batch))

    def explain(self, batch: Batch, label: int) -> Explanation:
        # Each term as a query of its own gives that term's share of the score.
        query = self._queries(batch)
        alone = csr(np.arange(query.nnz + 1), query.indices, query.data, query.shape[1])
        shares = self.index.scores(alone, self.scorer, self.short)[:, label]
        terms = self.vocabulary.terms[query.indices]
        return Explanation(words=heaviest_words(batch, self.document_side, terms, shares, 3))

    def requires(self) -> list[str]:
        sides = (f"representation/{side}" for side in (self.document_side, self.label_side))
        return [f"scorer/{self.scorer_name}", *sides]

    def _queries(self, batch: Batch) -> sparse.csr_array:
        return batch.shared(
            ("queries", self.document_side, self.label_side),
            lambda: self.vocabulary.count(batch.tokens(self.document_side)),
        )


class LexicalMix(Feature):
    """A blend of three BM25 scores, which picks the candidates for the first paper's features."""

    name = "lexical-mix"
    BLEND: ClassVar = {
        "bm25:title:label-title": 1.0,
        "bm25:text:label-text": 1.0,
        "bm25:text:name": 0.5,
    }
    reads = tuple(BLEND)

    def propose(self, batch: Batch) -> np.ndarray:
        return batch.shared(self.name, lambda: self._blend(batch))

    def score(self, batch: Batch) -> np.ndarray:
        return batch.pick(self.propose(batch))

    def _blend(self, batch: Batch) -> np.ndarray:
        used = np.flatnonzero(batch.profiles.popularity)
        blend = np.zeros((len(batch.documents), len(used)))
        for name, weight in self.BLEND.items():
            scores = self.inputs[name].all_labels(batch)[:, used]
            scores -= scores.min(axis=1, keepdims=True)
            blend += weight * scores / scores.max(axis=1, keepdims=True).clip(min=1e-12)
        result = np.zeros((len(blend), len(batch.profiles.thesaurus)), np.float32)
        result[:, used] = blend
        return result

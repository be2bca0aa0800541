"""BM25 and two language models, with Lucene's formulas and the first paper's parameters."""

from dataclasses import dataclass

import numpy as np

from mltc_toolkit.evidence.scorers.base import Postings, Scorer


def _collection_probability(postings: Postings) -> np.ndarray:
    return (postings.collection_count + 1) / (postings.tokens + 1)


@dataclass
class Dirichlet(Scorer):
    """A language model with Dirichlet smoothing, clipped at zero for each term."""

    name = "dirichlet"
    #: The weight of the collection's model, in tokens.
    mu: float = 2000
    #: The same for a title, or another short query.
    title_mu: float = 1000

    def __post_init__(self) -> None:
        for option in ("mu", "title_mu"):
            self.check(option, getattr(self, option) > 0, "above 0")

    def weights(self, postings: Postings, short_query: bool) -> np.ndarray:
        _, (mu,) = self.lucene_similarity(short_query)
        evidence = np.log1p(postings.count / (mu * _collection_probability(postings)))
        return np.maximum(0, evidence + np.log(mu / (postings.length + mu)))

    def lucene_similarity(self, short_query: bool) -> tuple[str, tuple[float, ...]]:
        return "LMDirichletSimilarity", (self.title_mu if short_query else self.mu,)


@dataclass
class JelinekMercer(Scorer):
    """A language model mixed with the collection's, whose share is `smoothing`."""

    name = "jelinek-mercer"
    #: The share of the collection's model.
    smoothing: float = 0.6
    #: The same for a title, or another short query.
    title_smoothing: float = 0.2

    def __post_init__(self) -> None:
        for option in ("smoothing", "title_smoothing"):
            self.check(option, 0 < getattr(self, option) <= 1, "above 0 and at most 1")

    def weights(self, postings: Postings, short_query: bool) -> np.ndarray:
        _, (share,) = self.lucene_similarity(short_query)
        in_label = (1 - share) * postings.count / postings.length
        return np.log1p(in_label / (share * _collection_probability(postings)))

    def lucene_similarity(self, short_query: bool) -> tuple[str, tuple[float, ...]]:
        share = self.title_smoothing if short_query else self.smoothing
        return "LMJelinekMercerSimilarity", (share,)


@dataclass
class BM25(Scorer):
    """Okapi BM25."""

    name = "bm25"
    #: How slowly a term's count saturates.
    k1: float = 1.2
    #: How much a label's length counts against it, from 0 to 1.
    b: float = 0.75
    #: The same for a title, or another short query.
    title_b: float = 0.65

    def __post_init__(self) -> None:
        self.check("k1", self.k1 >= 0, "at least 0")
        for option in ("b", "title_b"):
            self.check(option, 0 <= getattr(self, option) <= 1, "from 0 to 1")

    def weights(self, postings: Postings, short_query: bool) -> np.ndarray:
        _, (k1, b) = self.lucene_similarity(short_query)
        having = postings.labels_with_term
        idf = np.log1p((postings.labels - having + 0.5) / (having + 0.5))
        relative_length = postings.length * postings.labels / max(1, postings.tokens)
        return idf * postings.count / (postings.count + k1 * (1 - b + b * relative_length))

    def lucene_similarity(self, short_query: bool) -> tuple[str, tuple[float, ...]]:
        return "BM25Similarity", (self.k1, self.title_b if short_query else self.b)

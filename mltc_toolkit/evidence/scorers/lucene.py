"""Scores from real Lucene, out of Pyserini's jar."""

import atexit
import itertools
import threading
import weakref

import numpy as np
from scipy import sparse

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.evidence.scorers.base import Scorer
from mltc_toolkit.learners.java import lucene
from mltc_toolkit.learners.java.installation import lucene_jar
from mltc_toolkit.learners.java.process import JavaProcess


class _Host:
    """The one JVM that holds all of this process's indexes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._java: JavaProcess | None = None
        self._keys: weakref.WeakKeyDictionary[LuceneIndex, int] = weakref.WeakKeyDictionary()
        self._numbers = itertools.count()

    def open(self, index: "LuceneIndex") -> tuple[JavaProcess, int]:
        """The JVM and the index's key in it. Either is made on first use."""
        with self._lock:
            if self._java is None or not self._java.alive:
                self._java = JavaProcess("Lucene", lucene_jar())
                self._keys.clear()
            if index not in self._keys:
                key, in_use = next(self._numbers), list(self._keys.values())
                self._java.call(lucene.build_index, key, _bags(index.counts), in_use)
                self._keys[index] = key
            return self._java, self._keys[index]

    def close(self) -> None:
        if self._java:
            self._java.close()


_host = _Host()
atexit.register(_host.close)


class LuceneIndex:
    """One label representation: `NativeIndex`, but in Lucene."""

    def __init__(self, counts: sparse.csr_array) -> None:
        """`counts` is labels by terms."""
        self.counts = counts

    def scores(self, queries: sparse.csr_array, scorer: Scorer, short_query: bool) -> np.ndarray:
        """Documents by labels, from documents by terms."""
        if (similarity := scorer.lucene_similarity(short_query)) is None:
            raise MltcError(
                f"The scorer '{scorer.name}' has no Lucene similarity. Use --engine native, or "
                "leave out its features."
            )
        java, key = _host.open(self)
        return java.call(lucene.search, key, _bags(queries), *similarity).astype(np.float64)


def _bags(counts: sparse.csr_array) -> list[lucene.Bag]:
    counts = sparse.csr_array(counts, copy=True)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    whole = counts.data.astype(np.int64)
    if (whole != counts.data).any():
        raise MltcError("Lucene takes only whole term counts. Use --engine native.")
    return [(counts.indices[a:b], whole[a:b]) for a, b in itertools.pairwise(counts.indptr)]

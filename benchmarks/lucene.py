"""The native engine against Lucene, on the 2002-2006 acts. It needs `make java`."""

from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

import numpy as np
from harness import parser, print_table, timed
from scipy import sparse

from mltc_toolkit.core.labels import match_labels
from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.extraction.sets import FEATURE_SETS
from mltc_toolkit.evidence.lexical.mix import Retrieval
from mltc_toolkit.evidence.scorers.base import Scorer
from mltc_toolkit.evidence.scorers.lucene import LuceneIndex
from mltc_toolkit.evidence.scorers.native import NativeIndex
from mltc_toolkit.formats import read_documents, read_thesaurus
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

SETTINGS = Settings()
BATCH = 50


def score(
    index: NativeIndex | LuceneIndex, queries: sparse.csr_array, scorer: Scorer, short: bool
) -> tuple[np.ndarray, float]:
    """All scores and their time, on all cores, once the index is built and the code is warm."""
    batches = [queries[start : start + BATCH] for start in range(0, queries.shape[0], BATCH)]
    index.scores(queries[:10], scorer, short)
    parts, seconds = timed(
        lambda: list(map_threads(lambda rows: index.scores(rows, scorer, short), batches, SETTINGS))
    )
    return np.vstack(parts), seconds


def compare_engines(data: Path, documents: int) -> None:
    acts = data / "eurlex57k" / "2002-2006"
    given = read_thesaurus(acts.parent / "eurovoc.ttl")
    labelled = list(read_documents(acts / "profiles.jsonl.gz"))
    profiles = TrainingSet.of(*match_labels(labelled, given, SETTINGS), SETTINGS)
    batch = Batch(list(islice(read_documents(acts / "test.jsonl.gz"), documents)), profiles, {})
    indexes: dict[str, tuple[NativeIndex, LuceneIndex]] = {}
    results: dict[str, list[tuple[float, float, float]]] = {}
    for feature in FEATURE_SETS["paper"][:24]:
        name, document_side, label_side = feature.split(":")
        vocabulary, counts = Retrieval().counts(profiles, label_side)
        if label_side not in indexes:
            indexes[label_side] = NativeIndex(counts), LuceneIndex(counts)
        queries = vocabulary.count(batch.tokens(document_side))
        scorer = registry.create("scorer", name, SETTINGS)
        is_short = document_side == "title"
        native_index, lucene_index = indexes[label_side]
        native, native_seconds = score(native_index, queries, scorer, is_short)
        lucene, lucene_seconds = score(lucene_index, queries, scorer, is_short)
        difference = abs(native - lucene) / np.maximum(np.maximum(native, lucene), 1e-300)
        sides = f"{document_side}, {label_side}"
        results.setdefault(sides, []).append((native_seconds, lucene_seconds, difference.max()))

    def row(name: str, measured: Iterable[tuple[float, float, float]]) -> tuple[object, ...]:
        native, lucene, differences = np.array(list(measured)).T
        ratio = f"{lucene.sum() / native.sum():.0f}"
        return name, native.sum(), lucene.sum(), ratio, f"{differences.max():.1e}"

    rows = [row(sides, measured) for sides, measured in results.items()]
    rows.append(row("All 24 features", chain.from_iterable(results.values())))
    columns = "Native (s)", "Lucene (s)", "Ratio", "Largest relative difference"
    print_table(["Document side, label side", *columns], rows)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--documents", type=int, default=300, help="how many Lucene scores")
    given = arguments.parse_args()
    compare_engines(given.data, given.documents)


if __name__ == "__main__":
    main()

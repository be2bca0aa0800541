"""Indexing and searching with Lucene. These functions run in a `JavaProcess`.

A term is its column's number, so Lucene sees exactly the tokens that the native engine sees.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

#: A sparse row: its terms and their counts.
Bag = tuple[np.ndarray, np.ndarray]

_FIELD = "text"
_readers: dict[int, Any] = {}


def _java(name: str) -> Any:
    import jpype

    return jpype.JClass(f"java.{name}")


def _lucene(name: str) -> Any:
    import jpype

    return jpype.JClass(f"org.apache.lucene.{name}")


def _as_text(bag: Bag, separator: str) -> str:
    """Such as `7|2 9|1`. Lucene reads `|` as a term's frequency, and `^` as its boost."""
    terms, counts = bag
    pairs = zip(terms.tolist(), counts.tolist(), strict=True)
    return " ".join(f"{term}{separator}{count}" for term, count in pairs)


def build_index(key: int, labels: Sequence[Bag], in_use: Iterable[int]) -> None:
    """Index the labels in memory, and free the indexes that are no longer in use."""
    for old in _readers.keys() - in_use:
        _readers.pop(old).close()
    _lucene("search.IndexSearcher").setMaxClauseCount(2**31 - 1)
    field_type = _lucene("document.FieldType")()
    field_type.setIndexOptions(_lucene("index.IndexOptions").DOCS_AND_FREQS)
    configuration = _lucene("index.IndexWriterConfig")()
    # This policy merges only neighbours, so Lucene's document numbers stay the labels' rows.
    configuration.setMergePolicy(_lucene("index.LogDocMergePolicy")())
    directory = _lucene("store.ByteBuffersDirectory")()
    with _lucene("index.IndexWriter")(directory, configuration) as writer:
        for bag in labels:
            words = _lucene("analysis.core.WhitespaceTokenizer")()
            words.setReader(_java("io.StringReader")(_as_text(bag, "|")))
            tokens = _lucene("analysis.miscellaneous.DelimitedTermFrequencyTokenFilter")(words)
            document = _lucene("document.Document")()
            document.add(_lucene("document.Field")(_FIELD, tokens, field_type))
            writer.addDocument(document)
        writer.forceMerge(1)
    _readers[key] = _lucene("index.DirectoryReader").open(directory)


def search(
    key: int, queries: Sequence[Bag], similarity: str, parameters: Sequence[float]
) -> np.ndarray:
    """Every label's score for each query, in which a term's count is its boost."""
    import jpype

    reader = _readers[key]
    searcher = _lucene("search.IndexSearcher")(reader)
    model = _lucene(f"search.similarities.{similarity}")
    searcher.setSimilarity(model(*map(jpype.JFloat, parameters)))
    # One parsed string costs less than three calls into Java for each term.
    analyzer = _lucene("analysis.core.KeywordAnalyzer")()
    parser = _lucene("queryparser.classic.QueryParser")(_FIELD, analyzer)
    scores = np.zeros((len(queries), int(reader.maxDoc())), np.float32)
    for row, bag in zip(scores, queries, strict=True):
        query = _as_text(bag, "^")
        if query and len(row):
            hits = searcher.search(parser.parse(query), len(row)).scoreDocs
            labels = _field_of(hits, "doc").astype(np.int64)
            row[labels] = _field_of(hits, "score")
    return scores


def _field_of(hits: Any, field: str) -> np.ndarray:
    """A field of all hits. Java runs the loop, since Python would be slower than the search."""
    stream = _java("util.Arrays").stream(hits)
    return np.array(stream.mapToDouble(_getter(field)).toArray())


@cache
def _getter(field: str) -> Any:
    lookup = _java("lang.invoke.MethodHandles").publicLookup()
    handle = lookup.unreflectGetter(_lucene("search.ScoreDoc").class_.getField(field))
    interface = _java("util.function.ToDoubleFunction")
    return _java("lang.invoke.MethodHandleProxies").asInterfaceInstance(interface, handle)

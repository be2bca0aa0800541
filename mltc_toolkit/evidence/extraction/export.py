"""Streams documents through an extractor into a LETOR file or a table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mltc_toolkit.core.corpus import Corpus, Document, batched
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.options import by_name
from mltc_toolkit.core.parallel import map_batches
from mltc_toolkit.core.progress import Problems, log, progress
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.formats.features.letor_writing import as_written, encode_rows, letor_writer
from mltc_toolkit.formats.files.output import Destination

#: The extractor may be fitted anew between the parts, as it is for folds.
Parts = Iterable[Iterable[Document]]


@dataclass(frozen=True)
class _Describe:
    """The work on one batch. With a dialect it sends back lines, and the table without its bulk."""

    extractor: Extractor
    dialect: str | None

    def __call__(self, numbered: tuple[int, Corpus]) -> tuple[FeatureTable, bytes]:
        first_qid, documents = numbered
        table = self.extractor.table(documents)
        if self.dialect is None:
            return replace(as_written(table), label_ids=()), b""
        encoded = encode_rows(table, first_qid, self.dialect)
        return replace(table, label_ids=(), values=np.empty(0)), encoded


def export(
    extractor: Extractor, parts: Parts, destination: Destination, dialect: str, total: int | None
) -> None:
    with letor_writer(destination, extractor.column_names, _provenance(extractor), dialect) as file:
        for table, encoded in _batches(_Describe(extractor, dialect), parts, total):
            file.write(table, encoded)


def collect(extractor: Extractor, parts: Parts, total: int | None) -> FeatureTable:
    """What reading `export`'s file would give, which has no trace of a document without rows."""
    batches = _batches(_Describe(extractor, None), parts, total)
    tables = [table.take(np.flatnonzero(table.sizes)) for table, _ in batches]
    return replace(FeatureTable.concatenate(tables), provenance=_provenance(extractor))


def _batches(
    task: _Describe, parts: Parts, total: int | None
) -> Iterator[tuple[FeatureTable, bytes]]:
    extractor = task.extractor
    gold = found = rows = count = 0

    def numbered(documents: Iterable[Document], first: int) -> Iterator[tuple[int, Corpus]]:
        nonlocal gold
        for batch in batched(documents, extractor.batch_size):
            gold += sum(len(document.labels) for document in batch)
            yield first, batch
            first += len(batch)

    with progress("Extracting features", total) as advance:
        for documents in parts:
            extractor.prepare_to_travel()
            batches = numbered(documents, count + 1)
            for table, encoded in map_batches(task, batches, extractor.settings):
                yield replace(table, label_ids=extractor.training.thesaurus.ids), encoded
                found += int(np.count_nonzero(table.grades))
                rows += len(table.grades)
                count += len(table)
                advance(len(table))
    if not count:
        raise MltcError("There are no documents to extract features for.")
    if not rows:
        raise MltcError("No document has a candidate. Do the run and the documents share ids?")
    verb, features = "Wrote" if task.dialect else "Made", len(extractor.column_names)
    log.info(f"{verb} {rows:,} rows of {features} features for {count:,} documents.")
    if gold:
        log.info("Candidate recall: %.3f (%d of %d gold labels).", found / gold, found, gold)


def _provenance(extractor: Extractor) -> dict[str, Any]:
    return {
        "candidates": extractor.candidates,
        "retrievers": list(extractor.components.retrievers),
        "normalize": extractor.normalization,
        "language": extractor.settings.language,
        "options": by_name(extractor.settings.options),
    }


def not_in(profiles: Corpus, documents: Iterable[Document]) -> Iterator[Document]:
    """The documents, as long as none of them is among the profiles."""
    known = {document.id: hash(document.full_text) for document in profiles}
    # Copies under other ids occur in real archives, so they are only counted.
    texts, copies = set(known.values()), Problems(strict=False)
    for document in documents:
        text = hash(document.full_text)
        if known.get(document.id) == text:
            raise MltcError(
                f"Document {document.id} is also in the profiles. It would match its own words "
                "under its own labels, and a ranker would learn to trust what new documents lack. "
                "Keep the two apart, for instance with the split command, or use --folds."
            )
        if text in texts:
            copies.add("documents whose text is also in the profiles", document.id)
        yield document
    copies.report()

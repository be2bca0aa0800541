"""Streams documents through extractors into a LETOR file or a table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.options import by_name
from mltc_toolkit.core.progress import Problems, log, progress
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.plan import Plan
from mltc_toolkit.formats.features.letor_writing import as_written, encode_rows, letor_writer
from mltc_toolkit.formats.files.output import Destination

#: Documents to describe, with the extractor that has not seen them: one pair for each fold.
Parts = Iterable[tuple[Extractor, Iterable[Document]]]


def export(
    plan: Plan, parts: Parts, destination: Destination, dialect: str, total: int | None
) -> None:
    with letor_writer(destination, _column_names(plan), _provenance(plan), dialect) as file:
        for table, lines in _batches(parts, dialect, total):
            file.write(table, lines)


def collect(plan: Plan, parts: Parts, total: int | None) -> FeatureTable:
    """What reading `export`'s file would give, which has no trace of a document without rows."""
    tables = [table.take(np.flatnonzero(table.sizes)) for table, _ in _batches(parts, None, total)]
    return replace(FeatureTable.concatenate(tables), provenance=_provenance(plan))


@dataclass(frozen=True)
class _Encode:
    """Runs on a worker. With a dialect it sends back lines, and the table without its bulk."""

    dialect: str | None
    first_qid: int

    def __call__(self, table: FeatureTable, earlier: int) -> tuple[FeatureTable, bytes]:
        if self.dialect is None:
            return replace(as_written(table), label_ids=()), b""
        lines = encode_rows(table, self.first_qid + earlier, self.dialect)
        return replace(table, label_ids=(), values=np.empty(0)), lines


def _batches(
    parts: Parts, dialect: str | None, total: int | None
) -> Iterator[tuple[FeatureTable, bytes]]:
    gold = found = rows = count = features = 0

    def counting_gold(documents: Iterable[Document]) -> Iterator[Document]:
        nonlocal gold
        for document in documents:
            gold += len(document.labels)
            yield document

    with progress("Extracting features", total) as advance:
        for extractor, documents in parts:
            features = len(extractor.column_names)
            encode = _Encode(dialect, first_qid=count + 1)
            for table, lines in extractor.describe(counting_gold(documents), encode):
                yield replace(table, label_ids=extractor.training.thesaurus.ids), lines
                found += int(np.count_nonzero(table.grades))
                rows += len(table.grades)
                count += len(table)
                advance(len(table))
    if not count:
        raise MltcError("There are no documents to extract features for.")
    if not rows:
        raise MltcError("No document has a candidate. Do the run and the documents share ids?")
    verb = "Wrote" if dialect else "Made"
    log.info(f"{verb} {rows:,} rows of {features} features for {count:,} documents.")
    if gold:
        log.info("Candidate recall: %.3f (%d of %d gold labels).", found / gold, found, gold)


def _column_names(plan: Plan) -> list[str]:
    return [name for columns in plan.columns(plan.components()).values() for name in columns]


def _provenance(plan: Plan) -> dict[str, Any]:
    return {
        "candidates": plan.candidates,
        "retrievers": list(plan.components().retrievers),
        "normalize": plan.normalization,
        "language": plan.settings.language,
        "options": by_name(plan.settings.options),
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

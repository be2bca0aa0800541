"""Streams documents through an extractor into a LETOR file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from mltc_toolkit.core.corpus import Corpus, Document, batched
from mltc_toolkit.core.options import by_name
from mltc_toolkit.core.progress import Problems, log, progress
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.errors import MltcError
from mltc_toolkit.extraction.extractor import Extractor
from mltc_toolkit.features.run_score import RunScore
from mltc_toolkit.files.output import Destination
from mltc_toolkit.formats.features.letor_writing import encode_rows, letor_writer
from mltc_toolkit.parallel import map_batches


@dataclass(frozen=True)
class _Encode:
    """The work on one batch. It sends back the lines, and the table without its bulk."""

    extractor: Extractor
    dialect: str

    def __call__(self, numbered: tuple[int, Corpus]) -> tuple[FeatureTable, bytes]:
        first_qid, documents = numbered
        table = self.extractor.table(documents)
        encoded = encode_rows(table, first_qid, self.dialect)
        used, labels = np.unique(table.labels, return_inverse=True)
        label_ids = [table.label_ids[label] for label in used.tolist()]
        return replace(table, label_ids=label_ids, labels=labels, values=np.empty(0)), encoded


def export(
    extractor: Extractor,
    parts: Iterable[Iterable[Document]],
    destination: Destination,
    dialect: str = "letor",
    total: int | None = None,
) -> None:
    """The extractor may be fitted anew between the parts, as it is for folds."""
    settings = extractor.settings
    gold = found = rows = count = 0

    def numbered(documents: Iterable[Document], first: int) -> Iterator[tuple[int, Corpus]]:
        nonlocal gold
        for batch in batched(_in_runs(extractor, documents), extractor.batch_size):
            gold += sum(len(document.labels) for document in batch)
            yield first, batch
            first += len(batch)

    record = {
        "candidates": extractor.candidates,
        "retrievers": list(extractor.components.retrievers),
        "normalize": extractor.normalization,
        "language": settings.language,
        "options": by_name(settings.options),
    }
    with (
        letor_writer(destination, extractor.column_names, record, dialect) as writer,
        progress("Extracting features", total) as advance,
    ):
        for documents in parts:
            extractor.prepare_to_travel()
            batches = numbered(documents, count + 1)
            for table, encoded in map_batches(_Encode(extractor, dialect), batches, settings):
                writer.write(table, encoded)
                found += int(np.count_nonzero(table.grades))
                rows += len(table.grades)
                count += len(table)
                advance(len(table))
        if not count:
            raise MltcError("There are no documents to extract features for.")
    log.info(
        f"Wrote {rows:,} rows of {len(extractor.column_names)} features for {count:,} documents."
    )
    if gold:
        log.info("Candidate recall: %.3f (%d of %d gold labels).", found / gold, found, gold)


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


def _in_runs(extractor: Extractor, documents: Iterable[Document]) -> Iterator[Document]:
    runs = [feature for feature in extractor.features.values() if isinstance(feature, RunScore)]
    problems = Problems(extractor.settings.strict)
    for document in documents:
        for run in runs:
            if not run.has(document.id):
                problems.add(f"documents that the run of '{run.name}' lacks", document.id)
        yield document
    problems.report()

"""Streams documents through an extractor into a LETOR file."""

from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, replace

import numpy as np

from mltc_toolkit.core.corpus import Corpus, Document, batched
from mltc_toolkit.core.labels import LabelMatching
from mltc_toolkit.core.progress import Problems, log, progress
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.errors import MltcError
from mltc_toolkit.features.extractor import Extractor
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
        number, documents = numbered
        table = self.extractor.table(documents)
        encoded = encode_rows(table, number * self.extractor.batch_size + 1, self.dialect)
        used, labels = np.unique(table.labels, return_inverse=True)
        label_ids = [table.label_ids[label] for label in used.tolist()]
        return replace(table, label_ids=label_ids, labels=labels, values=np.empty(0)), encoded


def export(
    extractor: Extractor,
    documents: Iterable[Document],
    destination: Destination,
    dialect: str = "letor",
    check_labels: bool = True,
) -> None:
    """`check_labels` matches the documents' labels to the thesaurus and reports the rest."""
    settings, profiles = extractor.settings, extractor.profiles
    total = len(documents) if isinstance(documents, Sized) else None
    if check_labels:
        documents = LabelMatching.create(settings).respell(documents, profiles.thesaurus)
    documents = _in_runs(extractor, _not_in(profiles.documents, documents))
    if settings.scheduler:
        _prepare_to_travel(extractor)
    gold = found = rows = count = 0

    def counted() -> Iterator[Document]:
        nonlocal gold
        for document in documents:
            gold += len(document.labels)
            yield document

    record = {
        "candidates": extractor.candidates,
        "normalize": extractor.scaling,
        "language": settings.language,
        "options": settings.options,
    }
    batches = enumerate(batched(counted(), extractor.batch_size))
    with (
        letor_writer(destination, extractor.column_names, record, dialect) as writer,
        progress("Extracting features", total) as advance,
    ):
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


def _prepare_to_travel(extractor: Extractor) -> None:
    """Leave the profiles' texts behind, and compute the weights that workers then share."""
    features = extractor.features.values()
    # A plugin's feature may read the texts as late as when it scores.
    if all(type(feature).__module__.startswith(f"{__package__}.") for feature in features):
        extractor.table([Document(id="", text="")])
        extractor.profiles.release_documents()


def _not_in(profiles: Corpus, documents: Iterable[Document]) -> Iterator[Document]:
    known = {document.id: document for document in profiles}
    # Copies under other ids occur in real archives, so they are only counted.
    texts, copies = {hash(document.full_text) for document in profiles}, Problems(strict=False)
    for document in documents:
        twin = known.get(document.id)
        if twin is not None and twin.full_text == document.full_text:
            raise MltcError(
                f"Document {document.id} is also in the profiles. It would match its own words "
                "under its own labels, and a ranker would learn to trust what new documents lack. "
                "Keep the two apart, for instance with the split command."
            )
        if hash(document.full_text) in texts:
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

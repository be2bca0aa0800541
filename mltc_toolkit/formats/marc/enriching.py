"""From MARC to MARC: every record that is read is written, with its new subjects."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, tee
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.suggestion import Suggestions
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.documents.corpora import CorpusReader
from mltc_toolkit.formats.files.containers import members
from mltc_toolkit.formats.files.harvest import Harvest
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.output import is_stdout, open_binary_output, writing
from mltc_toolkit.formats.marc.entry import Entry
from mltc_toolkit.formats.marc.forms import FORMS, MARCXML, Form, is_bare_page, marc_form
from mltc_toolkit.formats.marc.indexing import Indexer
from mltc_toolkit.formats.marc.provenance import Signature
from mltc_toolkit.formats.marc.source import MarcSource
from mltc_toolkit.formats.marc.subjects import LOCAL
from mltc_toolkit.formats.marc.writing import record_writer, side_file

#: Above this probability a subject is more likely right than wrong.
_EVEN_ODDS = 0.5


@dataclass(frozen=True, kw_only=True)
class Suggester:
    """A model, and what one run asks of it."""

    thesaurus: Thesaurus
    suggest: Callable[[Iterable[Document]], Iterable[Suggestions]]
    signature: Signature
    #: Whether its scores are probabilities.
    probabilities: bool = True
    #: For each concept, whether the run may assign it. None if it may assign all.
    scope: np.ndarray | None = None
    #: The language of the headings, if it is not to be that of the training records.
    language: str | None = None
    #: What is held back unless the user has chosen the labels in another way.
    holds_unlikely: bool = True
    holds_doubted: bool = True


@dataclass
class _Tally:
    #: Records by their `Outcome`.
    records: Counter[str] = field(default_factory=Counter)
    enriched: int = 0
    added: int = 0
    removed: int = 0
    unlikely: int = 0
    doubted: int = 0

    def report(self) -> None:
        in_output = self.records["written"] + self.records["copied"]
        message = f"Wrote {in_output:,} records, {self.enriched:,} of them with "
        message += f"{self.added:,} new subjects"
        if self.removed:
            message += f", and took out {self.removed:,} from this model's earlier run"
        if copied := self.records["copied"]:
            message += f"; {copied:,} were copied unchanged"
        log.info(f"{message}.")
        reasons = {
            "are more likely wrong than right": self.unlikely,
            "are for records that the model doubts": self.doubted,
        }
        if held := " and ".join(f"{n:,} that {reason}" for reason, n in reasons.items() if n):
            log.info(
                f"Subjects held back: {held}. --cutoff 0.3 writes all that score 0.3 or more, and "
                "--top N the N best."
            )


def write_suggested(
    files: Sequence[InputFile], output: Path | None, form: Form, model: Suggester
) -> None:
    """Write the records with the model's subjects, in place of those that it wrote before."""
    if model.holds_unlikely and not model.probabilities:
        raise MltcError(
            "This model's scores do not say which subjects are likely enough for a catalogue. "
            "Run calibrate first, or choose the subjects with --top or --cutoff."
        )
    reader = CorpusReader(files[0].settings, model.thesaurus)
    source = MarcSource.create(files[0].settings)
    indexer = Indexer(model.thesaurus, source, reader.problems, model.language)
    if indexer.practice.source == LOCAL and not any(
        [source.vocabulary, *model.thesaurus.marc_fields]
    ):
        log.info(
            "Subjects get '$2 local'. To name their vocabulary: --option marc.vocabulary=CODE."
        )
    ahead, behind = tee(_records(files, source, reader))
    suggested = iter(model.suggest(document for _, document in ahead if document is not None))
    beside = None if is_stdout(output) else output
    tally = _Tally()
    with (
        open_binary_output(output) as stream,
        record_writer(stream, form, reader.problems, beside) as writer,
    ):
        for entry, document in behind:
            removed = added = 0
            if document is not None:
                removed = indexer.withdraw(entry, model.signature, model.scope)
                scores = _chosen(entry, document, next(suggested), model, indexer, tally)
                added = indexer.suggest(entry, scores, model.signature)
            outcome = writer.write(entry)
            tally.records[outcome] += 1
            if outcome == "written":
                tally.enriched += bool(added)
                tally.added += added
                tally.removed += removed
        next(suggested, None)  # lets it finish, and give its notes
    if beside is not None:
        unused = [other for other in FORMS.values() if other not in writer.side_writers]
        _remove_stale([side_file(beside, other) for other in unused], files)
    reader.problems.report()
    tally.report()


def write_reviewed(
    file: InputFile,
    stream: BinaryIO,
    thesaurus: Thesaurus,
    reviews: Mapping[str, Document],
    only_reviewed: bool = False,
) -> Form:
    """Write a file's records with people's verdicts, so that reading them gives those back.

    Args:
        file: The records as they were uploaded.
        stream: Takes the new file.
        thesaurus: The model's. Subjects of other vocabularies stay as they are.
        reviews: By the records' ids. A finished one gives all the record's subjects, and an
            unfinished one adds its labels and removes those that it rejects.
        only_reviewed: Leave out the other records.

    Returns:
        The form of the new file, which is that of the first record.
    """
    reader = CorpusReader(file.settings, thesaurus)
    source = MarcSource.create(file.settings)
    indexer = Indexer(thesaurus, source, reader.problems)
    entries = _records([file], source, reader)
    first = next(entries)
    form = first[0].form
    with record_writer(stream, form, reader.problems) as writer:
        for entry, document in chain([first], entries):
            review = reviews.get(document.id) if document else None
            if review is not None:
                indexer.review(entry, review)
            if review is not None or not only_reviewed:
                writer.write(entry)
    reader.problems.report()
    return form


def _chosen(
    entry: Entry,
    document: Document,
    found: Suggestions,
    model: Suggester,
    indexer: Indexer,
    tally: _Tally,
) -> dict[int, float | None]:
    """The concepts to add to a record, with their probabilities."""
    labels = (label for label in found.labels if label.id not in document.rejected)
    scores = {model.thesaurus.index[label.id]: label.score for label in labels}
    new = indexer.lacking(entry, scores)
    likely = [label for label in new if scores[label] > _EVEN_ODDS or not model.holds_unlikely]
    tally.unlikely += len(new) - len(likely)
    if found.doubts and model.holds_doubted:
        tally.doubted += len(likely)
        return {}
    return {label: scores[label] if model.probabilities else None for label in likely}


def _remove_stale(side_files: list[Path], inputs: Sequence[InputFile]) -> None:
    """An earlier run's side files would pass for this one's."""
    read = {file.path.resolve() for file in inputs}
    for path in side_files:
        if path.is_file() and path.resolve() not in read:
            with writing(path):
                path.unlink()


def _records(
    files: Sequence[InputFile], source: MarcSource, reader: CorpusReader
) -> Iterator[tuple[Entry, Document | None]]:
    """The records, with the documents that every command sees."""
    reader.prepared(source)
    entry = None
    for entry, file in _entries(files, source):
        document = source.document(entry)
        yield entry, document and reader.finished(document, file)
    if entry is None:
        raise files[0].error(None, "it holds no MARC records")


def _entries(files: Sequence[InputFile], source: MarcSource) -> Iterator[tuple[Entry, InputFile]]:
    """A harvested record comes last, and only in its last state."""
    harvest = Harvest()
    for file in files:
        for member in _marc_files(file, source):
            member.harvest = harvest
            for entry in source.entries(member):
                if harvest.reading:
                    harvest.hold(harvest.reading, entry)
                else:
                    yield entry, member
    for entry in harvest.release():
        yield replace(entry, form=MARCXML), files[0]
    for name in harvest.unfinished_pages():
        source.problems.add("partial harvests, which stop at a resumptionToken", name)


def _marc_files(file: InputFile, source: MarcSource) -> Iterator[InputFile]:
    """The file, or those in a folder or archive."""
    found = False
    with members(file) as inside:
        for member in [file] if inside is None else inside:
            if marc_form(member) or member.options.format == source.name or is_bare_page(member):
                found = True
                yield member
            elif inside is not None:
                source.problems.add("skipped files that hold no MARC records", member.name)
    if not found:
        raise file.error(
            None,
            "it holds no MARC records to add subjects to",
            "For other documents, name the output .csv, .xlsx, .jsonl or .trec",
        )

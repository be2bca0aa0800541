"""From MARC to MARC: every record that is read is written, with its new subjects."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import tee
from pathlib import Path
from typing import BinaryIO

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.suggestion import Suggestions
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.documents.corpora import CorpusReader
from mltc_toolkit.formats.files.containers import members
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.output import is_stdout, open_binary_output
from mltc_toolkit.formats.marc.entry import Entry
from mltc_toolkit.formats.marc.forms import ISO_2709, Form, marc_form
from mltc_toolkit.formats.marc.indexing import Indexer
from mltc_toolkit.formats.marc.source import MarcSource
from mltc_toolkit.formats.marc.writing import record_writer


def write_suggested(
    files: Sequence[InputFile],
    output: Path | None,
    form: Form,
    thesaurus: Thesaurus,
    suggest: Callable[[Iterable[Document]], Iterable[Suggestions]],
    *,
    model: str,
    probabilities: bool,
) -> None:
    """Write the records with what `suggest` says, each subject marked as made by `model`."""
    reader = CorpusReader(files[0].settings, thesaurus)
    source = MarcSource.create(files[0].settings)
    indexer = Indexer(thesaurus, source, reader.problems)
    ahead, behind = tee(pair for file in files for pair in _entries(file, source, reader))
    suggested = iter(suggest(document for _, document in ahead if document is not None))
    beside, count = None if is_stdout(output) else output, 0
    with (
        open_binary_output(output) as stream,
        record_writer(stream, form, reader.problems, beside) as writer,
    ):
        for entry, document in behind:
            if document is not None:
                indexer.suggest(entry, next(suggested).labels, model, probabilities)
            writer.write(entry)
            count += 1
        next(suggested, None)  # lets it finish, and give its notes
    reader.problems.report()
    replacing = f", in place of {indexer.removed:,} from an earlier run" if indexer.removed else ""
    log.info(f"Wrote {count:,} records with {indexer.added:,} new subjects{replacing}.")


def write_reviewed(
    file: InputFile,
    stream: BinaryIO,
    thesaurus: Thesaurus,
    accepted: Mapping[str, Collection[str]],
    rejected: Mapping[str, Collection[str]],
) -> None:
    """Write a file's records in its own form, with people's verdicts, given by document id."""
    reader, source = CorpusReader(file.settings, thesaurus), MarcSource.create(file.settings)
    indexer = Indexer(thesaurus, source, reader.problems)
    with record_writer(stream, marc_form(file) or ISO_2709, reader.problems) as writer:
        for entry, document in _entries(file, source, reader):
            if document is not None and (document.id in accepted or document.id in rejected):
                indexer.review(entry, accepted.get(document.id, ()), rejected.get(document.id, ()))
            writer.write(entry)
    reader.problems.report()


def _entries(
    file: InputFile, source: MarcSource, reader: CorpusReader
) -> Iterator[tuple[Entry, Document | None]]:
    """The records of a file, folder or archive, with the documents that every command sees."""
    reader.prepared(source)
    found = False
    with members(file) as inside:
        for own in [file] if inside is None else inside:
            if marc_form(own) is not None or own.options.format == source.name:
                for entry, document in source.entries(own):
                    found = True
                    yield entry, document and reader.finished(document, own)
            elif inside is not None:
                reader.problems.add("skipped files that hold no MARC records", own.name)
    if not found:
        raise file.error(
            None,
            "it holds no MARC records to add subjects to",
            "For other documents, name the output .csv, .xlsx, .jsonl or .trec",
        )

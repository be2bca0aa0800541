"""Reads an uploaded file, as the model reads its records and as the uploader has corrected that."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel, Field

from mltc_toolkit.core.corpus import Document, batched
from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.core.progress import log, silenced
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.formats import read_documents
from mltc_toolkit.formats.documents.corpora import CorpusReader
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.preview import Preview, preview
from mltc_toolkit.server.limits import Limits
from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.reviews.intake import NewRecord
from mltc_toolkit.server.reviews.verdicts import Hint

MAX_RECORDS = 10_000
#: The characters that a file's records may have in all, for each byte that it may have.
_MAX_GROWTH = 2
_RECORDS_AT_ONCE = 64
_MAX_NOTES = 100
_MAX_MESSAGE = 2000
#: The formats whose documents take their files' names as ids.
_NAMED_BY_FILE = {"pdf", "text"}
#: The metadata in which `audit` lists its findings.
_FINDINGS: dict[str, Hint] = {"audit_doubtful": "doubtful", "audit_missing": "missing"}
_COLUMN_FIELDS = {"id", "title", "text", "labels", "date"}
#: Titel, titre, titolo, título, tittel, tytuł.
_TITLE = re.compile(r"t[iíy]t", re.IGNORECASE)
_SHELFMARK = re.compile(r"(?=.*\d).{1,40}")
#: A remark in brackets, or a sentence, that speaks of the command line.
_FLAG_ADVICE = re.compile(r" \([^()]*--[a-z][^()]*\)|(?<=\.) [A-Z](?:(?!\. ).)*\s--[a-z].*")
_COLUMN = "The column with the {}. A+B joins two, and `none` reads none."


class Reading(BaseModel):
    """How to read a file. What is not given is as the model remembers it, or is worked out."""

    id: str | None = Field(None, description=_COLUMN.format("id"))
    title: str | None = Field(None, description=_COLUMN.format("title"))
    text: str | None = Field(None, description=_COLUMN.format("text"))
    labels: str | None = Field(None, description=_COLUMN.format("labels"))
    date: str | None = Field(None, description=_COLUMN.format("date"))
    date_order: Literal["dmy", "mdy"] | None = None
    sheet: str | None = None
    label_separator: str | None = None
    encoding: str | None = None

    def applied_to(self, settings: Settings) -> Settings:
        given = self.model_dump(include=set(Reading.model_fields), exclude_none=True)
        columns = {name: value for name, value in given.items() if name in _COLUMN_FIELDS}
        others = {name: value for name, value in given.items() if name not in _COLUMN_FIELDS}
        return _with_options(
            _with_options(settings, "shared/columns", columns), "shared/input", others
        )


def _with_options(settings: Settings, component: str, values: dict[str, object]) -> Settings:
    merged = {**settings.options.get(component, {}), **values}
    return replace(settings, options={**settings.options, component: merged})


@dataclass(frozen=True)
class SentFile:
    """It stays in memory, so its name never names a file on the server."""

    name: str
    content: bytes

    def opened(self, settings: Settings) -> InputFile:
        return InputFile.from_bytes(self.name, self.content, settings)


@dataclass
class Upload:
    #: What was asked for, with the columns that were guessed.
    reading: Reading
    records: list[NewRecord]
    #: The readers' warnings.
    notes: list[str]
    #: How its columns are read, if it has any.
    table: Preview | None = None
    is_marc: bool = False
    #: Why it cannot be taken as it is read now.
    fault: str = ""


def look_at(project: Project, sent: SentFile, reading: Reading, limits: Limits) -> Upload:
    """A fault is no refusal here, since another choice of columns may mend it."""
    upload = Upload(reading, [], [])
    try:
        upload.table = _table(project, sent, reading)
        if upload.table and not (upload.table.fields["text"] or reading.text or reading.title):
            upload.reading = reading.model_copy(update=_guessed_text(upload.table))
        _read(project, sent, upload, limits)
        if upload.table and (guesses := _second_guesses(project, upload)):
            upload.reading = upload.reading.model_copy(update=guesses)
            _read(project, sent, upload, limits)
        if upload.table and upload.table.dates_are_ambiguous:
            cause = "its dates may start with the day or with the month"
            raise InputError(sent.name, None, cause, "Give the date order")
    except InputError as error:
        upload.fault = _for_the_page(str(error))
    except MltcError as error:
        upload.fault = _for_the_page(f"{sent.name}: {error}")
    if upload.table and upload.reading != reading:
        upload.table = _table(project, sent, upload.reading)
    return upload


def read_upload(project: Project, sent: SentFile, reading: Reading, limits: Limits) -> Upload:
    """With the model's certainty about each record."""
    upload = look_at(project, sent, reading, limits)
    if upload.fault:
        raise Problem(400, upload.fault.rstrip("."))
    parts = batched((record.document for record in upload.records), _RECORDS_AT_ONCE)
    certainties = [certainty for part in parts for certainty in project.certainties(part)]
    upload.records = [
        replace(record, certainty=certainty)
        for record, certainty in zip(upload.records, certainties, strict=True)
    ]
    return upload


def _table(project: Project, sent: SentFile, reading: Reading) -> Preview | None:
    return preview(sent.opened(reading.applied_to(project.reading)), project.thesaurus)


def _guessed_text(table: Preview) -> dict[str, str]:
    """Where the readers find neither a title nor a text, the longest column is the text."""
    used = {column for columns in table.fields.values() for column in columns}
    free = [column for column in table.examples if column not in used]
    if table.fields["title"]:
        return {}
    guesses = {}
    if title := next(filter(_TITLE.match, free), None):
        guesses["title"] = title
        free.remove(title)
    if free:
        guesses["text"] = max(free, key=lambda column: len(table.examples[column]))
    return guesses


def _second_guesses(project: Project, upload: Upload) -> dict[str, str]:
    """What the records show: that a first column is their id, or that categories are no labels."""
    assert upload.table is not None
    fields = upload.table.fields
    documents = [record.document for record in upload.records]
    guesses = {}
    labels = {label for document in documents for label in document.labels}
    are_foreign = labels and all(project.thesaurus.find(label) is None for label in labels)
    if are_foreign and upload.reading.labels is None and fields["labels"] != ["labels"]:
        guesses["labels"] = "none"
    first = next(iter(upload.table.examples), "")
    marks = {str(document.metadata.get(first, "")) for document in documents}
    are_ids = len(marks) == len(documents) > 1 and all(map(_SHELFMARK.fullmatch, marks))
    if are_ids and upload.reading.id is None and not fields["id"]:
        guesses["id"] = first
    return guesses


def _read(project: Project, sent: SentFile, upload: Upload, limits: Limits) -> None:
    """Fill in the upload's records and notes."""
    settings = upload.reading.applied_to(project.reading)
    if upload.table and upload.table.dates_are_ambiguous:  # the rest can be shown meanwhile
        settings = _with_options(settings, "shared/columns", {"date": "none"})
    reader = CorpusReader(settings, project.thesaurus)
    with _logged_warnings() as notes:
        documents = list(_within_limits(reader.read(sent.opened(settings)), sent.name, limits))
        reader.problems.report()
    upload.notes = [_for_the_page(note[0].upper() + note[1:]) for note in notes]
    upload.is_marc = "marc" in reader.formats
    if not any(document.full_text.strip() for document in documents):
        causes = " ".join(upload.notes).removesuffix(".")
        upload.notes = []
        upload.records = []
        raise InputError(sent.name, None, "it has no text to review", causes)
    earlier = _with_machine_subjects(project, sent, settings) if upload.is_marc else {}
    origin = {
        "is_named_by_file": reader.formats.keys() <= _NAMED_BY_FILE,
        "is_marc": upload.is_marc,
    }
    upload.records = [
        _new_record(document, earlier.get(document.id, ()), **origin) for document in documents
    ]


def _with_machine_subjects(
    project: Project, sent: SentFile, settings: Settings
) -> dict[str, tuple[str, ...]]:
    """Each MARC record's subjects in the thesaurus, also those that no person has checked."""
    file = sent.opened(_with_options(settings, "source/marc", {"machine_subjects": True}))
    find = project.thesaurus.find
    with silenced(logging.WARNING):
        return {
            document.id: tuple(label for label in document.labels if find(label) is not None)
            for document in read_documents(file, file.settings, project.thesaurus)
        }


def _new_record(document: Document, subjects: tuple[str, ...], **origin: bool) -> NewRecord:
    hints: dict[str, Hint] = {
        label: "earlier" for label in subjects if label not in document.labels
    }
    metadata = dict(document.metadata)
    for key, hint in _FINDINGS.items():
        found = metadata.pop(key, ())
        hints |= dict.fromkeys([found] if isinstance(found, str) else found, hint)
    document = replace(document, metadata=metadata)
    return NewRecord(document, None, hints, **origin)


def _within_limits(documents: Iterator[Document], name: str, limits: Limits) -> Iterator[Document]:
    most = _MAX_GROWTH * limits.upload_bytes
    total = 0
    for count, document in enumerate(documents, 1):
        size = len(document.full_text) + len(str(document.metadata))
        total += size
        if count > MAX_RECORDS:
            raise Problem(413, f"{name} has more than {MAX_RECORDS:,} records; split it")
        if size > limits.request_bytes:
            cause = f"has more than {limits.request_bytes:,} characters, which is the limit"
            raise Problem(413, f"{name}: the record '{document.id}' {cause}")
        if total > most:
            raise Problem(413, f"{name} has more than {most:,} characters of text; split it")
        yield document


def _for_the_page(message: str) -> str:
    """Whoever uploads a file cannot pass a flag."""
    return _FLAG_ADVICE.sub("", message[:_MAX_MESSAGE])


@contextmanager
def _logged_warnings() -> Iterator[list[str]]:
    """Those of this thread, since another may be at work on someone else's file."""
    warnings: list[str] = []
    thread = threading.get_ident()

    def collect(record: logging.LogRecord) -> bool:
        if record.thread != thread:
            return True
        if record.levelno >= logging.WARNING and len(warnings) < _MAX_NOTES:
            warnings.append(record.getMessage())
        return False

    log.addFilter(collect)
    try:
        yield warnings
    finally:
        log.removeFilter(collect)

"""Turns an uploaded file into a batch of records."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from logging.handlers import BufferingHandler
from pathlib import Path
from sqlite3 import Connection

from mltc_toolkit.core.corpus import Document, batched
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.formats import read_documents
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.marc.forms import marc_form
from mltc_toolkit.server.limits import Limits
from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.reviews import records
from mltc_toolkit.server.reviews.database import insert
from mltc_toolkit.server.reviews.records import NewRecord

MAX_RECORDS = 10_000
#: The characters that a file's records may have in all, for each byte that it may have.
_MAX_GROWTH = 2
_RECORDS_AT_ONCE = 64
_MAX_NOTES = 1000


@dataclass(frozen=True)
class SentFile:
    name: str
    content: bytes

    @contextmanager
    def on_disk(self, settings: Settings) -> Iterator[InputFile]:
        """Alone in a temporary folder, which messages about the file do not mention."""
        with tempfile.TemporaryDirectory(prefix="mltc-") as folder:
            path = Path(folder, self.name)
            path.write_bytes(self.content)
            try:
                yield InputFile(path, settings)
            except MltcError as error:
                raise Problem(400, str(error).replace(folder + os.sep, "").rstrip(".")) from error


@dataclass(frozen=True)
class Upload:
    records: list[NewRecord]
    is_marc: bool
    #: The readers' warnings.
    notes: list[str]


def read_upload(project: Project, sent: SentFile, settings: Settings, limits: Limits) -> Upload:
    """This runs in the worker process, so the log hears of no other work."""
    settings = replace(settings, language=project.method.settings.language)
    with sent.on_disk(settings) as file, _logged_warnings() as warnings:
        stream = read_documents(file.path, settings, project.thesaurus)
        documents = list(_within_limits(stream, sent.name, limits))
        is_marc = marc_form(file) is not None
        folder = f"{file.path.parent}{os.sep}"
        notes = [warning.getMessage().replace(folder, "") for warning in warnings]
    if not any(document.full_text.strip() for document in documents):
        raise Problem(400, " ".join([*notes, f"{sent.name} has no text to review"]))
    parts = batched(documents, _RECORDS_AT_ONCE)
    certainties = [certainty for part in parts for certainty in project.certainties(part)]
    return Upload(list(map(NewRecord, documents, certainties)), is_marc, notes)


def store(db: Connection, project: str, batch: int, sent: SentFile, upload: Upload) -> list[str]:
    """Add the records to a batch, and return what the person who sent them should know."""
    added = [records.add(db, batch, record) for record in upload.records]
    if upload.is_marc:
        insert(db, "marc_files", batch=batch, name=sent.name, content=sent.content)
    repeats = db.execute(
        """SELECT batches.name, count(DISTINCT new.id) FROM records AS new
        JOIN records AS old ON old.digest = new.digest AND old.id < :first
        JOIN batches ON batches.id = old.batch
        WHERE new.id >= :first AND project = :project AND old.document_id = new.document_id
            AND old.removed_at IS NULL AND batches.removed_at IS NULL
        GROUP BY batches.id""",
        {"first": added[0], "project": project},
    )
    return upload.notes + [f"Records that are also in {name}: {count}." for name, count in repeats]


def _within_limits(documents: Iterator[Document], name: str, limits: Limits) -> Iterator[Document]:
    most, total = _MAX_GROWTH * limits.upload_bytes, 0
    for count, document in enumerate(documents, 1):
        size = len(document.full_text) + len(str(document.metadata))
        total += size
        if count > MAX_RECORDS:
            raise Problem(413, f"{name} has more than {MAX_RECORDS:,} records; split it")
        if size > limits.request_bytes:
            cause = f"has more than {limits.request_bytes:,} characters; see --max-request"
            raise Problem(413, f"{name}: the record '{document.id}' {cause}")
        if total > most:
            raise Problem(413, f"{name} has more than {most:,} characters of text; split it")
        yield document


@contextmanager
def _logged_warnings() -> Iterator[list[logging.LogRecord]]:
    handler = BufferingHandler(_MAX_NOTES)
    handler.setLevel(logging.WARNING)
    log.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        log.removeHandler(handler)

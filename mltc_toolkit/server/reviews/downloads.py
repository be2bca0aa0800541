"""Reviewed records as files: JSON Lines and CSV for `update`, and MARC for the catalogue."""

import io
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from sqlite3 import Connection

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import require
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.documents.writing import write_documents
from mltc_toolkit.formats.files.spreadsheet import csv_writer
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.reviews import records
from mltc_toolkit.server.reviews.uploads import SentFile
from mltc_toolkit.server.reviews.verdicts import judged_labels


@dataclass(frozen=True)
class Reviewed:
    #: With the labels that stand accepted and rejected.
    document: Document
    #: Its id as the uploaded file's reader gave it.
    source_id: str
    reviewers: list[str]


def reviewed(
    db: Connection, batch: int, thesaurus: Thesaurus, only_finished: bool
) -> Iterator[Reviewed]:
    """The records that someone has judged. One with a conflict waits until that is settled."""
    for record in records.listed(db, batch, "finished" if only_finished else None, "file"):
        labels = judged_labels(db, record.id, thesaurus)
        reviewers = {verdict.reviewer for own in labels.values() for verdict in own.standing}
        reviewers |= {record.finished_by} if record.finished_by else set()
        accepted, rejected, disputed = (
            tuple(label for label, judged in labels.items() if judged.outcome == outcome)
            for outcome in ("accept", "reject", "conflict")
        )
        if reviewers and (accepted or rejected) and not disputed:
            document = replace(records.document_of(db, record), labels=accepted, rejected=rejected)
            yield Reviewed(document, record.source_id, sorted(reviewers))


def as_json_lines(found: Sequence[Reviewed]) -> bytes:
    with tempfile.TemporaryDirectory(prefix="mltc-") as folder:
        path = Path(folder, "reviewed.jsonl")
        write_documents((one.document for one in found), path)
        return path.read_bytes()


def as_csv(found: Sequence[Reviewed], project: Project, language: str) -> bytes:
    """With a byte order mark, without which Excel misreads UTF-8."""

    def name(label: str) -> str:
        position = project.thesaurus.index.get(label)
        return label if position is None else project.thesaurus.name_in(position, language)

    text = io.StringIO()
    writer = csv_writer(text)
    writer.writerow(
        [
            "id",
            "title",
            "text",
            "date",
            "language",
            "labels",
            "rejected",
            "accepted_names",
            "reviewers",
        ]
    )
    for one in found:
        own = one.document
        fields = own.id, own.title, own.text, own.date, own.language
        for_people = "; ".join(map(name, own.labels)), "; ".join(one.reviewers)
        writer.writerow([*fields, _cell(own.labels), _cell(own.rejected), *for_people])
    return text.getvalue().encode("utf-8-sig")


def as_marc(
    found: Sequence[Reviewed], project: Project, sent: SentFile, settings: Settings
) -> bytes:
    """Every record of the uploaded file, in its own form, with the reviewed ones changed."""
    require("pymarc", "catalogue")
    from mltc_toolkit.formats.marc.enriching import write_reviewed

    stream = io.BytesIO()
    reviews = {one.source_id: one.document for one in found}
    with sent.on_disk(replace(settings, language=project.language)) as file:
        write_reviewed(file, stream, project.thesaurus, reviews)
    return stream.getvalue()


def _cell(items: Sequence[str]) -> str:
    """A JSON list keeps an item whole that holds a separator itself."""
    is_plain = not any(sign in item for item in items for sign in ";|,[ ")
    return ";".join(items) if is_plain else json.dumps(list(items), ensure_ascii=False)

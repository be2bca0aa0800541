"""Writes documents as JSON Lines, or as the rows of a table that reads back the same."""

import json
import re
from collections.abc import Iterable, Sequence

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.files.output import Destination, open_output
from mltc_toolkit.formats.records.cells import MISSING, TRUTH

TABLE_HEADER = ["id", "title", "text", "date", "language", "labels", "rejected"]
TABLE_HEADER += ["none_applies", "unfinished", "metadata"]


def write_documents(documents: Iterable[Document], destination: Destination) -> None:
    with open_output(destination) as stream:
        stream.writelines(map(json_line, documents))


def json_line(document: Document) -> str:
    return json.dumps(_record(document), ensure_ascii=False) + "\n"


def table_row(document: Document) -> list[str]:
    """The cells under `TABLE_HEADER`."""
    return [
        document.id,
        document.title,
        document.text,
        document.date,
        document.language,
        _label_cell(document.labels),
        _label_cell(document.rejected),
        "true" if document.none_applies else "",
        "true" if document.unfinished else "",
        json.dumps(dict(document.metadata), ensure_ascii=False) if document.metadata else "",
    ]


def _record(document: Document) -> dict[str, object]:
    record: dict[str, object] = {"id": document.id}
    if document.title:
        record["title"] = document.title
    if document.text or document.features is None:
        record["text"] = document.text
    record["labels"] = document.labels
    for field in ("rejected", "none_applies", "unfinished", "date", "language"):
        if value := getattr(document, field):
            record[field] = value
    if document.metadata:
        record["metadata"] = dict(document.metadata)
    if document.features is not None:
        record["features"] = dict(document.features)
    return record


def _label_cell(labels: Sequence[str]) -> str:
    """A JSON list, if a label could be taken for several, for none, or for a yes or no."""
    are_plain = all(
        re.fullmatch(r"[\w:/#.-]+", label) and label not in MISSING and label.lower() not in TRUTH
        for label in labels
    )
    return ";".join(labels) if are_plain else json.dumps(list(labels), ensure_ascii=False)

"""Writes documents as JSON Lines."""

import json
from collections.abc import Iterable

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.files.output import Destination, open_output


def write_documents(documents: Iterable[Document], destination: Destination) -> None:
    with open_output(destination) as stream:
        for document in documents:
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
            stream.write(json.dumps(record, ensure_ascii=False) + "\n")

"""Writes suggestions as JSON Lines, CSV or a TREC run, while they arrive."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import cache
from typing import Any, TextIO

from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.run import trec_id
from mltc_toolkit.core.suggestion import Suggestion, Suggestions
from mltc_toolkit.files.spreadsheet import csv_writer
from mltc_toolkit.formats.runs.trec import format_lines


def label_record(label: Suggestion) -> dict[str, Any]:
    record = {"id": label.id, "name": label.name, "score": label.score}
    return record | {"explanation": asdict(label.explanation)} if label.explanation else record


def reasons(explanation: Explanation) -> dict[str, str]:
    """An explanation in three short texts."""
    features = list(explanation.features.items())[:3]
    return {
        "features": ", ".join(f"{name} {share:+.2f}" for name, share in features),
        "words": ", ".join(explanation.words),
        "similar": "; ".join(
            f"{document.id} {document.title[:60]} ({document.similarity:.2f})".strip()
            for document in explanation.documents
        ),
    }


def _write_jsonl(documents: Iterable[Suggestions], stream: TextIO, explained: bool) -> None:
    for document in documents:
        record = {"id": document.id, "labels": list(map(label_record, document.labels))}
        stream.write(json.dumps(record, ensure_ascii=False) + "\n")


def _write_csv(documents: Iterable[Suggestions], stream: TextIO, explained: bool) -> None:
    writer = csv_writer(stream)
    more = list(reasons(Explanation())) if explained else []
    writer.writerow(["document", "label", "name", "score", *more])
    for document in documents:
        for label in document.labels:
            why = reasons(label.explanation).values() if label.explanation else ()
            writer.writerow([document.id, label.id, label.name, label.score, *why])


def _write_trec(documents: Iterable[Suggestions], stream: TextIO, explained: bool) -> None:
    spelled = cache(trec_id)
    for document in documents:
        own, ranked = trec_id(document.id), enumerate(document.labels, 1)
        stream.write(format_lines((own, spelled(s.id), rank, s.score) for rank, s in ranked))


WRITERS: dict[str, Callable[[Iterable[Suggestions], TextIO, bool], None]] = {
    "jsonl": _write_jsonl,
    "csv": _write_csv,
    "trec": _write_trec,
}

"""Writes suggestions as JSON Lines, CSV, xlsx or a TREC run, while they arrive."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import cache

from mltc_toolkit.core.explanation import Explanation, SimilarDocument
from mltc_toolkit.core.suggestion import Suggestion, Suggestions
from mltc_toolkit.formats.files.output import Destination, open_binary_output, open_output
from mltc_toolkit.formats.files.spreadsheet import csv_writer

_to_json = json.JSONEncoder(ensure_ascii=False).encode


def reasons(explanation: Explanation) -> dict[str, str]:
    """An explanation in three short texts."""
    features = list(explanation.features.items())[:3]
    return {
        "features": ", ".join(f"{name} {share:+.2f}" for name, share in features),
        "words": ", ".join(explanation.words),
        "similar": "; ".join(map(_in_one_line, explanation.documents)),
    }


def _in_one_line(similar: SimilarDocument) -> str:
    return " ".join(f"{similar.id} {similar.title[:60]} ({similar.similarity:.2f})".split())


def _write_jsonl(documents: Iterable[Suggestions], output: Destination, explained: bool) -> None:
    """A label's id and name are encoded once, which is most of the work."""

    @cache
    def around_score(identifier: str, name: str, notation: str) -> tuple[str, str]:
        before = f'{{"id": {_to_json(identifier)}, "name": {_to_json(name)}, "score": '
        return before, f', "notation": {_to_json(notation or None)}'

    def as_object(label: Suggestion) -> str:
        before, after = around_score(label.id, label.name, label.notation)
        if label.explanation:
            after += f', "explanation": {_to_json(asdict(label.explanation))}'
        return f"{before}{label.score!r}{after}}}"

    with open_output(output) as stream:
        for document in documents:
            labels = ", ".join(map(as_object, document.labels))
            stream.write(f'{{"id": {_to_json(document.id)}, "labels": [{labels}]}}\n')


def _header(explained: bool) -> list[str]:
    why = reasons(Explanation()) if explained else ()
    return [
        "document",
        "label",
        "name",
        "score",
        *why,
        "notation",
        *(["passage"] if explained else []),
    ]


def _rows(document: Suggestions) -> Iterator[list[object]]:
    for label in document.labels:
        why = reasons(label.explanation).values() if label.explanation else ()
        passage = [label.explanation.passage] if label.explanation else []
        yield [document.id, label.id, label.name, label.score, *why, label.notation, *passage]


def _write_csv(documents: Iterable[Suggestions], output: Destination, explained: bool) -> None:
    with open_output(output) as stream:
        writer = csv_writer(stream)
        writer.writerow(_header(explained))
        for document in documents:
            for row in _rows(document):
                writer.writerow(row)


def _write_xlsx(documents: Iterable[Suggestions], output: Destination, explained: bool) -> None:
    """A document without labels gets a row too, so that a person sees what is left to do."""
    from mltc_toolkit.formats.files.workbook import write_workbook

    header = _header(explained)
    blanks = [None] * (len(header) - 1)
    rows = (
        row for document in documents for row in list(_rows(document)) or [[document.id, *blanks]]
    )
    with open_binary_output(output) as stream:
        write_workbook(stream, "Suggestions", header, rows)


#: Each takes the suggestions, where to write them, and whether they have explanations.
WRITERS: dict[str, Callable[[Iterable[Suggestions], Destination, bool], None]] = {
    "jsonl": _write_jsonl,
    "csv": _write_csv,
    "xlsx": _write_xlsx,
}

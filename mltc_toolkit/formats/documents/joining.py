"""Makes one document of the rows that a table has for it, one for each label."""

import pickle
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from tempfile import SpooledTemporaryFile

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.identity import has_id
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.formats.documents.ids import SeenIds

#: Rows wait in memory up to this many bytes, and then in a temporary file.
_IN_MEMORY = 32_000_000


def joined(rows: Iterator[Document], file_name: str, problems: Problems) -> Iterator[Document]:
    """If no row has several labels, the rows of a document may stand anywhere."""
    seen = SeenIds()
    count = 0
    later: dict[int, list[str]] = defaultdict(list)
    with SpooledTemporaryFile(_IN_MEMORY) as spool:
        for row in rows:
            pickle.dump(row, spool)
            count += 1
            if len(row.labels) > 1:
                later.clear()
                break
            if (has_id(row) or row.title or row.text) and not seen.add(key := _key(row)):
                later[key] += row.labels
        spool.seek(0)
        first = _gathered((pickle.load(spool) for _ in range(count)), later, file_name, problems)
        yield from _adjacent_joined(chain(first, rows), file_name, problems)


def _adjacent_joined(
    rows: Iterator[Document], file_name: str, problems: Problems
) -> Iterator[Document]:
    last = next(rows)
    for row in rows:
        if has_id(row) and _key(last) == _key(row):
            _count(row, file_name, problems)
            last = replace(last, labels=last.labels + row.labels)
        else:
            yield last
            last = row
    yield last


def _gathered(
    rows: Iterator[Document], later: dict[int, list[str]], file_name: str, problems: Problems
) -> Iterator[Document]:
    """Each document at its first row. Copies without an id, and with one label, stay apart."""
    done = set()
    for row in rows:
        if (key := _key(row)) in done:
            _count(row, file_name, problems)
        elif key in later and (has_id(row) or len({*row.labels, *later[key]}) > 1):
            done.add(key)
            yield replace(row, labels=(*row.labels, *later.pop(key)))
        else:
            yield row


def _count(row: Document, file_name: str, problems: Problems) -> None:
    if has_id(row):
        kind = "repeated ids with the same text, joined into one document"
        problems.add(kind, f"'{row.id}' in {file_name}")
    else:
        kind = "rows that repeat a text with another label, joined into one document"
        problems.note(kind, f"'{row.full_text[:40]}' in {file_name}")


def _key(row: Document) -> int:
    features = tuple(row.features.items()) if row.features else None
    return hash((row.id if has_id(row) else "", row.title, row.text, row.date, features))

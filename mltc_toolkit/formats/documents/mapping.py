"""Makes documents from records."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.dates import AmbiguousDate, DateReader
from mltc_toolkit.formats.documents.joining import joined
from mltc_toolkit.formats.documents.label_columns import LabelReader
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.unicode import clean
from mltc_toolkit.formats.languages import iso_code
from mltc_toolkit.formats.records.cells import MISSING, TRUTH, split_list
from mltc_toolkit.formats.records.exports import text_of
from mltc_toolkit.formats.records.fields import (
    DOCUMENT_FIELDS,
    NESTED,
    Fields,
    is_annif,
    is_dspace,
    is_row_number,
    without_language,
)
from mltc_toolkit.formats.records.records import Record, Records

Metadata = dict[str, str | tuple[str, ...]]

_FLAGS = ("none_applies", "unfinished")
#: What Scopus writes in place of an abstract.
_NO_ABSTRACT = "[No abstract available]"
#: A cell with this many words is probably an abstract.
_PROSE = 40


class RecordSource(Source):
    """A format whose records have named columns or keys."""

    def records(self, file: InputFile) -> Iterator[Record]:
        raise NotImplementedError

    def documents(self, file: InputFile) -> Iterator[Document]:
        return iter(DocumentMapping(self.records(file), file, self))


class DocumentMapping:
    """The documents of one file's records."""

    def __init__(
        self,
        given: Iterable[Record],
        file: InputFile,
        source: Source,
        fields: Fields = DOCUMENT_FIELDS,
    ) -> None:
        self.records = Records(given, fields, file, source.problems)
        self.labels = LabelReader(self.records, file, source.thesaurus)
        self.dates = DateReader(file.options.date_order, partial(self.records.upcoming, "date"))
        self._file = file
        self._source = source
        self._has_label_cells = False

    def __iter__(self) -> Iterator[Document]:
        return self.joined(self.rows())

    def rows(self) -> Iterator[Document]:
        """A document for each record."""
        records = iter(self.records)
        if first := next(records, None):
            self.labels.find_indicators(first)
            if self._source.labels_only:
                self.records.require(first, "labels", "text", "title")
            elif _features(first, self._file) is None:
                self.records.require(first, "text", "title")
                self._warn_of_unread_prose(first)
            self._has_label_cells = self._are_labels_in_cells(first)
            yield from map(self._document, chain([first], records))
        self.records.report_unread(", except as metadata")

    def joined(self, rows: Iterator[Document]) -> Iterator[Document]:
        """A table may have a row for each text and label. Lists of labels need no joining."""
        if first := next(rows, None):
            rows = chain([first], rows)
            problems = self._source.problems
            yield from joined(rows, self._file.name, problems) if self._has_label_cells else rows

    def _are_labels_in_cells(self, first: Record) -> bool:
        positions = self.records.layout(first.header).get("labels", [])
        if len(positions) != 1:
            return False
        cell = first.values[positions[0]]
        return any(self.records.upcoming("labels")) if cell is None else isinstance(cell, str)

    def _warn_of_unread_prose(self, first: Record) -> None:
        """Titles alone would pass for the whole documents."""
        if self.records.is_named("text") or self.records.has_any("text"):
            return
        for record in (first, *islice(self.records.ahead(), 100)):
            used = set(chain(*self.records.layout(record.header).values()))
            for at, value in enumerate(record.values):
                if at not in used and isinstance(value, str) and len(value.split()) >= _PROSE:
                    kind = "files of which only the titles are read (name the text: columns.text)"
                    self._file.note(kind, f"{self._file.name}, with text in '{record.header[at]}'")
                    return

    def _document(self, record: Record) -> Document:
        records = self.records
        languages = records.items(record, "language", split_list, optional=True)
        identifier = records.whole("id", records.text(record, "id", "-"))
        is_new_item = identifier == "+" and any(map(is_dspace, record.header))
        fields: dict[str, Any] = {
            "id": "" if is_new_item else identifier,
            "title": self._text(record, "title", " "),
            "text": self._text(record, "text", "\n").removesuffix(_NO_ABSTRACT),
            "labels": tuple(self.labels.of(record)),
            "date": self._date(record),
            "features": _features(record, self._file),
            "language": iso_code(languages[0]) if languages else "",
            "rejected": tuple(self.labels.rejected(record)),
        }
        for flag in records.layout(record.header).keys() & _FLAGS:
            fields[flag] = self._flag(record, flag)
        return Document(**fields, metadata=self._metadata(record, fields))

    def _text(self, record: Record, field: str, joint: str) -> str:
        text = self.records.text(record, field, joint)
        if "||" in text and is_dspace(record.header[self.records.layout(record.header)[field][0]]):
            return text.replace("||", joint)
        return text

    def _flag(self, record: Record, field: str) -> bool:
        for value in self.records.values(record, field):
            mark = str(value).strip()
            if mark.lower() not in TRUTH and mark not in MISSING:
                cause = f"'{field}' must be true or false, but is '{mark[:40]}'"
                raise self._file.error(record.line, cause)
            return TRUTH.get(mark.lower(), False)
        return False

    def _date(self, record: Record) -> str:
        """A date that only stands among the metadata, or is not needed, may be anything."""
        if not (given := self.records.values(record, "date")):
            return ""
        column = record.header[self.records.layout(record.header)["date"][0]]
        is_aside = self._source.labels_only or column.startswith(NESTED) or is_annif(record.header)
        first = given[0][0] if isinstance(given[0], list) and given[0] else given[0]
        text = str(text_of(first) or "").partition("||")[0].strip()
        try:
            return self.dates.read(text) if text and text not in MISSING else ""
        except AmbiguousDate:
            cause = f"the date '{text}' may start with the day or with the month"
            remedy = "Say which with --option input.date-order=dmy or mdy"
            if not is_aside:
                raise self._file.error(record.line, cause, remedy) from None
            kind = "dates that may start with the day or the month (input.date-order), left out"
        except ValueError:
            kind = "unreadable dates"
        if not self._source.labels_only:
            count = self._source.problems.note if is_aside else self._source.problems.add
            count(kind, f"'{text[:40]}' in {self._file.name}, line {record.line}")
        return ""

    def _metadata(self, record: Record, fields: dict[str, Any]) -> Metadata:
        """The plain values that filled no field, of the record and of its `metadata`."""
        used = {
            at
            for field, positions in self.records.layout(record.header).items()
            for at in positions
            if field in ("text", "labels") or field in _FLAGS or fields[field]
        }
        metadata: Metadata = {}
        for at, (column, value) in enumerate(zip(record.header, record.values, strict=True)):
            if at in used or is_row_number(column) or not (plain := _plain(column, value)):
                continue
            name = column.removeprefix(NESTED)
            if is_dspace(name) and (name := without_language(name)) in metadata:
                plain = (*_as_tuple(metadata[name]), *_as_tuple(plain))
            metadata[name] = plain
        return metadata


def _plain(column: str, value: Any) -> str | tuple[str, ...] | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return tuple(value.split("||")) if "||" in value and is_dspace(column) else value
    is_flat = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return tuple(value) if is_flat else None


def _as_tuple(value: str | tuple[str, ...]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value


def _features(record: Record, file: InputFile) -> dict[str, float] | None:
    given = record.values[record.header.index("features")] if "features" in record.header else None
    if not isinstance(given, dict):
        return None
    try:
        features = {clean(name): float(value) for name, value in given.items()}
        if all(map(math.isfinite, features.values())):
            return {name: value for name, value in features.items() if value}
    except (TypeError, ValueError):
        pass
    raise file.error(record.line, "every feature must be a finite number")

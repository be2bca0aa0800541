"""Makes documents and concepts from records."""

import math
from collections.abc import Iterable, Iterator
from functools import partial

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.files.unicode import clean
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.dates import AmbiguousDate, DateReader
from mltc_toolkit.formats.documents.label_cells import LabelSplitter, split_list
from mltc_toolkit.formats.languages import iso_code
from mltc_toolkit.formats.records.fields import DOCUMENT_FIELDS
from mltc_toolkit.formats.records.records import Record, Records


def documents_from(given: Iterable[Record], file: InputFile, source: Source) -> Iterator[Document]:
    records = Records(given, DOCUMENT_FIELDS, file)
    splitter = LabelSplitter(file, source.thesaurus, partial(records.upcoming, "labels"))
    dates = DateReader(file.options.date_order, partial(records.upcoming, "date"))

    def date_of(record: Record) -> str:
        if source.labels_only or not (text := records.text(record, "date")):
            return ""
        try:
            return dates.read(text)
        except AmbiguousDate:
            raise file.error(
                record.line,
                f"the date '{text}' may start with the day or with the month",
                "Say which with --option input.date-order=dmy or mdy",
            ) from None
        except ValueError:
            where = f"'{text[:40]}' in {file.name}, line {record.line}"
            source.problems.add("unreadable dates", where)
            return ""

    for number, record in enumerate(records):
        features = _features(record, file) if "features" in record.header else None
        if number == 0 and source.labels_only:
            records.require(record, "labels", "text", "title")
        elif number == 0 and features is None:
            records.require(record, "text", "title")
        yield Document(
            id=records.text(record, "id", "-"),
            title=records.text(record, "title", " "),
            text=records.text(record, "text"),
            labels=tuple(records.items(record, "labels", partial(splitter.split, record.line))),
            date=date_of(record),
            features=features,
            language=iso_code(next(iter(records.items(record, "language", split_list)), "")),
            metadata=_metadata(record, records),
            rejected=tuple(records.items(record, "rejected", partial(splitter.split, record.line))),
        )


def _features(record: Record, file: InputFile) -> dict[str, float] | None:
    given = record.values[record.header.index("features")]
    if not isinstance(given, dict):
        return None
    try:
        features = {clean(name): float(value) for name, value in given.items()}
        if all(map(math.isfinite, features.values())):
            return {name: value for name, value in features.items() if value}
    except (TypeError, ValueError):
        pass
    raise file.error(record.line, "every feature must be a finite number")


def _metadata(record: Record, records: Records) -> dict[str, str | tuple[str, ...]]:
    used = {at for positions in records.layout(record).values() for at in positions}
    metadata: dict[str, str | tuple[str, ...]] = {}
    for at, (name, value) in enumerate(zip(record.header, record.values, strict=True)):
        if at not in used and name and value:
            if isinstance(value, str):
                metadata[name] = clean(value)
            elif isinstance(value, list) and all(isinstance(item, str) for item in value):
                metadata[name] = tuple(map(clean, value))
    return metadata

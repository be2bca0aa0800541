"""Shows how a table's columns would be read, so that a person can correct that first."""

import logging
from contextlib import suppress
from dataclasses import dataclass

from mltc_toolkit.core.errors import InputError
from mltc_toolkit.core.progress import Problems, silenced
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.choosing import recognise
from mltc_toolkit.formats.documents.dates import AmbiguousDate
from mltc_toolkit.formats.documents.mapping import DocumentMapping, RecordSource
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.tables import is_workbook, sheet_names
from mltc_toolkit.formats.records.fields import DOCUMENT_FIELDS
from mltc_toolkit.formats.records.records import Record
from mltc_toolkit.formats.records.tables import ranked_sheets

_FIELDS = ("id", "title", "text", "labels", "date")
_EXAMPLE_LENGTH = 200


@dataclass(frozen=True)
class Preview:
    #: Every column's name, with the first value in it.
    examples: dict[str, str]
    #: For id, title, text, labels and date, the columns that fill it. `columns.FIELD` changes it.
    fields: dict[str, list[str]]
    #: A workbook's sheets, and the one that is read. `input.sheet` changes it.
    sheets: list[str]
    sheet: str | None
    #: "dmy" or "mdy", if that matters and is known. `input.date-order` changes it.
    date_order: str | None
    #: Whether reading would stop at a date such as 01/02/2024.
    dates_are_ambiguous: bool


def preview(file: InputFile, thesaurus: Thesaurus | None = None) -> Preview | None:
    """How the file's first records are read with its settings. None if it has no columns.

    What a person can settle, such as a missing text or two columns of labels, is no error here.
    """
    source = None if file.is_folder else recognise(file, "documents")
    if not isinstance(source, RecordSource):
        return None
    source.thesaurus = thesaurus
    source.problems = Problems(strict=False)
    with silenced(logging.WARNING):
        mapping = DocumentMapping(source.records(file), file, source)
        records = list(mapping.records.ahead())
        for record in records[:1]:
            mapping.labels.find_indicators(record)
            with suppress(InputError):
                mapping.labels.choose_column(record)
    for record in records:
        mapping.records.layout(record.header)
    dates_are_ambiguous = _are_dates_ambiguous(mapping)
    sheets = sheet_names(file) if is_workbook(file) else []
    return Preview(
        examples=_examples(records),
        fields={field: list(mapping.records.sources.get(field, ())) for field in _FIELDS},
        sheets=sheets,
        sheet=next(iter(ranked_sheets(file, DOCUMENT_FIELDS)), None) if sheets else None,
        date_order=mapping.dates.order,
        dates_are_ambiguous=dates_are_ambiguous,
    )


def _are_dates_ambiguous(mapping: DocumentMapping) -> bool:
    try:
        for text in mapping.records.upcoming("date"):
            with suppress(ValueError):
                mapping.dates.read(text)
    except AmbiguousDate:
        return True
    return False


def _examples(records: list[Record]) -> dict[str, str]:
    examples: dict[str, str] = {}
    for record in records:
        for column, value in zip(record.header, record.values, strict=True):
            if column and not examples.get(column):
                shown = "; ".join(map(str, value)) if isinstance(value, list) else str(value or "")
                examples[column] = shown.strip()[:_EXAMPLE_LENGTH]
    return examples

"""EURLEX57K's acts as they are published."""

from collections.abc import Iterator
from dataclasses import replace

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.dates import celex_year, find_date
from mltc_toolkit.formats.documents.mapping import DocumentMapping
from mltc_toolkit.formats.files.json_values import first_value, json_values
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.records.cells import as_list
from mltc_toolkit.formats.records.fields import DOCUMENT_FIELDS, Columns
from mltc_toolkit.formats.records.records import Record

_PARTS = ("header", "recitals", "main_body", "attachments")


class EurlexActSource(Source):
    """EURLEX57K's acts, as JSON with a header, recitals, a main body and attachments."""

    name = "eurlex57k"
    kinds = ("text",)

    def recognises(self, file: InputFile) -> bool:
        mentions_parts = '"main_body"' in file.head or '"recitals"' in file.head
        return mentions_parts and self._is_in_parts(first_value(file))

    def documents(self, file: InputFile) -> Iterator[Document]:
        for act in DocumentMapping(self._records(file), file, self):
            yield replace(act, date=act.date or find_date(act.title) or celex_year(act.id))

    def _records(self, file: InputFile) -> Iterator[Record]:
        for line, act in json_values(file):
            if not isinstance(act, dict):
                raise file.error(line, "expected an object that describes an act")
            if self._is_in_parts(act):
                parts = [as_list(act.pop(part, None) or []) for part in _PARTS]
                act["text"] = [paragraph for part in parts for paragraph in part]
            yield Record.of(line, act)

    def _is_in_parts(self, act: object) -> bool:
        """Whether it has parts of an act and no whole text."""
        if not (isinstance(act, dict) and act.keys() & {"recitals", "main_body"}):
            return False
        stated = [key for key in act if act[key] and key not in ("summary", "description")]
        return "text" not in Columns.create(self.settings).locate(DOCUMENT_FIELDS, stated)

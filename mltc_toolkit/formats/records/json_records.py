"""Documents and concepts in JSON."""

import re
from collections.abc import Iterator
from typing import Any

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.files.json_values import json_values
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.mapping import documents_from
from mltc_toolkit.formats.records.records import Record
from mltc_toolkit.formats.thesauri.mapping import concepts_from

_START = re.compile(r'\s*(\{\s*["}]|\[\s*(\{|"[^"]*"\s*[,\]]|\]))')
_WRAPPERS = ("documents", "docs", "data", "records", "items")


class JsonSource(Source):
    """JSON Lines or a JSON array, of documents or of concepts; Annif's JSON too."""

    name = "json"
    suffixes = (".jsonl", ".json", ".ndjson")

    def recognises(self, file: InputFile) -> bool:
        return file.suffix in self.suffixes or bool(_START.match(file.head))

    def documents(self, file: InputFile) -> Iterator[Document]:
        return documents_from(json_records(file, "text", _WRAPPERS), file, self)

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        return concepts_from(json_records(file, "label", (*_WRAPPERS, "concepts", "labels")), file)


def json_records(file: InputFile, bare_key: str, wrappers: tuple[str, ...]) -> Iterator[Record]:
    """A bare string stands for `{bare_key: string}`."""
    for line, value in json_values(file):
        for item in _unwrapped(value, wrappers):
            if isinstance(item, str):
                item = {bare_key: item}
            if not isinstance(item, dict):
                raise file.error(line, f'expected an object such as {{"{bare_key}": "..."}}')
            if isinstance(metadata := item.get("metadata"), dict):
                item = metadata | {key: value for key, value in item.items() if key != "metadata"}
            yield Record.of(line, item)


def _unwrapped(value: Any, wrappers: tuple[str, ...]) -> list[Any]:
    """The records of `{"documents": [...]}`, or else the value alone."""
    if isinstance(value, dict) and not value.keys() & {"id", "text", "title"}:
        for key in wrappers:
            if isinstance(value.get(key), list):
                return value[key]
    return [value]

"""Documents and concepts in JSON."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.formats.documents.mapping import DocumentMapping, RecordSource
from mltc_toolkit.formats.documents.native import NativeBlocks
from mltc_toolkit.formats.files.json_values import JsonLines, json_values
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.records.exports import concepts_in, documents_in
from mltc_toolkit.formats.records.records import Record
from mltc_toolkit.formats.thesauri.mapping import concepts_from

_START = re.compile(r'\s*(\{\s*["}]|\[\s*(\{|"[^"]*"\s*[,\]]|\]))')


class JsonSource(RecordSource):
    """JSON Lines or a JSON array, of documents or of concepts; Annif's and repositories' too."""

    name = "json"
    suffixes = (".jsonl", ".json", ".ndjson")
    kinds = ("text",)

    def recognises(self, file: InputFile) -> bool:
        return file.suffix in self.suffixes or bool(_START.match(file.head))

    def records(self, file: InputFile) -> Iterator[Record]:
        return _records(json_values(file), file, "text", documents_in)

    def documents(self, file: InputFile) -> Iterator[Document]:
        with file.utf8() as stream:
            lines = JsonLines(file, stream)
            records = _records(lines.rest(), file, "text", documents_in)
            mapping = DocumentMapping(records, file, self)
            for block in lines.blocks(NativeBlocks(mapping.records).documents):
                yield from block
            yield from mapping

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        records = _records(json_values(file), file, "label", concepts_in)
        return concepts_from(_with_children(records, set()), file, self)


def _with_children(records: Iterable[Record], seen: set[str]) -> Iterator[Record]:
    """The nodes of a tree, each once, although it repeats a branch under each of its parents."""
    for line, header, values in records:
        children = values[header.index("children")] if "children" in header else None
        if not isinstance(children, list):
            yield Record(line, header, values)
            continue
        if any(isinstance(value, str) for value in values):  # the root may be a mere wrapper
            yield Record(line, tuple("narrower" if k == "children" else k for k in header), values)
        nodes = {repr(node): node for node in children if isinstance(node, dict)}
        new = [Record.of(line, node) for key, node in nodes.items() if key not in seen]
        seen.update(nodes)
        yield from _with_children(new, seen)


def _records(
    values: Iterable[tuple[int, Any]],
    file: InputFile,
    bare_key: str,
    unwrap: Callable[[Any], list[Any]],
) -> Iterator[Record]:
    """A bare string stands for `{bare_key: string}`."""
    for line, value in values:
        for item in unwrap(value):
            if isinstance(item, str):
                item = {bare_key: item}
            if not isinstance(item, dict):
                raise file.error(line, f'expected an object such as {{"{bare_key}": "..."}}')
            yield Record.of(line, item)

"""Cuts JSON-LD into small documents, since a JSON-LD parser holds a whole one in memory."""

import json
from collections.abc import Iterator
from typing import Any

from mltc_toolkit.core.corpus import batched
from mltc_toolkit.formats.files.json_values import JsonScanner
from mltc_toolkit.formats.files.markup import MAX_DEPTH
from mltc_toolkit.formats.files.opening import InputFile

_NODES = 200


def json_ld_parts(file: InputFile) -> Iterator[str]:
    """Documents that together hold the file's triples."""
    with file.text() as stream:
        scanner = JsonScanner(file, stream, json.JSONDecoder())
        while scanner.peek():
            for part in _parts(scanner):
                if _depth(part) > MAX_DEPTH:
                    raise file.error(None, f"the JSON is nested over {MAX_DEPTH} deep")
                yield json.dumps(part)


def _parts(scanner: JsonScanner) -> Iterator[Any]:
    if scanner.peek() == "[":
        yield from _batches(scanner)
        return
    outer: dict[str, Any] = {}
    for _ in scanner.members("{}"):
        key = str(scanner.value())
        scanner.take(":")
        if key == "@graph" and "@context" in outer and scanner.peek() == "[":
            for nodes in _batches(scanner):
                yield {"@context": outer["@context"], "@graph": nodes}
        else:
            outer[key] = scanner.value()
    yield outer


def _batches(scanner: JsonScanner) -> Iterator[list[Any]]:
    return batched((scanner.value() for _ in scanner.members("[]")), _NODES)


def _depth(value: Any) -> int:
    depth = 0
    level = [value]
    while level:
        depth += 1
        level = [
            member
            for outer in level
            for member in (outer.values() if type(outer) is dict else outer)
            if type(member) in (dict, list)
        ]
    return depth

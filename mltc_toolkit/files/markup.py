"""Reads XML without expanding entities or fetching anything."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.files.streams import chunks_of

#: How deep XML, JSON-LD and Turtle may nest.
MAX_DEPTH = 200

_PROLOGUE = re.compile(r"<\?.*?\?>|<!--.*?-->", re.S)
_DECLARATION = re.compile(rb"\A\s*<\?xml\s[^>]*\?>")


def root_name(file: InputFile) -> str:
    """The first element's name without its prefix. Empty if the file is not XML."""
    if not file.head.lstrip().startswith("<"):
        return ""
    start = _PROLOGUE.sub("", file.head[:8192]).lstrip()
    found = re.match(r"<(?:!DOCTYPE\s+)?(?:[\w.-]+:)?([\w.-]+)[\s>\[]", start)
    return found[1] if found else ""


def checked_xml(file: InputFile, tree: TreeBuilder | None = None) -> Iterator[bytes]:
    """The file as UTF-8, each chunk checked before it is passed on and added to `tree`."""
    parser = expat.ParserCreate("utf-8")
    depth = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            raise file.error(parser.CurrentLineNumber, f"the XML is nested over {MAX_DEPTH} deep")
        if tree:
            tree.start(name.rpartition(":")[2], attributes)

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        if tree:
            tree.end(name.rpartition(":")[2])

    def refuse_entity(name: str, *details: object) -> None:
        raise file.error(
            parser.CurrentLineNumber,
            f"it uses the XML entity '{name}', and entities are never expanded",
            "If you trust the file, expand them with: xmllint --noent --dropdtd FILE",
        )

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    if tree:
        parser.CharacterDataHandler = tree.data
    try:
        with file.utf8() as stream:
            for number, chunk in enumerate(chunks_of(stream)):
                # The declaration may name the encoding that the text no longer has.
                chunk = chunk if number else _DECLARATION.sub(b"", chunk)
                parser.Parse(chunk)
                yield chunk
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise file.error(error.lineno, f"not valid XML: {expat.ErrorString(error.code)}") from None


def read_xml(file: InputFile) -> Element:
    """A file that is one record. Its elements' names have no prefix."""
    tree, size = TreeBuilder(), 0
    for chunk in checked_xml(file, tree):
        size += len(chunk)
        if size > file.options.record_limit:
            raise file.too_long(None)
    return tree.close()

"""Reads XML without fetching anything. Entities may abbreviate a text, and no more."""

import re
from collections.abc import Iterator
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.streams import CHUNK, chunks_of

#: How deep XML, JSON-LD and Turtle may nest.
MAX_DEPTH = 200

_PROLOGUE = re.compile(r"<\?.*?\?>|<!--.*?-->", re.S)
_REFERENCE = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)([\w.:-]+);")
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
    entities: dict[str, str] = {}
    root_at: int | None = None

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth, root_at
        depth += 1
        if root_at is None:
            root_at = parser.CurrentByteIndex
        if depth > MAX_DEPTH:
            raise file.error(parser.CurrentLineNumber, f"the XML is nested over {MAX_DEPTH} deep")
        if tree:
            tree.start(name.rpartition(":")[2], attributes)

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        if tree:
            tree.end(name.rpartition(":")[2])

    def declare_entity(name: str, is_parameter: bool, value: str | None, *rest: object) -> None:
        if is_parameter or value is None:
            refuse_entity(name)
        text = _REFERENCE.sub(lambda found: entities.get(found[1], found[0]), value)
        # An entity that is declared later could make this one any length.
        if not text or "<" in text or _REFERENCE.search(text):
            refuse_entity(name)
        if len(text) > len(f"&{name};") * file.options.max_expansion:
            cause = f"the XML entity '{name}' expands over {file.options.max_expansion} times"
            remedy = "If you trust it, raise --option input.max-expansion"
            raise file.error(parser.CurrentLineNumber, cause, remedy)
        entities[name] = text

    def refuse_entity(name: str, *details: object) -> NoReturn:
        raise file.error(
            parser.CurrentLineNumber,
            f"the XML entity '{name}' is not a plain text that the file itself declares",
            "If you trust the file, expand them with: xmllint --noent --dropdtd FILE",
        )

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.EntityDeclHandler = declare_entity
    parser.SkippedEntityHandler = refuse_entity
    if tree:
        parser.CharacterDataHandler = tree.data
    try:
        with file.utf8() as stream:
            # The declaration may name the encoding that the text no longer has.
            chunk = _DECLARATION.sub(b"", stream.read(CHUNK))
            parser.Parse(chunk)
            yield _doctype(entities) + chunk[root_at:] if entities and root_at else chunk
            for chunk in chunks_of(stream):
                parser.Parse(chunk)
                yield chunk
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise file.error(error.lineno, f"not valid XML: {expat.ErrorString(error.code)}") from None


def _doctype(entities: dict[str, str]) -> bytes:
    """The entities in the one form that the RDF parser takes."""
    quoted = {name: text.replace('"', "&quot;") for name, text in entities.items()}
    declarations = "".join(f'<!ENTITY {name} "{text}">' for name, text in quoted.items())
    return f"<!DOCTYPE root [{declarations}]>".encode()


def read_xml(file: InputFile) -> Element:
    """A file that is one record. Its elements' names have no prefix."""
    tree = TreeBuilder()
    size = 0
    for chunk in checked_xml(file, tree):
        size += len(chunk)
        if size > file.options.record_limit:
            raise file.too_long(None)
    return tree.close()

"""Streams the triples of an RDF file."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from mltc_toolkit.formats.files.json_ld import json_ld_parts
from mltc_toolkit.formats.files.markup import MAX_DEPTH, checked_xml, root_name
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.streams import chunks_of, stream_of

#: pyoxigraph's names. Turtle includes N-Triples.
SYNTAX_OF_SUFFIX = {
    ".ttl": "TURTLE",
    ".n3": "TURTLE",
    ".nt": "TURTLE",
    ".nq": "N_QUADS",
    ".trig": "TRIG",
    ".rdf": "RDF_XML",
    ".owl": "RDF_XML",
    ".jsonld": "JSON_LD",
}
_TURTLE = re.compile(
    r"(?:\s|#.*+)*+(?:@prefix\s|@base\s|(?i:prefix\s+\S*:|base)\s*<[^>\s]*[:/#]"
    r"|(?:<[^>\s]*>|_:\S+)\s+(?:<[^>\s]*>|a)\s+(?:[\"_\[]|<[^>\s]*>\s*[.;,]))"
)
_JSON_LD = re.compile(r'"@(?:context|graph|id)"\s*:')
_DOCUMENT_KEY = re.compile(r'"text"\s*:\s*"')
_THESAURUS_TERMS = re.compile(r'skos(\\?/core|[:#"]|\S*\.json)|mads\\?/rdf|gnd#|mesh\\?/vocab')
_LIBRARY_OF_CONGRESS = re.compile(r'"@context"\s*:\s*"[^"]*/(authorities|vocabulary)/')


def rdf_syntax(file: InputFile) -> str | None:
    """The content decides, as `.rdf` and `.xml` are put on every syntax."""
    by_suffix = SYNTAX_OF_SUFFIX.get(file.suffix)
    if root_name(file) == "RDF":
        return "RDF_XML"
    if _TURTLE.match(file.head):
        return by_suffix if by_suffix in ("N_QUADS", "TRIG") else "TURTLE"
    is_json_ld = file.head.lstrip()[:1] in ("{", "[") and _JSON_LD.search(file.head)
    if not is_json_ld or _DOCUMENT_KEY.search(file.head):
        return by_suffix
    is_thesaurus = _THESAURUS_TERMS.search(file.head) or _LIBRARY_OF_CONGRESS.search(file.head)
    return "JSON_LD" if is_thesaurus else by_suffix


def read_triples(file: InputFile) -> Iterator[Any]:
    import pyoxigraph

    syntax = rdf_syntax(file) or "TURTLE"
    try:
        for part in _parts(file, syntax):
            # Published thesauri often have a few IRIs and language tags that break the rules.
            yield from pyoxigraph.parse(part, getattr(pyoxigraph.RdfFormat, syntax), lenient=True)
    except SyntaxError as error:
        if "remote context" in error.msg:
            cause = "its @context is elsewhere, and nothing is ever fetched"
            remedy = "Take the publisher's N-Triples or Turtle, or copy the context into the file"
            if _LIBRARY_OF_CONGRESS.search(file.head):
                remedy = "Take id.loc.gov's N-Triples dump: for LCSH, subjects.skosrdf.nt.gz"
            raise file.error(None, cause, remedy) from None
        cause = re.sub(r"^Parser error [^:]*: ", "", error.msg).rstrip(".")
        line = None if syntax == "JSON_LD" else error.lineno
        raise file.error(line, f"not valid RDF: {cause}") from None
    except MemoryError:
        raise file.error(None, "a single RDF term is longer than 16 MB") from None


def _parts(file: InputFile, syntax: str) -> Iterable[str | BinaryIO]:
    if syntax == "JSON_LD":
        return json_ld_parts(file)
    return [stream_of(checked_xml(file) if syntax == "RDF_XML" else _checked_turtle(file))]


def _checked_turtle(file: InputFile) -> Iterator[bytes]:
    """Triples nested in triples are the one thing that overflows the parser's stack."""
    depth = 0
    with file.utf8() as stream:
        for chunk in chunks_of(stream):
            for bracket in re.findall(rb"<<\(|\)>>", chunk) if depth or b"<<(" in chunk else ():
                depth = depth + 1 if bracket == b"<<(" else max(depth - 1, 0)
                if depth > MAX_DEPTH:
                    raise file.error(None, f"triples are nested over {MAX_DEPTH} deep")
            yield chunk

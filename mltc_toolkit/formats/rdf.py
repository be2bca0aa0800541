"""Streams the triples of an RDF file."""

import re
from collections.abc import Iterator
from typing import Any

from mltc_toolkit.formats.markup import checked_xml, root_name
from mltc_toolkit.formats.opening import InputFile
from mltc_toolkit.formats.streams import stream_of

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
    r"(?:\s|#.*+)*+(?:@prefix\s|@base\s|(?i:prefix)\s+\S*:\s*<|(?i:base)\s+<"
    r"|(?:<[^>\s]*>|_:\S+)\s+(?:<[^>\s]*>|a)\s+[<\"_\[])"
)
_JSON_LD = re.compile(r'"@(?:context|graph|id)"\s*:')


def rdf_syntax(file: InputFile) -> str | None:
    """The content decides, as `.rdf` and `.xml` are put on every syntax."""
    by_suffix = SYNTAX_OF_SUFFIX.get(file.suffix)
    if root_name(file) == "RDF":
        return "RDF_XML"
    if _TURTLE.match(file.head):
        return by_suffix if by_suffix in ("N_QUADS", "TRIG") else "TURTLE"
    if file.head.lstrip()[:1] in ("{", "[") and "skos" in file.head and _JSON_LD.search(file.head):
        return "JSON_LD"
    return by_suffix


def read_triples(file: InputFile) -> Iterator[Any]:
    import pyoxigraph

    syntax = rdf_syntax(file) or "TURTLE"
    with stream_of(checked_xml(file)) if syntax == "RDF_XML" else file.utf8() as stream:
        try:
            # Published thesauri often have a few IRIs and language tags that break the rules.
            yield from pyoxigraph.parse(stream, getattr(pyoxigraph.RdfFormat, syntax), lenient=True)
        except SyntaxError as error:
            cause = re.sub(r"^Parser error [^:]*: ", "", error.msg).rstrip(".")
            raise file.error(error.lineno, f"not valid RDF: {cause}") from None
        except MemoryError:
            raise file.error(None, "a single RDF term is longer than 16 MB") from None

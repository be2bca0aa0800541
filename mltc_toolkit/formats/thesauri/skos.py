"""Thesauri in RDF: SKOS, SKOS-XL, ISO 25964, and the vocabularies of the GND, MeSH and LCSH."""

from collections.abc import Iterator, Mapping
from functools import cache

from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.rdf import SYNTAX_OF_SUFFIX, rdf_syntax
from mltc_toolkit.formats.thesauri.graph import Graph, reached
from mltc_toolkit.formats.thesauri.vocabularies import SKOS


class SkosSource(Source):
    """A SKOS or SKOS-XL thesaurus in Turtle, RDF/XML, N-Triples or JSON-LD; the GND; MeSH."""

    name = "skos"
    kinds = ("text", "xml")
    suffixes = tuple(SYNTAX_OF_SUFFIX)

    def recognises(self, file: InputFile) -> bool:
        return rdf_syntax(file) is not None

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        graph = Graph(file)
        links = graph.links
        retired = graph.retired()
        ids = graph.concept_ids(retired)
        hierarchy = links["broader"] or links["ancestor"]
        if not ids:  # an ontology, whose classes serve as concepts
            ids = graph.named_classes()
            hierarchy = links["superclass"]
        if not ids:
            raise file.error(None, "it has no skos:Concept, and no class with a name")

        @cache
        def with_superclasses(*types: str) -> tuple[str, ...]:
            return tuple(sorted(reached(types, links["superclass"]) - {SKOS + "Concept"}))

        @cache
        def with_supergroups(*groups: str) -> tuple[str, ...]:
            return tuple(reached(groups, links["collection"]))

        def linked(role: Mapping[str, list[str]], uri: str) -> tuple[str, ...]:
            # An excerpt of a thesaurus rightly points to concepts that it does not hold.
            return tuple(ids.intersection(role[uri])) if uri in role else ()

        for uri in sorted(ids):
            names = graph.names(uri)
            label, *synonyms = names.pop("", ("",))
            definitions = graph.definitions(uri)
            yield Concept(
                id=uri,
                label=label,
                synonyms=tuple(synonyms),
                parents=linked(hierarchy, uri),
                notation=min(links["notation"].get(uri, [""])),
                definition=definitions.pop("", ""),
                definition_by_language=definitions,
                deprecated=uri in retired,
                successors=linked(links["successor"], uri),
                names=names,
                schemes=tuple(links["scheme"].get(uri, ())),
                collections=with_supergroups(*links["collection"].get(uri, ())),
                types=with_superclasses(*links["type"].get(uri, ())),
            )

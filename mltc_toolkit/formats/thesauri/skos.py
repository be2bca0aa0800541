"""SKOS and SKOS-XL thesauri in the usual RDF syntaxes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from mltc_toolkit.core.languages import same_language
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.files.rdf import SYNTAX_OF_SUFFIX, rdf_syntax, read_triples
from mltc_toolkit.formats.base import Source

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_XL = "http://www.w3.org/2008/05/skos-xl#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"

#: The properties that point to text, and those that point to resources, by their part here.
_TEXTS = {
    _SKOS + "prefLabel": "preferred",
    _SKOS + "altLabel": "alternative",
    _SKOS + "hiddenLabel": "alternative",
    _RDFS + "label": "plain",
    _XL + "literalForm": "form",
}
_LINKS = {
    _XL + "prefLabel": "preferred",
    _XL + "altLabel": "alternative",
    _XL + "hiddenLabel": "alternative",
    _SKOS + "broader": "broader",
    _SKOS + "narrower": "narrower",
    _SKOS + "notation": "notation",
    _RDFS + "subClassOf": "superclass",
    "http://www.w3.org/2002/07/owl#deprecated": "deprecated",
    "http://purl.org/dc/terms/isReplacedBy": "successor",
}
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"

#: How well a label's language suits, from best to worst.
_EXACT, _REGIONAL, _UNTAGGED, _NONE = range(4)
_FALLBACKS = {_REGIONAL: "a regional variant", _UNTAGGED: "an untagged name", _NONE: "the id"}


class SkosSource(Source):
    """A SKOS or SKOS-XL thesaurus in Turtle, RDF/XML, N-Triples or JSON-LD."""

    name = "skos"
    suffixes = tuple(SYNTAX_OF_SUFFIX)

    def recognises(self, file: InputFile) -> bool:
        return rdf_syntax(file) is not None

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        graph = _Graph(read_triples(file), self.settings.language)
        ids, links = graph.concept_ids(), graph.links
        if not ids:
            raise file.error(None, "it has no skos:Concept")
        for parent, children in links["narrower"].items():
            for child in children:
                links["broader"][child].append(parent)
        fits: Counter[int] = Counter()
        for uri in sorted(ids):
            fit, name, synonyms = graph.names(uri)
            deprecated = graph.is_deprecated(uri)
            fits[fit] += not deprecated
            yield Concept(
                id=uri,
                label=name,
                synonyms=synonyms,
                # An excerpt of a thesaurus rightly points to parents that it does not hold.
                parents=tuple(ids.intersection(links["broader"].get(uri, ()))),
                notation=min(links["notation"].get(uri, ()), default=""),
                deprecated=deprecated,
                successors=tuple(ids.intersection(links["successor"].get(uri, ()))),
            )
        self._report_languages(file, fits, sorted(filter(None, graph.languages)))

    def _report_languages(self, file: InputFile, fits: Counter[int], tags: list[str]) -> None:
        language = self.settings.language
        if used := [f"{what} for {fits[fit]}" for fit, what in _FALLBACKS.items() if fits[fit]]:
            choice = f" --language chooses among: {', '.join(tags)}." if tags else ""
            message = "%s: some concepts have no name in '%s'. Using %s.%s"
            log.warning(message, file.name, language, ", ".join(used), choice)
        elif len(tags) > 1:
            log.info("%s has names in: %s. Using '%s'.", file.name, ", ".join(tags), language)


class _Graph:
    """The few statements that a thesaurus needs. Text in other languages is never kept."""

    def __init__(self, triples: Iterable[Any], language: str) -> None:
        from pyoxigraph import Literal, NamedNode

        self.languages: set[str | None] = set()
        self.links: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._texts: dict[str, dict[str, list[tuple[int, str]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self._members: dict[str, list[str]] = defaultdict(list)

        @cache
        def fit_of(tag: str | None) -> int:
            self.languages.add(tag)
            return _fit(tag, language)

        for triple in triples:
            predicate = triple.predicate.value
            try:
                if predicate in _TEXTS:
                    text = triple.object
                    if type(text) is Literal and (fit := fit_of(text.language)) != _NONE:
                        texts = self._texts[_TEXTS[predicate]]
                        texts[triple.subject.value].append((fit, text.value))
                elif predicate in _LINKS:
                    self.links[_LINKS[predicate]][triple.subject.value].append(triple.object.value)
                elif predicate == _TYPE:
                    kind = triple.object.value
                    if kind != _XL + "Label" and type(subject := triple.subject) is NamedNode:
                        self._members[kind].append(subject.value)
            except AttributeError:
                continue  # a statement about a statement

    def concept_ids(self) -> set[str]:
        """What is typed as a concept, and what has no type but is described like one."""
        classes = [_SKOS + "Concept"]
        for known in classes:
            below = self.links["superclass"].items()
            classes += [kind for kind, above in below if known in above and kind not in classes]
        typed = {uri for kind in classes for uri in self._members.get(kind, ())}
        # Some publishers retire a concept by leaving it only their own subclass.
        typed -= set(filter(self.is_deprecated, typed)).difference(self._members[classes[0]])
        described = {*self._texts["preferred"], *self.links["preferred"], *self.links["broader"]}
        if not typed:
            for relation in ("broader", "narrower"):
                for uri, others in self.links[relation].items():
                    described.update([uri, *others])
        described.difference_update(*self._members.values())
        return typed | {uri for uri in described if re.search("[:/#]", uri)}  # no blank nodes

    def is_deprecated(self, uri: str) -> bool:
        return bool({"true", "1"}.intersection(self.links["deprecated"].get(uri, ())))

    def names(self, uri: str) -> tuple[int, str, tuple[str, ...]]:
        """How well the preferred name's language suits, that name, and the synonyms."""
        preferred = self._labels(uri, "preferred") or self._labels(uri, "plain")
        fit, name = min(preferred, default=(_NONE, ""))
        others = {text for _, text in preferred + self._labels(uri, "alternative")}
        return fit, name, tuple(sorted(others - {name}))

    def _labels(self, uri: str, kind: str) -> list[tuple[int, str]]:
        forms = self._texts["form"]
        extended = (form for node in self.links[kind].get(uri, ()) for form in forms.get(node, ()))
        return [*self._texts[kind].get(uri, ()), *extended]


def _fit(tag: str | None, language: str) -> int:
    if not tag:
        return _UNTAGGED
    if tag.lower() == language.lower():
        return _EXACT
    return _REGIONAL if same_language(tag, language) else _NONE

"""Chooses each concept's name, synonyms and definition among its languages."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain

from mltc_toolkit.core.languages import same_language
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.thesaurus import Concept, Thesaurus
from mltc_toolkit.formats.languages import standard_tag


class Naming:
    """The wanted languages come first, then a name in no stated language, then any language."""

    def __init__(self, concepts: Collection[Concept], languages: Sequence[str]) -> None:
        self._concepts = concepts
        self._languages = languages
        counts = Counter(tag for c in concepts for tag, names in c.names.items() if names[0])
        tags = {tag for concept in concepts for tag in concept.names}
        #: The language tags of the names, commonest first.
        self._tags = sorted(tags, key=lambda tag: (-counts[tag], tag != "en", tag))
        self._wanted = [tag for language in languages for tag in self._variants(language)]
        self._unwanted = [tag for tag in self._tags if tag not in self._wanted]
        self._synonym_tags = cache(self._find_synonym_tags)
        #: For each unwanted language, the number of current concepts that are named in it.
        self._fallbacks: Counter[str] = Counter()

    def applied(self, thesaurus: Thesaurus) -> Thesaurus:
        """The thesaurus of these concepts, with the chosen names, synonyms and definitions."""
        names = []
        synonym_lines = []
        definitions = []
        for concept in self._concepts:
            tag = self._language_of_name(concept)
            name = concept.names[tag][0] if tag else concept.label
            synonyms = [other for other in self._synonyms(concept, name, tag) if other != name]
            names.append(name or concept.id)
            synonym_lines.append("\n".join(dict.fromkeys(filter(None, synonyms))))
            definitions.append(self._definition(concept, tag))
        return replace(thesaurus, names=names, synonym_lines=synonym_lines, definitions=definitions)

    def report(self, file_name: str) -> None:
        known = ", ".join(sorted(self._tags))
        if self._languages and self._fallbacks:
            commonest = self._fallbacks.most_common(3)
            used = ", ".join(f"'{tag}' for {count:,}" for tag, count in commonest)
            message = "%s: some concepts have no name in '%s'. Using %s. It has names in: %s."
            log.warning(message, file_name, ", ".join(self._languages), used, known)
        elif self._unwanted and len(self._tags) > 1:
            log.info("%s has names in: %s.", file_name, known)

    def _language_of_name(self, concept: Concept) -> str:
        """The tag under which the name to show stands. Empty if that is the concept's `label`."""
        names = concept.names
        for tag in self._wanted:
            if tag in names and names[tag][0]:
                return tag
        named = [tag for tag in self._unwanted if tag in names and names[tag][0]]
        if concept.label or not named:
            return next((tag for tag in named if names[tag][0] == concept.label), "")
        if not concept.deprecated:
            self._fallbacks[named[0]] += 1
        return named[0]

    def _synonyms(self, concept: Concept, name: str, tag: str) -> Sequence[str]:
        """The names in the main language, in the language of `tag`, and in no stated language."""
        names = concept.names
        if not names:
            return concept.synonyms
        rows = [names[other] for other in self._synonym_tags(tag) if other in names]
        if concept.label or concept.synonyms:
            tagged = set(chain(*names.values()))
            given = (concept.label, *concept.synonyms)
            rows.append(tuple(other for other in given if other not in tagged))
        rows = [row for row in rows if row and row != (name,)]
        return rows[0] if len(rows) == 1 else sorted(chain(*rows))

    def _definition(self, concept: Concept, tag: str) -> str:
        """In the language of the name, or else in a wanted one, or else in no stated language."""
        translations = concept.definition_by_language
        if not translations:
            return concept.definition
        for language in (tag, *self._languages):
            variants = [other for other in translations if same_language(other, language)]
            if variants:
                return translations[language if language in variants else min(variants)]
        return concept.definition

    def _variants(self, language: str) -> list[str]:
        """The thesaurus's tags for a language, with the exact one before regional ones."""
        exact = standard_tag(language)
        variants = (tag for tag in self._tags if same_language(tag, exact))
        return sorted(variants, key=lambda tag: (tag != exact, tag))

    def _find_synonym_tags(self, tag: str) -> set[str]:
        languages = [*self._languages[:1], tag]
        return {variant for language in languages for variant in self._variants(language)}

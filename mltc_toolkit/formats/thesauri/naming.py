"""Chooses each concept's name and synonyms among its languages."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from mltc_toolkit.core.languages import same_language
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.thesaurus import Concept, Thesaurus
from mltc_toolkit.formats.languages import standard_tag


class Naming:
    """The wanted languages come first, then a name in no stated language, then any language."""

    def __init__(self, concepts: Collection[Concept], languages: Sequence[str]) -> None:
        counts = Counter(tag for c in concepts for tag, names in c.names.items() if names[0])
        tags = {tag for concept in concepts for tag in concept.names}
        self._tags = sorted(tags, key=lambda tag: (-counts[tag], tag != "en", tag))
        self._concepts, self._languages = concepts, languages
        self._synonym_tags: dict[str, set[str]] = {}
        self._wanted = [tag for language in languages for tag in self._variants(language)]
        self._others = [tag for tag in self._tags if tag not in self._wanted]
        #: For each unwanted language, the number of current concepts that are named in it.
        self._fallbacks: Counter[str] = Counter()

    def applied(self, thesaurus: Thesaurus) -> Thesaurus:
        """The thesaurus of these concepts, with the chosen names and synonyms."""
        names, synonym_lines = [], []
        for concept in self._concepts:
            name, synonyms = self._choose(concept)
            others = synonyms and dict.fromkeys(s for s in synonyms if s and s != name)
            names.append(name or concept.id)
            synonym_lines.append("\n".join(others))
        return replace(thesaurus, names=names, synonym_lines=synonym_lines)

    def _choose(self, concept: Concept) -> tuple[str, tuple[str, ...]]:
        """The name and the synonyms. The concept's own are taken to be in no stated language."""
        names, label, synonyms = concept.names, concept.label, concept.synonyms
        if not names:
            return label, synonyms
        tag = _first_named(names, self._wanted)
        if tag is None and not label:
            tag = _first_named(names, self._others)
            self._fallbacks[tag or ""] += bool(tag) and not concept.deprecated
        elif tag is None:
            tag = next((own for own in self._others if names.get(own, ("",))[0] == label), None)
        name = names[tag][0] if tag else label
        rows = [names[own] for own in self._tags_of_synonyms(tag or "") if own in names]
        if label or synonyms:
            tagged = {other for row in names.values() for other in row}
            rows.append(tuple(other for other in (label, *synonyms) if other not in tagged))
        rows = [row for row in rows if row and row != (name,)]
        return name, rows[0] if len(rows) == 1 else tuple(sorted(chain(*rows)))

    def report(self, file_name: str) -> None:
        wanted, known = ", ".join(self._languages), ", ".join(sorted(self._tags))
        if wanted and (fallbacks := +self._fallbacks):
            used = ", ".join(f"'{tag}' for {count:,}" for tag, count in fallbacks.most_common(3))
            message = "%s: some concepts have no name in '%s'. Using %s. It has names in: %s."
            log.warning(message, file_name, wanted, used, known)
        elif self._others and len(self._tags) > 1:
            log.info("%s has names in: %s.", file_name, known)

    def _variants(self, language: str) -> list[str]:
        """The thesaurus's tags for a language, with the exact one before regional ones."""
        exact = standard_tag(language)
        variants = (tag for tag in self._tags if same_language(tag, exact))
        return sorted(variants, key=lambda tag: (tag != exact, tag))

    def _tags_of_synonyms(self, tag: str) -> set[str]:
        """Those of the main language, and of the language of `tag`."""
        if tag not in self._synonym_tags:
            languages = [*self._languages[:1], tag]
            self._synonym_tags[tag] = {own for each in languages for own in self._variants(each)}
        return self._synonym_tags[tag]


def _first_named(names: Mapping[str, tuple[str, ...]], tags: list[str]) -> str | None:
    for tag in tags:
        if tag in names and names[tag][0]:
            return tag
    return None

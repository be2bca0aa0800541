"""The rule for when a record's subject is a concept of a thesaurus.

An identifier decides, however `$0` spells it. Without one, the heading does: the longest part of
it that the thesaurus has. A bare number or a heading counts only in its own vocabulary.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from mltc_toolkit.core.thesaurus import Thesaurus, fold_name
from mltc_toolkit.formats.marc.identifiers import (
    VOCABULARIES,
    Identifier,
    identifier_of,
    usual_source,
)
from mltc_toolkit.formats.marc.subjects import LOCAL, Subject, from_line, is_class_number

#: A thesaurus with a larger share of concepts from nobody knows where may be of any vocabulary.
_STRAY_SHARE = 0.1


class Match(NamedTuple):
    #: The concept's position in the thesaurus.
    label: int
    #: The subject, without the subdivisions that the concept lacks.
    subject: Subject


@lru_cache(maxsize=2)
def matcher_for(thesaurus: Thesaurus) -> "Matcher":
    """An archive may have a file for each record, and they all share the indexes."""
    return Matcher(thesaurus)


class Matcher:
    def __init__(self, thesaurus: Thesaurus) -> None:
        self.thesaurus = thesaurus
        #: The source of most of the concepts' identifiers, and its code if it is a known one.
        self.source = usual_source(thesaurus)
        self.named_vocabulary = self.source if self.source in VOCABULARIES else ""
        self.match = lru_cache(maxsize=1 << 15)(self._match)

    @cached_property
    def fields(self) -> dict[int, Subject]:
        """The concepts that have a `marc_field`, with that."""
        parsed = (
            (at, from_line(line)) for at, line in enumerate(self.thesaurus.marc_fields) if line
        )
        return {label: subject for label, subject in parsed if subject}

    @cached_property
    def places(self) -> set[tuple[str, str]]:
        """The tags and vocabularies of those fields."""
        return {(subject.tag, subject.vocabulary) for subject in self.fields.values()}

    @cached_property
    def vocabularies(self) -> set[str]:
        """Those that the concepts are of, by their URIs or else their fields. Empty if unknown."""
        by_uri = [identifier.vocabulary for identifier in self._identifiers]
        by_field = {field.vocabulary for at, field in self.fields.items() if not by_uri[at]}
        if not any(by_field) and by_uri.count("") > _STRAY_SHARE * len(by_uri):
            return set()
        return by_field | set(filter(None, by_uri))

    def by_global_identifier(self, subject: Subject) -> int | None:
        """The concept that a subject names by URI or the like, whatever its `$2` says."""
        found = (self._by_identifier.get(one) for one in subject.identifiers if one.is_global)
        return next((label for label in found if label is not None), None)

    def _match(self, subject: Subject, is_vouched: bool) -> Match | None:
        """`is_vouched` says that the user has named the subject's vocabulary as the thesaurus's."""
        identified = self.by_global_identifier(subject)
        if identified is None:
            identified = self._by_number(subject, is_vouched)
        parts = [subject.shortened(depth) for depth in range(len(subject.levels), 0, -1)]
        if identified is not None:
            # A `$0` may identify only the start of a heading, and then a longer part says more.
            if not any(self._is_named(identified, part) for part in parts[1:]):
                return Match(identified, subject)
            parts[0] = replace(subject, control_numbers=())
        for part in parts:
            if identified is not None and self._is_named(identified, part):
                return Match(identified, part)
            named = self._by_heading(part)
            if named is not None and not self._is_other(part, named, is_vouched):
                return Match(named, part)
        return None

    def _by_number(self, subject: Subject, is_vouched: bool) -> int | None:
        """The concept with the subject's number, if something shows that this is no chance."""
        for identifier in subject.identifiers:
            for label in self._numbered.get(identifier.number, ()):
                concept = self._identifiers[label]
                if identifier.is_global and concept.is_global:
                    continue
                main_heading = subject.shortened(1)
                if self._is_named(label, subject) or self._is_named(label, main_heading):
                    return label
                if self._is_own_number(subject, identifier, label, is_vouched):
                    return label
        return None

    def _is_own_number(
        self, subject: Subject, identifier: Identifier, label: int, is_vouched: bool
    ) -> bool:
        """Whether a number is one of the concept's vocabulary, though the heading differs."""
        concept, uri = self._identifiers[label], self.thesaurus.uris[label]
        is_nameless = self.thesaurus.names[label] == uri and not concept.is_global
        if is_nameless or not subject.heading or not identifier.number.isdigit():
            return True
        if concept.vocabulary and identifier.source not in ("", f"({concept.vocabulary})"):
            return False  # a library's own authority number
        is_in_uri = subject.vocabulary in re.split(r"\W+", uri.lower())
        return is_vouched or is_in_uri or not (subject.vocabulary or identifier.source)

    def _by_heading(self, subject: Subject) -> int | None:
        thesaurus = self.thesaurus
        if is_class_number(subject.tag):
            return self._by_class_number(subject.name)
        filed = self._by_field.get((subject.vocabulary, fold_name(subject.name)), ())
        if len(filed) == 1:
            return filed[0]
        # `find` also takes ids and notations, and the year 1989 is not concept 1989.
        found = (thesaurus.find(spelling) for spelling in _spellings(subject))
        return next((at for at in found if at is not None and self._is_named(at, subject)), None)

    def _by_class_number(self, number: str) -> int | None:
        """A class may share its notation with an auxiliary one. Then its URI ends in the number."""
        thesaurus = self.thesaurus
        if number not in thesaurus.by_notation:
            return thesaurus.find(number)
        if (label := thesaurus.by_notation[number]) is not None:
            return label
        numbered = self._numbered.get(number, ())
        return next((at for at in numbered if thesaurus.notations[at] == number), None)

    def _is_named(self, label: int, subject: Subject) -> bool:
        names = [*self.thesaurus.all_names(label)]
        if is_class_number(subject.tag):
            names.append(self.thesaurus.notations[label])
        if label in self.fields:
            names.append(self.fields[label].name)
        spellings = set(map(fold_name, _spellings(subject)))
        return bool(subject.name) and not spellings.isdisjoint(map(fold_name, names))

    def _is_other(self, subject: Subject, label: int, is_vouched: bool) -> bool:
        """Whether a subject with a concept's name has another vocabulary or identifier."""
        concept, identifier = self._identifiers[label], subject.identifier
        is_in_vocabulary = is_vouched or "" != subject.vocabulary == concept.vocabulary
        if concept.vocabulary and subject.vocabulary and not is_in_vocabulary:
            return True
        if not (identifier and identifier.is_global and concept.is_global):
            return False
        # One vocabulary may have URIs from two publishers, but every library has its own `local`.
        is_republished = is_in_vocabulary and subject.vocabulary != LOCAL
        return identifier.source == concept.source or not is_republished

    @cached_property
    def _identifiers(self) -> list[Identifier]:
        return list(map(identifier_of, self.thesaurus.uris))

    @cached_property
    def _by_identifier(self) -> dict[Identifier, int]:
        return {identifier: label for label, identifier in enumerate(self._identifiers)}

    @cached_property
    def _numbered(self) -> dict[str, list[int]]:
        """The concepts by their numbers, and by the control numbers in their fields."""
        numbered = defaultdict(list)
        for label, identifier in enumerate(self._identifiers):
            numbered[identifier.number].append(label)
        for label, field in self.fields.items():
            for identifier in field.identifiers:
                numbered[identifier.number] += [] if identifier.is_global else [label]
        return numbered

    @cached_property
    def _by_field(self) -> dict[tuple[str, str], list[int]]:
        filed = defaultdict(list)
        for label, field in self.fields.items():
            filed[field.vocabulary, fold_name(field.name)].append(label)
        return filed


def _spellings(subject: Subject) -> Iterator[str]:
    """How thesauri write a heading's qualifiers, subdivisions and final stop."""
    name = subject.name
    yield from (name, f"{name}.", name.removesuffix("."))
    if "(" in name:
        yield name.replace("(", "<").replace(")", ">")
    if "--" in name:
        yield from (name.replace("--", joint) for joint in (" -- ", " / ", "/", " - "))

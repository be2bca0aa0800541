"""Makes the subject field of a concept, as the library's own records have it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from mltc_toolkit.core.thesaurus import Thesaurus, fold_name, last_segment
from mltc_toolkit.formats.marc.identifiers import VOCABULARIES, identifier_of
from mltc_toolkit.formats.marc.matching import matcher_for
from mltc_toolkit.formats.marc.options import MarcOptions
from mltc_toolkit.formats.marc.subjects import (
    CHAIN,
    CLASSIFICATION_BY_TAG,
    LOCAL,
    PLACE,
    TOPIC,
    UNCONTROLLED,
    VOCABULARY_BY_INDICATOR,
    Subfields,
    Subject,
    has_vocabulary_indicator,
    is_class_number,
    vocabulary_code,
)

#: The standard field of each kind of entity in a chain's `$D`.
TAG_BY_ENTITY = {"p": "600", "b": "610", "f": "611", "u": "630", "s": TOPIC, "g": PLACE}
_ENTITY_BY_TAG = {tag: entity for entity, tag in TAG_BY_ENTITY.items()}
#: The usual fields of vocabularies that are not for 650.
_TAG_BY_VOCABULARY = {"lcc": "050", "nlm": "060", "udc": "080", "ddc": "082", "lcgft": "655"}
_TAG_BY_VOCABULARY |= dict.fromkeys(["ykl", "rvk", "bkl", "sdnb", "kssb", "msc", "njb"], "084")
#: Indicators that are not blank: the full edition of Dewey, numbers not assigned by LC or NLM,
#: and for names a surname first, direct order, and no article to skip.
_INDICATORS = {"050": " 4", "060": " 4", "072": " 7", "082": "04", "083": "0 ", CHAIN: "00"}
_INDICATORS |= {"600": "1 ", "610": "2 ", "611": "2 ", "630": "0 "}
_INDICATOR_BY_VOCABULARY = {code: number for number, code in VOCABULARY_BY_INDICATOR.items()}
#: The RDF types of places in the GND, MADS and MeSH.
_PLACE_TYPE = re.compile("Geographic|Territorial|AdministrativeUnit|Country")
_PERIOD = re.compile(r"\b\d{3,4}\b|\bcentury\b")


class Practice:
    """Makes a concept's subject: as the records had it, or else as they had those like it."""

    def __init__(self, thesaurus: Thesaurus, options: MarcOptions, language: str | None) -> None:
        self._thesaurus, self._options, self._language = thesaurus, options, language
        matcher = matcher_for(thesaurus)
        self._fields = matcher.fields
        self._usual = _most_common(map(_pattern, self._fields.values()))
        stated = _most_common(_pattern(f) for f in self._fields.values() if f.vocabulary)
        stated_source = stated and (stated.source or stated.vocabulary)
        #: The `$2` of a concept whose own field says nothing of it.
        self.source = options.vocabulary or stated_source or matcher.named_vocabulary or LOCAL
        #: The tag of a concept of which nothing is known.
        self.tag = options.field or self._usual_tag()

    def subject(self, label: int) -> Subject | None:
        """None if the concept lacks the name or the class number that its field takes."""
        subject = self._fields.get(label) or self._like_others(label)
        if self._options.field:
            subject = moved(subject, self._options.field)
        heading = self._heading(label, subject)
        if not heading:
            return None
        if subject.heading and heading != subject.heading and self._language:
            subject = replace(subject, source=vocabulary_code(subject.source))  # not `yso/fin`
        subject = self._with_vocabulary(replace(subject, heading=heading))
        return replace(subject, control_numbers=self._control_numbers(label, subject))

    def _usual_tag(self) -> str:
        if self._usual:
            is_name = self._usual.tag in ("600", "610", "611", "630")
            return TOPIC if is_name else self._usual.tag
        if self._options.subject_tags:
            return self._options.subject_tags[0]
        return _TAG_BY_VOCABULARY.get(vocabulary_code(self.source), TOPIC)

    def _like_others(self, label: int) -> Subject:
        """A concept that no record had goes where its parents and siblings went."""
        thesaurus = self._thesaurus
        if self._fields and thesaurus.parents.nnz:
            parents = thesaurus.parents[[label]].indices
            relatives = [*parents.tolist(), *thesaurus.children[parents].indices.tolist()]
            patterns = (_pattern(self._fields[at]) for at in relatives if at in self._fields)
            if like := _most_common(patterns):
                return like
        subject = moved(self._usual, self.tag) if self._usual else _empty(self.tag)
        is_place = any(_PLACE_TYPE.search(last_segment(t)) for t in thesaurus.types.of(label))
        if subject.tag == CHAIN:
            return replace(subject, entity="g" if is_place else "s")
        return moved(subject, PLACE) if is_place and subject.tag == TOPIC else subject

    def _heading(self, label: int, subject: Subject) -> Subfields:
        thesaurus = self._thesaurus
        uri, name = thesaurus.uris[label], thesaurus.names[label]
        if is_class_number(subject.tag):
            number = thesaurus.notations[label] or subject.name or uri
            if number == subject.name:
                return subject.heading
            return () if _is_uri(number) else (("a", number),)
        if self._language:
            name = thesaurus.name_in(label, self._language)
        if subject.heading and not self._is_outdated(label, subject, name):
            return subject.heading
        if name == uri and _is_uri(uri):
            return ()
        name = " ".join(name.split())
        if subject.tag == UNCONTROLLED:
            return (("a", name),)
        return tuple(self._split(name, subject.vocabulary or vocabulary_code(self.source)))

    def _is_outdated(self, label: int, subject: Subject, name: str) -> bool:
        """Whether the records' heading is another language's name, or no longer the preferred."""
        heading = fold_name(subject.name)
        if heading == fold_name(name).removesuffix("."):
            return False
        if self._language and name != self._thesaurus.names[label]:
            return True
        names = self._thesaurus.all_names(label) if self._language else ()
        return heading in map(fold_name, (*names, *self._thesaurus.synonyms(label)))

    def _split(self, name: str, vocabulary: str) -> Iterator[tuple[str, str]]:
        """A name as subfields. Each subdivision gets the code that it has in other headings."""
        main, *subdivisions = (part.strip() for part in re.split(r"(?<=.)--(?=.)", name))
        qualified = re.fullmatch(r"(.+) [(<]([^()<>]+)[)>]", main) if vocabulary == "gnd" else None
        yield from [("a", qualified[1]), ("g", qualified[2])] if qualified else [("a", main)]
        for term in subdivisions:
            guess = "y" if _PERIOD.search(term) else "x"
            yield self._subdivision_codes.get(fold_name(term), guess), term

    @cached_property
    def _subdivision_codes(self) -> dict[str, str]:
        uses: dict[str, Counter[str]] = defaultdict(Counter)
        for field in self._fields.values():
            for depth, ((code, term), *_) in enumerate(field.levels):
                if depth or field.tag == PLACE:
                    uses[fold_name(term).removesuffix(".")][code if depth else "z"] += 1
        return {term: codes.most_common(1)[0][0] for term, codes in uses.items()}

    def _with_vocabulary(self, subject: Subject) -> Subject:
        """With the indicator and `$2` of the option, or the usual ones if the field has none."""
        option, tag = self._options.vocabulary or "", subject.tag
        if tag == UNCONTROLLED:
            return subject
        if tag in CLASSIFICATION_BY_TAG:
            edition = "" if option == CLASSIFICATION_BY_TAG[tag] else option
            return replace(subject, source=edition or subject.source)
        is_unspecified = has_vocabulary_indicator(tag) and subject.indicators[1] == "4"
        is_marked = subject.vocabulary or is_unspecified
        if is_marked and (not option or option in (subject.vocabulary, subject.source)):
            return subject
        return marked(subject, self.source)

    def _control_numbers(self, label: int, subject: Subject) -> tuple[str, ...]:
        if subject.tag in (*CLASSIFICATION_BY_TAG, UNCONTROLLED):
            return ()  # these had no `$0` for long, and their term identifies the concept
        uri = self._thesaurus.uris[label]
        identifier = identifier_of(uri)
        # Systems add links of their own on export, such as to a search. Those are not repeated.
        for wanted in (identifier if identifier.is_global else None, subject.identifier):
            if kept := [n for n in subject.control_numbers if identifier_of(n) == wanted]:
                return tuple(kept)
        if identifier.vocabulary:
            spelling = VOCABULARIES[identifier.vocabulary].control_number
            if spelling and self._prefers_control_numbers:
                return (spelling.format(identifier.number),)
        if identifier.source:
            return (uri,)
        is_term = fold_name(uri).removesuffix(".") == fold_name(subject.name)
        is_term = is_term or uri == self._thesaurus.names[label]
        return () if is_term else (f"({subject.vocabulary or LOCAL}){uri}",)

    @cached_property
    def _prefers_control_numbers(self) -> bool:
        """Whether most records write `(DE-588)4016212-6`, and not the URI."""
        firsts = [f.control_numbers[0] for f in self._fields.values() if f.control_numbers]
        return 2 * sum("://" not in first for first in firsts) > len(firsts)


def moved(subject: Subject, tag: str) -> Subject:
    """The subject in another field. A heading stays only where it fits."""
    if tag == subject.tag:
        return subject
    is_alike = kind_of(tag) == kind_of(subject.tag)
    new = replace(
        _empty(tag),
        heading=subject.heading if is_alike else (),
        control_numbers=subject.control_numbers,
    )
    if tag == CHAIN:
        new = replace(new, entity=_ENTITY_BY_TAG.get(subject.tag, "s"))
    if tag in (*CLASSIFICATION_BY_TAG, UNCONTROLLED) or not subject.vocabulary:
        return new
    is_edition = subject.tag in CLASSIFICATION_BY_TAG
    return marked(new, subject.vocabulary if is_edition else subject.source or subject.vocabulary)


def kind_of(tag: str) -> str:
    """A record may have a concept once as a heading, once as a keyword and once as a number."""
    if is_class_number(tag):
        return "number"
    return "keyword" if tag == UNCONTROLLED else "heading"


def marked(subject: Subject, source: str) -> Subject:
    """With the indicator or the `$2` that names a vocabulary."""
    if subject.tag == CHAIN:
        is_gnd = vocabulary_code(source) == "gnd"
        return replace(subject, source="" if is_gnd else source, entity=subject.entity or "s")
    if is_class_number(subject.tag) or subject.tag == "662":
        return replace(subject, source=source)
    indicator = _INDICATOR_BY_VOCABULARY.get(source) if subject.tag.startswith("6") else None
    indicators = subject.indicators[0] + (indicator or "7")
    return replace(subject, indicators=indicators, source="" if indicator else source)


def _empty(tag: str) -> Subject:
    return Subject(tag, _INDICATORS.get(tag, "  "))


def _pattern(subject: Subject) -> Subject:
    """A field without what is particular to its concept."""
    return replace(subject, heading=(), control_numbers=())


def _most_common(subjects: Iterable[Subject]) -> Subject | None:
    return next((subject for subject, _ in Counter(subjects).most_common(1)), None)


def _is_uri(text: str) -> bool:
    return last_segment(text) != text

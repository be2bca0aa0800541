"""A subject as a record has it: its field, its heading, its vocabulary and its identifier."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

from mltc_toolkit.formats.files.unicode import clean_name
from mltc_toolkit.formats.marc.identifiers import Identifier, identifier_of, without_uri_mark

#: Subfields as pairs of a code and a text.
Subfields = tuple[tuple[str, str], ...]

TOPIC, PLACE, UNCONTROLLED, GENRE = "650", "651", "653", "655"
#: The subject chains of libraries in Germany, Austria and Switzerland. The indicators number the
#: chain and the place in it, and `$D` gives the kind of entity.
CHAIN = "689"
#: The fields that say what a work is about.
HEADING_TAGS = ("600", "610", "611", "630", "647", "648", TOPIC, PLACE, "662", CHAIN)
CLASS_TAGS = ("050", "060", "072", "080", "082", "083", "084")

#: The vocabularies that a subject's second indicator names. With 7, `$2` names one.
VOCABULARY_BY_INDICATOR = {
    "0": "lcsh",
    "1": "cyac",
    "2": "mesh",
    "3": "nal",
    "5": "cash",
    "6": "rvm",
}
#: Fields that belong to one classification. Their `$2` is its edition.
CLASSIFICATION_BY_TAG = {"050": "lcc", "060": "nlm", "080": "udc", "082": "ddc", "083": "ddc"}
LOCAL = "local"

_SUBDIVISION_CODES = "vxyz"
#: Relators, affiliations and the control subfields of authority records are no part of a heading.
_HEADING_CODES = "abcdfgklmnopqrst" + _SUBDIVISION_CODES
#: The marks around an article that is skipped in sorting, in MARC 21 and in Alma.
_NON_SORTING = re.compile("[\x98\x9c]|<<([^<>]{1,8})>>")
_ABBREVIATION = re.compile(r"(\.\w{0,2}|\b(etc|Inc|Ltd|Co|Jr|Sr))\.$")
_INITIAL = re.compile(r"\b\w\.$")
#: Stands for `$` in a subject's line, as in MarcEdit.
_DOLLAR = "{dollar}"


@dataclass(frozen=True)
class Subject:
    tag: str
    indicators: str = "  "
    #: The heading with its subdivisions, or the class number.
    heading: Subfields = ()
    #: `$0`, `$2` and a chain's `$D`, as the record spells them.
    control_numbers: tuple[str, ...] = ()
    source: str = ""
    entity: str = ""

    @cached_property
    def vocabulary(self) -> str:
        """Its vocabulary's code, without the language of `yso/fin`. Empty if nothing states it."""
        if self.tag in CLASSIFICATION_BY_TAG:
            return CLASSIFICATION_BY_TAG[self.tag]
        if self.source:
            return vocabulary_code(self.source)
        if self.tag == CHAIN and self.entity:
            return "gnd"
        if has_vocabulary_indicator(self.tag) and self.indicators[1] in VOCABULARY_BY_INDICATOR:
            return VOCABULARY_BY_INDICATOR[self.indicators[1]]
        return self.identifier.vocabulary if self.identifier else ""

    @cached_property
    def identifiers(self) -> dict[Identifier, str]:
        """What its `$0` say, each with its spelling, the most lasting first."""
        found = {identifier_of(spelling): spelling for spelling in self.control_numbers}
        return {identifier: found[identifier] for identifier in sorted(found, key=_rank)}

    @property
    def identifier(self) -> Identifier | None:
        return next(iter(self.identifiers), None)

    @cached_property
    def levels(self) -> tuple[Subfields, ...]:
        """The main heading, and then each subdivision."""
        levels: list[Subfields] = []
        for code, value in self.heading:
            if not levels or code in _SUBDIVISION_CODES or self.tag == "662":
                levels.append(())
            levels[-1] += ((code, value),)
        return tuple(levels)

    @cached_property
    def name(self) -> str:
        """Its heading as one text, such as `Merkur (Planet)--History`, without the final stop."""
        is_person = self.tag.endswith("00") or self.entity == "p"
        text = "--".join(_level_name(level, is_person) for level in self.levels).rstrip(",")
        if self.vocabulary == "ddc":
            return re.sub("[/']", "", text)  # these marks show where the number may be cut
        if _ABBREVIATION.search(text) or (is_person and _INITIAL.search(text)):
            return text
        return text.removesuffix(".")

    @cached_property
    def label(self) -> str:
        """What stands for it where no thesaurus has it: its identifier, or else its name."""
        identifier = self.identifier
        if identifier is None:
            return self.name
        if identifier.vocabulary:
            return identifier.uri
        if identifier.is_global:
            return without_uri_mark(self.identifiers[identifier])
        if identifier.source == f"({self.vocabulary})":
            return identifier.number
        return identifier.source + identifier.number

    def shortened(self, depth: int) -> Self:
        """With only the first levels of its heading. The identifier was the whole heading's."""
        if depth >= len(self.levels):
            return self
        return replace(self, heading=sum(self.levels[:depth], ()), control_numbers=())

    def subfields(self) -> Subfields:
        numbers = [("0", number) for number in self.control_numbers]
        subfields = (*self.heading, ("D", self.entity), *numbers, ("2", self.source))
        return tuple((code, value) for code, value in subfields if value)

    @cached_property
    def line(self) -> str:
        """As cataloguers write a field: `650 #7 $aFerries$zNorway$2sea`."""
        subfields = (f"${code}{value.replace('$', _DOLLAR)}" for code, value in self.subfields())
        return f"{self.tag} {self.indicators.replace(' ', '#')} {''.join(subfields)}"


@lru_cache(maxsize=1 << 15)
def read_subjects(tag: str, indicators: str, subfields: Subfields) -> tuple[Subject, ...]:
    """The subjects of any subject field. One of class numbers or keywords may have several."""
    values: dict[str, list[str]] = defaultdict(list)
    heading = []
    codes = _heading_codes(tag)
    for code, given in subfields:
        value = clean_name(without_sorting_marks(given))
        if code == "9" and value.startswith("g:"):  # the GND's qualifier, before 650 had a `$g`
            code, value = "g", value[2:]
        if value:
            values[code].append(value)
            heading += [(code, value)] if code in codes else []
    subject = Subject(
        tag=tag,
        indicators="00" if tag == CHAIN else indicators,
        heading=tuple(heading),
        control_numbers=tuple(values["0"]),
        source="".join(values["2"][:1]),
        entity="".join(values["D"][:1]) if tag == CHAIN else "",
    )
    if codes == "a" and len(heading) > 1:
        return tuple(replace(subject, heading=(term,), control_numbers=()) for term in heading)
    return (subject,) if heading or subject.control_numbers else ()


def from_line(line: str) -> Subject | None:
    """The reverse of `Subject.line`. None for any other text."""
    found = re.fullmatch(r"(\d{3}) (..) ?(.*)", line, re.ASCII)
    if found is None:
        return None
    tag, indicators = found[1], found[2].replace("#", " ")
    parts = filter(None, found[3].split("$")[1:])
    subfields = tuple((part[0], part[1:].replace(_DOLLAR, "$")) for part in parts)
    return next(iter(read_subjects(tag, indicators, subfields)), Subject(tag, indicators))


def common_labels(subjects: Iterable[Subject]) -> dict[Subject, str]:
    """A label for each subject, which those that are the same share.

    Subjects with identifiers are the same if they share one. A subject without any is the same as
    the one identified subject of its vocabulary that has its heading.
    """
    labels: dict[Subject, str] = {}
    by_identifier: dict[object, str] = {}
    by_heading: dict[tuple[str, str], set[str]] = defaultdict(set)
    for subject in sorted(dict.fromkeys(subjects), key=lambda one: _rank(one.identifier)):
        heading = subject.vocabulary, subject.name.casefold()
        if identifier := subject.identifier:
            label = by_identifier.get(_key(identifier, subject), subject.label)
            for other in subject.identifiers:
                if other == identifier or other.source != identifier.source:
                    by_identifier.setdefault(_key(other, subject), label)
            by_heading[heading].add(label)
        else:
            label = min(by_heading[heading]) if len(by_heading[heading]) == 1 else subject.label
        labels[subject] = label
    return labels


def without_sorting_marks(text: str) -> str:
    return _NON_SORTING.sub(r"\1", text)


def is_class_number(tag: str) -> bool:
    return tag < "100"


def has_vocabulary_indicator(tag: str) -> bool:
    return tag.startswith("6") and tag not in (UNCONTROLLED, "662", CHAIN)


def vocabulary_code(source: str) -> str:
    return source.partition("/")[0].strip(" .").lower()


def _key(identifier: Identifier, subject: Subject) -> object:
    return identifier if identifier.is_global else (subject.vocabulary, identifier)


def _rank(identifier: Identifier | None) -> int:
    """A known vocabulary's identifier, any other URI, a number, a search's address, and none."""
    if identifier is None:
        return 4
    if "?" in identifier.source:
        return 3
    if identifier.is_global:
        return 0 if identifier.vocabulary else 1
    return 2


def _heading_codes(tag: str) -> str:
    if is_class_number(tag) or tag == UNCONTROLLED:
        return "a"
    if tag.endswith("11"):
        return _HEADING_CODES + "e"  # a meeting's subordinate unit
    return _HEADING_CODES + "h" if tag == "662" else _HEADING_CODES


def _level_name(level: Subfields, is_person: bool) -> str:
    (previous, name), *additions = level
    for code, value in additions:
        if code == "g" and previous == "g":
            name = f"{name.removesuffix(')')}, {value})"
        elif code == "g" and not value.startswith("("):
            name += f" ({value})"
        elif code in "cd" and is_person and not value.startswith("("):
            name = f"{name.rstrip(',')}, {value}"  # records without punctuation lack the comma
        else:
            name += f" {value}"
        previous = code
    return name

"""Authority records as concepts: the heading in 1XX, its synonyms in 4XX and its links in 5XX."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from mltc_toolkit.core.thesaurus import Concept, fold_name
from mltc_toolkit.formats.marc.identifiers import identifier_of
from mltc_toolkit.formats.marc.practice import marked
from mltc_toolkit.formats.marc.selecting import subjects_in
from mltc_toolkit.formats.marc.subjects import Subject

if TYPE_CHECKING:
    from mltc_toolkit.formats.marc.entry import Entry

#: Leader/06.
AUTHORITY = "z"
#: The headings that can be subjects, and their fields in a bibliographic record. 18X are only
#: subdivisions.
_TAGS = {f"1{end}": f"6{end}" for end in ("00", "10", "11", "30", "47", "48", "50", "51", "55")}
#: Leader/05: deleted, obsolete, split, and replaced.
_RETIRED = ("d", "o", "s", "x")
#: 008/09: records that only refer to other headings, or label a node.
_NOT_ESTABLISHED = ("b", "c", "e", "g")
#: 008/11. For other vocabularies, 040 `$f` has the code.
_VOCABULARIES = {"a": "lcsh", "b": "cyac", "c": "mesh", "d": "nal", "k": "cash", "v": "rvm"}
_VOCABULARIES |= {"r": "aat", "s": "sears"}
#: The GND's codes in `$4` for a broader term: general, generic, of an instance, and of a part.
_BROADER = {"obal", "obge", "obin", "obpa"}
_NOTES = {"677": "a", "679": "a", "680": "ai"}


class _Authority(NamedTuple):
    concept: Concept
    #: Its heading as a subject, with all its numbers.
    subject: Subject
    broader: list[Subject]
    narrower: list[Subject]
    successors: list[Subject]


def authority_concepts(entries: Iterable["Entry"]) -> Iterator[Concept]:
    """Of several records with one identifier, the last counts."""
    found = {one.concept.id: one for one in map(_authority, entries) if one}
    ids: dict[object, str] = {}
    # A current concept may have taken over the heading of a retired one.
    for authority in sorted(found.values(), key=lambda one: not one.concept.deprecated):
        keys = (*authority.subject.identifiers, fold_name(authority.subject.name))
        ids |= dict.fromkeys(keys, authority.concept.id)

    def target(link: Subject) -> str:
        for key in (*link.identifiers, fold_name(link.name)):
            if key in ids:
                return ids[key]
        # It may be in another file. Quoted, a heading is not taken for a list of several.
        is_identified = link.identifier and link.identifier.is_global
        return link.label if is_identified or not link.name else quote(link.name, safe="()'")

    parents = {identifier: list(map(target, one.broader)) for identifier, one in found.items()}
    for identifier, authority in found.items():
        for child in map(target, authority.narrower):
            parents.get(child, []).append(identifier)
    for identifier, authority in found.items():
        successors = map(target, authority.successors) if authority.concept.deprecated else ()
        yield replace(
            authority.concept,
            parents=tuple(dict.fromkeys(parents[identifier])),
            successors=tuple(successors),
        )


def _authority(entry: "Entry") -> _Authority | None:
    assert entry.record is not None
    headings = [field for field in entry.fields if field.tag in _TAGS]
    fixed = "".join(entry.texts("008"))
    if not headings or fixed[9:10] in _NOT_ESTABLISHED:
        return None
    # A title has its count of non-sorting characters in the other indicator.
    indicator = headings[0].indicator2 if headings[0].tag == "130" else headings[0].indicator1
    subject = Subject(
        tag=_TAGS[headings[0].tag],
        indicators=f"{indicator:1.1} ",
        heading=next((one.heading for one in subjects_in(entry, headings[0])), ()),
        control_numbers=tuple(_control_numbers(entry)),
    )
    if not subject.label:
        return None
    vocabulary = next(iter(entry.texts("040f")), _VOCABULARIES.get(fixed[11:12]))
    if vocabulary := subject.vocabulary or vocabulary:
        subject = marked(subject, vocabulary)

    synonyms: list[str] = []
    broader: list[Subject] = []
    narrower: list[Subject] = []
    successors: list[Subject] = []
    for field in entry.fields:
        if field.tag[0] == "4" and field.tag.isdigit():
            synonyms += [variant.name for variant in subjects_in(entry, field)]
        elif field.tag[0] == "5" and field.tag.isdigit():
            relation = "".join(entry.values(field, "w"))[:1]
            if relation == "g" or _BROADER.intersection(entry.values(field, "4")):
                broader += subjects_in(entry, field)
            elif relation == "h":
                narrower += subjects_in(entry, field)
        elif field.tag == "682":
            numbers, names = entry.values(field, "0"), entry.values(field, "a")
            successors += _replacements(numbers, names)

    is_identified = subject.identifier and subject.identifier.is_global
    notes = (text for tag, codes in _NOTES.items() for text in entry.texts(tag + codes))
    concept = Concept(
        id=subject.label if is_identified else next(iter(entry.texts("001")), subject.label),
        label=subject.name,
        synonyms=tuple(synonyms),
        definition=" ".join(notes),
        deprecated=entry.record.leader[5] in _RETIRED,
        marc_field=subject.line,
    )
    return _Authority(concept, subject, broader, narrower, successors)


def _control_numbers(entry: "Entry") -> Iterator[str]:
    """What a `$0` may call the record. Its other numbers, such as a person's ORCID, are not."""
    for field in entry.fields:
        if field.tag == "024" and entry.values(field, "2") in (["uri"], ["gnd"]):
            yield from (value for value in entry.values(field, "a0") if "://" in value)
    yield from (f"(DLC){number}" for number in entry.texts("010a") if _is_known(f"(DLC){number}"))
    yield from entry.texts("035a")
    for number in entry.texts("001"):
        yield from (f"({agency}){number}" for agency in entry.texts("003"))
        yield number


def _is_known(spelling: str) -> bool:
    return bool(identifier_of(spelling).vocabulary)


def _replacements(numbers: list[str], names: list[str]) -> list[Subject]:
    """682 names each replacement in a `$a`, a `$0` or both."""
    if numbers and len(numbers) == len(names):
        pairs = zip(numbers, names, strict=True)
        return [Subject("650", "  ", (("a", name),), (number,)) for number, name in pairs]
    if names:
        return [Subject("650", "  ", (("a", name),)) for name in names]
    return [Subject("650", control_numbers=tuple(numbers))] if numbers else []

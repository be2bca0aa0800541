"""What a record's subject fields say: which concept, of which vocabulary, and on whose word."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from mltc_toolkit.core.thesaurus import Concept, Thesaurus

if TYPE_CHECKING:
    from pymarc import Field

    from mltc_toolkit.formats.marc.entry import Entry

PROVENANCE, UNCONTROLLED = "883", "653"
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

_SOURCE_PREFIX = re.compile(r"^\([^)]*\)\s*")
_LINK = re.compile(r"\s*(\d+)(?:\.\d+)?(?:\\(\w))?")


def is_class_number(tag: str) -> bool:
    return tag < "100"


def vocabulary_of(field: "Field") -> str:
    """The code of a subject's vocabulary, without the language of `yso/fin`. Empty if unstated."""
    if field.tag in CLASSIFICATION_BY_TAG:
        return CLASSIFICATION_BY_TAG[field.tag]
    by_indicator = VOCABULARY_BY_INDICATOR.get(field.indicator2, "") if field.tag[0] == "6" else ""
    return vocabulary_code(field.get("2") or by_indicator)


def vocabulary_code(source: str) -> str:
    return source.partition("/")[0].strip(" .").lower()


def is_in_vocabulary(field: "Field", vocabulary: str | None) -> bool:
    if not vocabulary or field.tag in CLASSIFICATION_BY_TAG:
        return True
    return vocabulary_of(field) == vocabulary_code(vocabulary)


def labels_of(entry: "Entry", field: "Field", thesaurus: Thesaurus | None) -> list[str]:
    """A subject's id, or else its heading. A field of class numbers may give several labels."""
    labels = []
    for spellings in filter(None, _spellings(entry, field)):
        known = (own for own in spellings if thesaurus and thesaurus.find(own) is not None)
        labels.append(next(known, spellings[0]))
    return labels


def concepts_of(entry: "Entry", field: "Field") -> Iterator[Concept]:
    for spellings in filter(None, _spellings(entry, field)):
        if is_class_number(field.tag):
            yield Concept(id=spellings[0], label=spellings[-1], notation=spellings[-1])
        else:
            yield Concept(id=spellings[0], label=next(_headings(entry, field), ""))


def _spellings(entry: "Entry", field: "Field") -> list[list[str]]:
    """For each concept of a field, the ways to find it, with the surest first."""
    ids = [_SOURCE_PREFIX.sub("", value) for value in entry.values(field, "0")]
    ids = sorted(filter(None, ids), key=lambda identifier: "://" not in identifier)
    if not (is_class_number(field.tag) or field.tag == UNCONTROLLED):
        return [[*ids, *_headings(entry, field)]]
    terms = entry.values(field, "a")
    if vocabulary_of(field) == "ddc":  # without the marks that show where it may be cut
        terms = [re.sub("[/']", "", term) for term in terms]
    return [[*ids, *terms]] if len(terms) == 1 else [[term] for term in terms]


def _headings(entry: "Entry", field: "Field") -> Iterator[str]:
    """The heading with its subdivisions, and then without them."""
    main = " ".join(entry.values(field, "abcdqt"))
    qualified = [f"{main} ({addition})" for addition in entry.values(field, "g")]
    for heading in filter(
        None, ["--".join([main, *entry.values(field, "vxyz")]), *qualified, main]
    ):
        # A heading ends with a full stop, which is its own only after an abbreviation.
        yield heading if re.search(r"\b\w\.$", heading) else heading.removesuffix(".")
        yield heading


def link_numbers(field: "Field", kind: str | None = None) -> set[int]:
    """The numbers in `$8` that tie a field to others: all, or those of one kind of link."""
    found = filter(None, (_LINK.match(value) for code, value in field.subfields if code == "8"))
    return {int(link[1]) for link in found if kind in (None, link[2])}


def machine_links(fields: list["Field"], process: str = "") -> set[int]:
    """The link numbers of the fields that were fully machine-generated, by a process or by any."""
    return {
        number
        for field in fields
        if field.tag == PROVENANCE
        and field.indicator1 == "0"
        and (field.get("a") or "").startswith(process)
        for number in link_numbers(field, "p")
    }

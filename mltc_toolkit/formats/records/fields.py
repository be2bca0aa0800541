"""Finds the columns or JSON keys that hold each part of a document or a concept."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from mltc_toolkit.core.component import Component
from mltc_toolkit.formats.files.unicode import clean
from mltc_toolkit.formats.languages import definition_column, name_column

#: The usual names of each field, best first, spelled as `fold` spells them.
DOCUMENT_FIELDS = {
    "id": "id documentid docid celexid celex recordid identifier docno pmid uid doi uri url "
    "identifieruri",
    "title": "title documenttitle headline heading",
    "text": "text fulltext documenttext content contents body abstract descriptionabstract "
    "description summary descriptiontableofcontents",
    "labels": "subjecturis labels label subjects subject concepts eurovocconcepts eurovoc "
    "descriptors topics topic tags tag categories category classes class keywords keyword",
    "date": "date publicationdate datepublished published dateissued issued documentdate "
    "created datecreated year publicationyear",
    "features": "features",
    "language": "language lang languageiso languagecode",
    "rejected": "rejected rejectedlabels",
    "none_applies": "noneapplies",
    "unfinished": "unfinished",
}
CONCEPT_FIELDS = {
    "concept_id": "id uri conceptid concepturi labelid identifier concept code",
    "concept_name": "label preflabel preferredlabel name preferredname preferredterm term "
    "descriptor title",
    "names": "names",
    "synonyms": "synonyms synonym altlabels altlabel altnames alternativelabels aliases usedfor uf",
    "parents": "parents parent parentids parentid parenturi broader broaderterm broaderid bt",
    "children": "narrower narrowerterms narrowerterm nt",
    "notation": "notation",
    "definition": "definition definitions description scopenote scopenotes sn",
    "deprecated": "deprecated isdeprecated obsolete isobsolete retired",
    "status": "status termstatus conceptstatus",
    "active": "active isactive",
    "successors": "successors successor replacedby isreplacedby supersededby useinstead",
    "schemes": "schemes scheme inscheme",
    "collections": "collections collection",
    "types": "types type",
}
_ANNIF = {"id": f"documentid {DOCUMENT_FIELDS['id']}", "labels": "subjecturis subjects"}
#: In front of the keys of a record's `metadata` object.
NESTED = "metadata."
#: These may be spread over numbered columns, such as `label 1` and `label 2`.
_LISTS = ("labels", "synonyms", "parents")
#: DSpace puts a language after a column's name, and a vocabulary after `dc.subject`.
_LANGUAGE = re.compile(r"\[([a-zA-Z]{2,3}([-_]\w+)?|\*)?\]\s*$")
_QUALIFIED_SUBJECT = re.compile(r"\s*(dc|dcterms)\.subject\b", re.I)

#: The positions in a header of each field that it has.
Layout = dict[str, list[int]]


@dataclass
class Columns(Component):
    """The columns or JSON keys to read, where they have unusual names. `A+B` joins two."""

    name = "columns"
    #: A document's id.
    id: str | None = None
    #: Its title.
    title: str | None = None
    #: Its text.
    text: str | None = None
    #: Its labels, or several columns of 0 and 1 that are named after the labels.
    labels: str | None = None
    #: Its date.
    date: str | None = None
    #: A concept's id.
    concept_id: str | None = None
    #: Its preferred name.
    concept_name: str | None = None
    #: Its other names.
    synonyms: str | None = None
    #: Its broader concepts.
    parents: str | None = None
    #: Whether a file that lacks a named column is read by the usual names.
    optional: bool = False
    #: Its definition or scope note.
    definition: str | None = None

    def locate(self, fields: Mapping[str, str], header: Sequence[str]) -> Layout:
        """A field that the record itself lacks is looked for in its `metadata`."""
        own = ["" if name.startswith(NESTED) else name for name in header]
        nested = [name.removeprefix(NESTED) if name.startswith(NESTED) else "" for name in header]
        found = {
            field: _named(given, header) or _named(given, nested)
            for field in fields
            if (given := getattr(self, field, None)) is not None
        }
        if self.optional:
            found = {field: positions for field, positions in found.items() if positions}
        taken = {position for positions in found.values() for position in positions}
        own, nested = (
            ["" if at in taken else _usual_name(name) for at, name in enumerate(names)]
            for names in (own, nested)
        )
        if is_annif(header):
            fields = {**fields, **{field: _ANNIF[field] for field in _ANNIF.keys() & fields}}
        for field in fields.keys() - found.keys():
            names = fields[field].split()
            found[field] = _usual(field, names, own) or _usual(field, names, nested)
        if "names" in fields and self.concept_name is None:
            found["names"] += [at for at, name in enumerate(header) if name_column(name)]
        if "definition" in fields and self.definition is None:
            found["definition"] += [at for at, name in enumerate(header) if definition_column(name)]
        return {field: found[field] for field in fields if found[field]}


def is_annif(header: Sequence[str]) -> bool:
    """Whether these are Annif's own fields, so that any others are metadata."""
    return "subject_uris" in header or {"document_id", "text", "subjects"}.issubset(header)


def is_dspace(name: str) -> bool:
    """Whether a column is named as in DSpace's CSV, which puts `||` between values."""
    return name.startswith(("dc.", "dcterms.")) or bool(_LANGUAGE.search(name))


def is_row_number(name: str) -> bool:
    """Whether a column is named as pandas names its index."""
    return name in ("", "index", "Unnamed: 0", "__index_level_0__")


def without_language(name: str) -> str:
    return _LANGUAGE.sub("", name)


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A column's name without case, spaces, punctuation, or a Dublin Core or SKOS prefix."""
    return re.sub(r"^(dc|dcterms|skos)[.:]|[\W_]", "", clean(name).strip().casefold())


def _usual_name(name: str) -> str:
    return "subject" if _QUALIFIED_SUBJECT.match(name) else fold(without_language(name))


def _named(given: str, header: Sequence[str]) -> list[int]:
    def positions(name: str) -> list[int]:
        for spell in (str, without_language):
            if found := [
                at for at, own in enumerate(header) if "" != fold(spell(own)) == fold(name)
            ]:
                return found
        return []

    parts = [positions(given)] if positions(given) else list(map(positions, given.split("+")))
    return [at for part in parts for at in part] if all(parts) else []


def _usual(field: str, names: list[str], header: list[str]) -> list[int]:
    if field in _LISTS:
        header = [name.rstrip("0123456789") for name in header]
    if field == "definition" or (field == "text" and "text" not in header):
        return [at for at, column in enumerate(header) if column in names]
    best = next((name for name in names if name in header), None)
    return [at for at, column in enumerate(header) if column == best]

"""Finds the columns or JSON keys that hold each part of a document or a concept."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from mltc_toolkit.core.component import Component
from mltc_toolkit.formats.files.unicode import clean
from mltc_toolkit.formats.languages import definition_column, name_column

#: The usual names of each field, best first, spelled as `fold` spells them. `a+b` joins columns.
DOCUMENT_FIELDS = {
    "id": "id documentid docid celexid celex recordid identifier docno pmid uid doi uri url "
    "identifieruri paperid eprintid",
    "title": "title titles documenttitle articletitle itemtitle headline heading",
    "text": "text subtitle+fulltext+documenttext+content+contents+body+abstract+abstractnote"
    "+abstracttext+descriptionabstract+description+descriptions+summary+descriptiontableofcontents",
    "labels": "subjecturis labels label subjects subject concepts eurovocconcepts eurovoc "
    "descriptors topics topic tags tag categories category classes class keywords keyword "
    "authorkeywords+indexkeywords manualtags+automatictags",
    "date": "date publicationdate datepublished published dateissued issued documentdate "
    "created datecreated year publicationyear pubyear",
    "features": "features",
    "language": "language lang languageiso languagecode languageoforiginaldocument",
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
    "definition": "definition+definitions+description+scopenote+scopenotes+sn",
    "deprecated": "deprecated isdeprecated obsolete isobsolete retired",
    "status": "status termstatus conceptstatus",
    "active": "active isactive",
    "successors": "successors successor replacedby isreplacedby supersededby useinstead",
    "schemes": "schemes scheme inscheme",
    "collections": "collections collection",
    "types": "types type",
    "marc_field": "marcfield",
}
WEB_OF_SCIENCE = {"id": "ut di", "title": "ti", "text": "ab", "labels": "de", "date": "py"}
WEB_OF_SCIENCE |= {"language": "la"}
_ANNIF = {"id": f"documentid {DOCUMENT_FIELDS['id']}", "labels": "subjecturis subjects"}
#: Exports that name fields in their own way, by the columns that give them away.
_EXPORTS = {
    "subjecturis": _ANNIF,
    "documentid text subjects": _ANNIF,
    "pt ti": WEB_OF_SCIENCE,
    # Web of Science's workbook has a "Publication Date" without a year.
    "keywordsplus": {"id": "utuniquewosid doi", "date": "publicationyear"},
    "key itemtype": {"id": "key"},  # Zotero
    "titles publicationyear": {"date": "publicationyear"},  # DataCite
    "abstractinvertedindex": {  # OpenAlex
        "title": "title displayname",
        "text": "abstractinvertedindex",
        "labels": "concepts topics keywords",
    },
}
#: A column with one of these names holds the labels, whatever other columns there are.
_PLAINLY_LABELS = ("subjecturis", "labels", "label")
#: In front of the keys of a record's `metadata` object.
NESTED = "metadata."
#: As an option's value, it says that no column holds the field.
NO_COLUMN = "none"
#: These may be spread over numbered columns, such as `label 1` and `label 2`.
_LISTS = ("labels", "synonyms", "parents")
#: DSpace puts a language after a column's name, and a vocabulary after `dc.subject`.
_LANGUAGE = re.compile(r"\[([a-zA-Z]{2,3}([-_]\w+)?|\*)?\]\s*$")
_QUALIFIED_SUBJECT = re.compile(r"\s*(dc|dcterms)\.subject\b", re.I)

Fields = Mapping[str, str]
#: The positions in a header of each field that it has.
Layout = dict[str, list[int]]


@dataclass
class Columns(Component):
    """The columns or JSON keys to read, if unusually named. `A+B` joins two; `none` reads none."""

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

    def locate(self, fields: Fields, header: Sequence[str]) -> Layout:
        """The columns that the options name, or else the best of the usual ones."""
        found = self._chosen(fields, header)
        levels = _usual_names(header, found)
        for field, names in _as_exported(fields, header).items():
            if field not in found:
                found[field] = next(_matches(field, names, levels), [])
        if "names" in fields and self.concept_name is None:
            found["names"] += [at for at, name in enumerate(header) if name_column(name)]
        if "definition" in fields and self.definition is None:
            found["definition"] += [at for at, name in enumerate(header) if definition_column(name)]
        return {field: found[field] for field in fields if found[field]}

    def label_candidates(self, fields: Fields, header: Sequence[str]) -> list[list[int]]:
        """The groups of columns, such as `tags` and `topic`, that could equally be the labels."""
        names = _as_exported(fields, header)["labels"]
        if self.labels is not None or names != DOCUMENT_FIELDS["labels"]:
            return []
        for level in _usual_names(header, self._chosen(fields, header)):
            if any(_matches("labels", " ".join(_PLAINLY_LABELS), [level])):
                break
            if candidates := list(_matches("labels", names, [level])):
                return candidates
        return []

    def _chosen(self, fields: Fields, header: Sequence[str]) -> Layout:
        _, nested = _levels(header)
        chosen = {
            field: _named(given, header) or _named(given, nested)
            for field in fields
            if (given := getattr(self, field, None)) is not None
        }
        if not self.optional:
            return chosen
        return {
            field: positions
            for field, positions in chosen.items()
            if positions or getattr(self, field) in ("", NO_COLUMN)
        }


def is_annif(header: Sequence[str]) -> bool:
    """Whether these are Annif's own fields, so that any others are metadata."""
    return _export(header) is _ANNIF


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


def _export(header: Sequence[str]) -> Fields:
    columns = set(map(fold, header))
    for marks, fields in _EXPORTS.items():
        if columns.issuperset(marks.split()):
            return fields
    return {}


def _as_exported(fields: Fields, header: Sequence[str]) -> Fields:
    return {**fields, **_export(header)} if fields is DOCUMENT_FIELDS else fields


def _levels(header: Sequence[str]) -> tuple[list[str], list[str]]:
    """The record's keys and its `metadata`'s keys, each with blanks in place of the others."""
    outer = ["" if name.startswith(NESTED) else name for name in header]
    nested = [name.removeprefix(NESTED) if name.startswith(NESTED) else "" for name in header]
    return outer, nested


def _usual_names(header: Sequence[str], chosen: Layout) -> list[list[str]]:
    """Both levels' names as the tables above spell them, but for columns that are taken."""
    taken = {at for positions in chosen.values() for at in positions}
    return [
        ["" if at in taken else _usual_name(name) for at, name in enumerate(level)]
        for level in _levels(header)
    ]


def _usual_name(name: str) -> str:
    return "subject" if _QUALIFIED_SUBJECT.match(name) else fold(without_language(name))


def _matches(field: str, names: str, levels: list[list[str]]) -> Iterator[list[int]]:
    """The positions that each of the names finds, best first. `metadata` comes last."""
    for columns in levels:
        if field in _LISTS:
            columns = [column.rstrip("0123456789") for column in columns]
        present = set(columns)
        for name in names.split():
            if parts := present.intersection(name.split("+")):
                yield [at for at, column in enumerate(columns) if column in parts]


def _named(given: str, header: Sequence[str]) -> list[int]:
    """The positions of `A`, or of `A+B`. None unless every part is there."""
    if whole := _positions(given, header):
        return whole
    parts = [_positions(part, header) for part in given.split("+")]
    return [at for part in parts for at in part] if all(parts) else []


def _positions(name: str, header: Sequence[str]) -> list[int]:
    if not (wanted := fold(name)):
        return []
    exact = [at for at, column in enumerate(header) if fold(column) == wanted]
    return exact or [
        at for at, column in enumerate(header) if fold(without_language(column)) == wanted
    ]

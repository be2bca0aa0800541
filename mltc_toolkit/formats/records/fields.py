"""Finds the columns or JSON keys that hold each part of a document or a concept."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mltc_toolkit.core.component import Component
from mltc_toolkit.files.unicode import clean
from mltc_toolkit.formats.languages import name_column

#: The usual names of each field, best first, spelled as `fold` spells them.
DOCUMENT_FIELDS = {
    "id": "id documentid docid celexid celex recordid identifier docno pmid uid doi uri url",
    "title": "title documenttitle headline heading",
    "text": "text fulltext documenttext content contents body abstract description summary",
    "labels": "labels label subjecturis subjects subject concepts eurovocconcepts eurovoc "
    "descriptors topics topic tags tag categories category classes class keywords keyword",
    "date": "date publicationdate datepublished published dateissued issued documentdate "
    "created year publicationyear",
    "features": "features",
    "language": "language lang languageiso languagecode",
    "rejected": "rejected rejectedlabels",
}
CONCEPT_FIELDS = {
    "concept_id": "id uri conceptid concepturi labelid identifier concept code",
    "concept_name": "label preflabel preferredlabel name preferredname preferredterm term "
    "descriptor title",
    "synonyms": "synonyms synonym altlabels altlabel alternativelabels aliases usedfor",
    "parents": "parents parent parentids parentid parenturi broader broaderterm broaderid",
    "notation": "notation",
    "deprecated": "deprecated",
    "successors": "successors successor replacedby isreplacedby supersededby useinstead",
    "status": "status termstatus conceptstatus",
    "active": "active isactive",
    "names": "names",
    "schemes": "schemes scheme inscheme",
    "collections": "collections collection",
    "types": "types type",
}
#: These may be spread over numbered columns, such as `label 1` and `label 2`.
_LISTS = ("labels", "synonyms", "parents")


@dataclass
class Columns(Component):
    """The columns or JSON keys to read, where they have unusual names. `A+B` joins two."""

    name = "columns"
    id: str | None = None
    title: str | None = None
    text: str | None = None
    labels: str | None = None
    date: str | None = None
    concept_id: str | None = None
    concept_name: str | None = None
    synonyms: str | None = None
    parents: str | None = None

    def locate(self, fields: Mapping[str, str], header: Sequence[str]) -> dict[str, list[int]]:
        """The positions in `header` of each field that it has."""
        folded = [fold(name) for name in header]
        found = {
            field: _named(given, folded)
            for field in fields
            if (given := getattr(self, field, None)) is not None
        }
        taken = {position for positions in found.values() for position in positions}
        free = ["" if position in taken else name for position, name in enumerate(folded)]
        for field in fields.keys() - found.keys():
            found[field] = _usual(field, fields[field].split(), free)
        if "names" in fields and self.concept_name is None:
            found["names"] += [at for at, name in enumerate(header) if name_column(name)]
        return {field: found[field] for field in fields if found[field]}


def fold(name: str) -> str:
    """A column's name without case, spaces, punctuation, or a Dublin Core or SKOS prefix."""
    return re.sub(r"^(dc|dcterms|skos)[.:]|[\W_]", "", clean(name).strip().casefold())


def _named(given: str, header: list[str]) -> list[int]:
    names = [fold(name) for name in ([given] if fold(given) in header else given.split("+"))]
    if not all(name and name in header for name in names):
        return []
    return [at for name in names for at, column in enumerate(header) if column == name]


def _usual(field: str, names: list[str], header: list[str]) -> list[int]:
    if field in _LISTS:
        header = [name.rstrip("0123456789") for name in header]
    if field == "text" and "text" not in header:
        return [at for at, column in enumerate(header) if column in names]
    best = next((name for name in names if name in header), None)
    return [at for at, column in enumerate(header) if column == best]

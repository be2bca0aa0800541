"""On whose word a subject stands in a record: a machine's in 883, and a review's in 583."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from mltc_toolkit import __version__
from mltc_toolkit.formats.marc.subjects import Subfields

if TYPE_CHECKING:
    from pymarc import Field

    from mltc_toolkit.formats.marc.entry import Entry

PROVENANCE, ACTION_NOTE = "883", "583"
TOOLKIT = "mltc-toolkit"

_LINK = re.compile(r"\s*(\d+)(?:\.\d+)?(?:\\(\w))?")
_FINISHED, _UNFINISHED = "subjects reviewed", "subjects partly reviewed"
_REJECTED = "rejected: "


class Signature(NamedTuple):
    """A model, as its 883s name it."""

    #: The name of its folder, for people to read.
    name: str
    identity: str

    @property
    def process(self) -> str:
        return " ".join(f"{TOOLKIT} {__version__} {self.name}".split())

    @property
    def uri(self) -> str:
        return f"{TOOLKIT}:model/{self.identity}"

    def is_on(self, entry: "Entry", provenance: "Field") -> bool:
        """An 883 without the identity, as earlier versions wrote it, is known by the name."""
        if uris := entry.values(provenance, "u"):
            return self.uri in uris
        process = " ".join(entry.values(provenance, "a")).split()
        return process[:1] == [TOOLKIT] and process[2:] == self.name.split()


class ReviewNote(NamedTuple):
    """What a review says beyond the subjects that it leaves in the record."""

    #: Tells the reviews of several thesauri apart.
    scheme: str
    is_finished: bool
    rejected: tuple[str, ...]

    def subfields(self) -> Subfields:
        action = _FINISHED if self.is_finished else _UNFINISHED
        notes = [("x", _REJECTED + label) for label in self.rejected]
        return ("a", action), ("b", self.scheme), ("i", TOOLKIT), *notes


def review_note(entry: "Entry", field: "Field") -> ReviewNote | None:
    if field.tag != ACTION_NOTE or entry.values(field, "i") != [TOOLKIT]:
        return None
    notes = entry.values(field, "x")
    return ReviewNote(
        scheme="".join(entry.values(field, "b")),
        is_finished=_FINISHED in entry.values(field, "a"),
        rejected=tuple(n.removeprefix(_REJECTED) for n in notes if n.startswith(_REJECTED)),
    )


def link_numbers(fields: Iterable["Field"], kind: str | None = None) -> set[int]:
    """The numbers in `$8` that tie fields to others: all, or those of one kind of link."""
    values = (value for field in fields for code, value in field.subfields if code == "8")
    links = filter(None, map(_LINK.match, values))
    return {int(link[1]) for link in links if kind in (None, link[2])}


def provenance_links(*fields: "Field") -> set[int]:
    return link_numbers(fields, "p")


def machine_provenance(entry: "Entry") -> list["Field"]:
    """The 883s that mark fields as fully machine-generated."""
    return [field for field in entry.fields if field.tag == PROVENANCE and field.indicator1 == "0"]

"""MARC records as documents."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.marc import subjects
from mltc_toolkit.formats.marc.forms import ISO_2709, marc_form
from mltc_toolkit.formats.marc.options import MarcOptions, subfield_codes

if TYPE_CHECKING:
    from pymarc import Field

    from mltc_toolkit.formats.marc.entry import Entry

#: Types of record (leader/06) that describe no work: classes, communities, holdings, authorities.
_NOT_BIBLIOGRAPHIC = "quvwxyz"
_NO_ONE_LANGUAGE = ("mul", "und", "zxx")
#: The marks around an article that is skipped in sorting.
_NON_SORTING = re.compile("[\x98\x9c]")


@dataclass
class MarcSource(MarcOptions, Source):
    """MARC 21 records as ISO 2709, MARCXML or MARC-in-JSON."""

    suffixes = (".mrc", ".marc")

    def recognises(self, file: InputFile) -> bool:
        return marc_form(file) is not None

    def documents(self, file: InputFile) -> Iterator[Document]:
        yield from (document for _, document in self.entries(file) if document is not None)
        if len(self._vocabularies) > 1:
            counts = (f"{code or 'none'} ({n:,})" for code, n in self._vocabularies.most_common(6))
            log.info(
                "%s has subjects of several vocabularies: %s. To read one of them, set "
                "--option marc.vocabulary=CODE.",
                file.name,
                ", ".join(counts),
            )

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        """The subjects that the records use, for a library that has no file of its thesaurus."""
        found: dict[str, Concept] = {}
        for entry, document in self.entries(file):
            for field in self._subjects(entry) if document else ():
                for concept in subjects.concepts_of(entry, field):
                    found.setdefault(concept.id, concept)
        return iter(found.values())

    def entries(self, file: InputFile) -> Iterator[tuple["Entry", Document | None]]:
        """Every record, with its document unless it is damaged, deleted or not bibliographic."""
        self._vocabularies: Counter[str] = Counter()
        for entry in (marc_form(file) or ISO_2709).codec.read(file):
            document = None
            if entry.record is None:
                self.problems.add("damaged records", f"{entry.place}: {entry.damage}")
            elif entry.record.leader[5] == "d" or entry.record.leader[6] in _NOT_BIBLIOGRAPHIC:
                self.problems.note("deleted, holdings or authority records", entry.place)
            else:
                document = self._document(entry, entry.record.fields)
            yield entry, document

    def _document(self, entry: "Entry", fields: list["Field"]) -> Document:
        by_tag: dict[str, list[Field]] = {}
        for field in fields:
            by_tag.setdefault(field.tag, []).append(field)

        def texts(wanted: str) -> list[str]:
            found = (
                " ".join(entry.values(field, codes))
                for tag, codes in subfield_codes(wanted).items()
                for field in by_tag.get(tag, ())
            )
            return [_NON_SORTING.sub("", text) for text in found if text]

        named = (part.strip().partition("=") for part in self.metadata.split(","))
        metadata = {name: [t.rstrip(" ,.") for t in texts(wanted)] for name, _, wanted in named}
        fixed = by_tag["008"][0].data or "" if "008" in by_tag else ""
        return Document(
            id=next(iter(texts(self.id)), entry.harvested_as),
            title=" ".join(texts(self.title)).rstrip(" /:;="),
            text="\n".join(texts(self.text)),
            labels=tuple(self._labels(entry)),
            date=_year(fixed[7:11]) or _year(" ".join(texts("264c,260c"))),
            language=_language(fixed[35:38]) or _language(" ".join(texts("041a"))[:3]),
            metadata={name: tuple(values) for name, values in metadata.items() if values},
        )

    def _labels(self, entry: "Entry") -> Iterator[str]:
        for field in self._subjects(entry):
            self._vocabularies[subjects.vocabulary_of(field)] += 1
            yield from subjects.labels_of(entry, field, self.thesaurus)

    def _subjects(self, entry: "Entry") -> Iterator["Field"]:
        assert entry.record is not None
        fields, tags = entry.record.fields, self.subject_tags
        # A model that learned from machines' subjects, or was scored on them, would fool itself.
        unchecked = set() if self.machine_subjects else subjects.machine_links(fields)
        for field in (field for field in fields if field.tag in tags):
            is_unchecked = unchecked and unchecked & subjects.link_numbers(field, "p")
            if not is_unchecked and subjects.is_in_vocabulary(field, self.vocabulary):
                yield field


def _year(text: str) -> str:
    found = re.search(r"(?<!\d)(1\d|20)\d\d(?!\d)", text)
    return found[0] if found else ""


def _language(code: str) -> str:
    code = code.strip().lower()
    return code if code.isalpha() and code not in _NO_ONE_LANGUAGE else ""

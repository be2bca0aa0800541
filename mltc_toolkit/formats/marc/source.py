"""MARC records as documents, and as a thesaurus."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.marc.authorities import AUTHORITY, authority_concepts
from mltc_toolkit.formats.marc.forms import ISO_2709, MARCXML, marc_form, record_types
from mltc_toolkit.formats.marc.options import MarcOptions
from mltc_toolkit.formats.marc.provenance import (
    ReviewNote,
    machine_provenance,
    provenance_links,
    review_note,
)
from mltc_toolkit.formats.marc.selecting import Selection
from mltc_toolkit.formats.marc.subjects import CHAIN, Subject, common_labels, is_class_number

if TYPE_CHECKING:
    from mltc_toolkit.formats.marc.entry import Entry

#: Types of record (leader/06) that describe no work: classes, communities, holdings, authorities.
_NOT_BIBLIOGRAPHIC = "quvwxyz"
_NO_ONE_LANGUAGE = ("mul", "und", "zxx")
_UNREAD_CLASSES = (
    "class numbers that are not read, though the thesaurus has them (if they are its classes, set "
    "--option marc.vocabulary=CODE or marc.field=TAG)"
)
_UNSTATED = "none stated"


@dataclass
class MarcSource(MarcOptions, Source):
    """MARC 21 records as ISO 2709, MARCXML or MARC-in-JSON."""

    suffixes = (".mrc", ".marc")

    def recognises(self, file: InputFile) -> bool:
        return marc_form(file) is not None

    def documents(self, file: InputFile) -> Iterator[Document]:
        self._read.clear()
        self._passed.clear()
        for entry in self.entries(file):
            for subject in self._selection.unread_classes(entry):
                self.problems.note(_UNREAD_CLASSES, subject.line)
            if document := self.document(entry):
                yield document
        self._note_vocabularies(file)

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        """Those of the authority records. Without any, the subjects that the records use."""
        uses: Counter[Subject] = Counter()

        def authorities() -> Iterator["Entry"]:
            for entry in self.entries(file):
                if entry.record is not None and entry.record.leader[6] == AUTHORITY:
                    yield entry
                elif _describes_a_work(entry):
                    uses.update(self._subjects(entry))

        concepts = list(authority_concepts(authorities()))
        return iter(concepts or _used_concepts(uses))

    def entries(self, file: InputFile) -> Iterator["Entry"]:
        """Every record, also those that are damaged, deleted or not bibliographic."""
        form = marc_form(file) or (MARCXML if file.kind == "xml" else ISO_2709)
        for entry in form.codec.read(file):
            if self.title == MarcOptions.title and entry.is_unimarc():
                raise file.error(None, "it is UNIMARC, which is not read", "Export MARC 21")
            if not self.trust_marc8:
                entry.check_marc_8()
            if entry.record is None:
                self.problems.add("damaged records", f"{entry.place}: {entry.damage}")
            yield entry

    def document(self, entry: "Entry") -> Document | None:
        if not _describes_a_work(entry):
            if entry.record is not None:
                self.problems.note("deleted, holdings or authority records", entry.place)
            return None
        labelled = self._labelled(entry)
        fixed = next((field.data or "" for field in entry.fields if field.tag == "008"), "")
        document = Document(
            id=next(iter(entry.texts(self.id)), entry.harvested_as),
            title=" ".join(entry.texts(self.title, in_all_scripts=True)).rstrip(" /:;="),
            text="\n".join(entry.texts(self.text, in_all_scripts=True)),
            labels=tuple(labelled),
            date=_year(fixed[7:11]) or _year(" ".join(entry.texts("264c,260c"))),
            language=_language(fixed[35:38]) or _language(" ".join(entry.texts("041a"))[:3]),
            metadata=self._metadata(entry, {subject.tag for subject in labelled.values()}),
            marc_fields=tuple((label, subject.line) for label, subject in labelled.items()),
        )
        if (note := self._review(entry)) is None:
            return document
        return replace(
            document,
            rejected=tuple(label for label in note.rejected if label not in labelled),
            none_applies=note.is_finished and not labelled,
            unfinished=not note.is_finished,
        )

    @cached_property
    def _selection(self) -> Selection:
        return Selection(self, self.thesaurus)

    @cached_property
    def _read(self) -> Counter[str]:
        """The subjects that were read from a file, by vocabulary."""
        return Counter()

    @cached_property
    def _passed(self) -> Counter[str]:
        """And those that were passed over."""
        return Counter()

    def _subjects(self, entry: "Entry") -> Iterator[Subject]:
        # A model that learned from machines' subjects, or was scored on them, would fool itself.
        unchecked = set() if self.machine_subjects else provenance_links(*machine_provenance(entry))
        for field, subject in self._selection.subjects(entry):
            if unchecked and unchecked & provenance_links(field):
                continue
            is_ours = self._selection.is_ours(subject)
            (self._read if is_ours else self._passed)[subject.vocabulary or _UNSTATED] += 1
            if is_ours:
                yield subject

    def _labelled(self, entry: "Entry") -> dict[str, Subject]:
        """Each label once, with its subject. Of two, the one in a standard field is kept."""
        subjects = list(self._subjects(entry))
        common = common_labels(subjects)
        labelled: dict[str, Subject] = {}
        concepts: dict[int, str] = {}
        for subject in subjects:
            if match := self._selection.match(subject):
                label = concepts.setdefault(match.label, self._spelling(match.label, match.subject))
                subject = match.subject
            else:
                label = self._unknown(common[subject], subject)
            if label not in labelled or labelled[label].tag == CHAIN != subject.tag:
                labelled[label] = subject
        return labelled

    def _spelling(self, label: int, subject: Subject) -> str:
        """Records without identifiers keep their headings, so that outputs use those too."""
        thesaurus = self._selection.matcher.thesaurus
        if subject.identifier or thesaurus.marc_fields[label]:
            return thesaurus.ids[label]
        return subject.name if thesaurus.find(subject.name) == label else thesaurus.ids[label]

    def _unknown(self, label: str, subject: Subject) -> str:
        """A label that later steps will not take for a concept that it only resembles."""
        if self._selection.matcher.thesaurus.find(label) is None:
            return label
        return f"{subject.name} [{subject.vocabulary or subject.tag}]"

    def _metadata(self, entry: "Entry", label_tags: set[str]) -> dict[str, tuple[str, ...]]:
        """Without the fields that gave labels, which would give the answer away."""
        metadata = {}
        for part in self.metadata.split(","):
            name, _, fields = part.strip().partition("=")
            wanted = ",".join(spec for spec in fields.split("+") if spec[:3] not in label_tags)
            if values := entry.texts(wanted):
                metadata[name] = tuple(value.rstrip(" ,.") for value in values)
        return metadata

    def _review(self, entry: "Entry") -> ReviewNote | None:
        """The note of a review for this thesaurus."""
        source = self._selection.matcher.source
        for note in filter(None, (review_note(entry, field) for field in entry.fields)):
            schemes = {source} if source else self._selection.vocabularies
            if not schemes or note.scheme in schemes or self.thesaurus is None:
                return note
        return None

    def _note_vocabularies(self, file: InputFile) -> None:
        for vocabulary, count in self._passed.most_common():
            kind = "subjects of other vocabularies, which are not read (see marc.vocabulary)"
            self.problems.note(kind, vocabulary, count)
        if len(self._read) > 1 and not self._selection.vocabularies:
            counts = ", ".join(f"{code} ({n:,})" for code, n in self._read.most_common(6))
            kind = "files with several vocabularies (--option marc.vocabulary=CODE reads only one)"
            self.problems.note(kind, f"{file.name}: {counts}")


class AuthoritySource(Source):
    """MARC 21 authority records as a thesaurus."""

    name = "marc-authority"

    def recognises(self, file: InputFile) -> bool:
        return marc_form(file) is not None and record_types(file) == {AUTHORITY}

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        source = MarcSource.create(file.settings)
        source.problems = self.problems
        return source.concepts(file)


def _describes_a_work(entry: "Entry") -> bool:
    if entry.record is None:
        return False
    return entry.record.leader[5] != "d" and entry.record.leader[6] not in _NOT_BIBLIOGRAPHIC


def _used_concepts(uses: Counter[Subject]) -> list[Concept]:
    """Each in the form that it has most often."""
    labels = common_labels(uses)
    concepts: dict[str, Concept] = {}
    for subject, _ in uses.most_common():
        concept = Concept(
            id=labels[subject],
            label=subject.name,
            notation=subject.name if is_class_number(subject.tag) else "",
            marc_field=subject.line,
        )
        concepts.setdefault(concept.id, concept)
    return [concepts[label] for label in dict.fromkeys(map(labels.get, uses)) if label]


def _year(text: str) -> str:
    found = re.search(r"(?<!\d)(1\d|20)\d\d(?!\d)", text)
    return found[0] if found else ""


def _language(code: str) -> str:
    code = code.strip().lower()
    return code if code.isalpha() and code not in _NO_ONE_LANGUAGE else ""

"""Changes the subjects that a record has from one thesaurus, and no other field."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from functools import cache
from itertools import count

import numpy as np
from pymarc import Field, Subfield

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.marc.entry import Entry
from mltc_toolkit.formats.marc.options import MarcOptions
from mltc_toolkit.formats.marc.placing import insert
from mltc_toolkit.formats.marc.practice import TAG_BY_ENTITY, Practice, kind_of, moved
from mltc_toolkit.formats.marc.provenance import (
    ACTION_NOTE,
    PROVENANCE,
    TOOLKIT,
    ReviewNote,
    Signature,
    link_numbers,
    machine_provenance,
    provenance_links,
    review_note,
)
from mltc_toolkit.formats.marc.selecting import Selection, subjects_in
from mltc_toolkit.formats.marc.subjects import (
    CHAIN,
    CLASS_TAGS,
    GENRE,
    LOCAL,
    TOPIC,
    Subject,
    is_class_number,
    vocabulary_code,
)

_DIGITS = "0123456789"


class Indexer:
    def __init__(
        self,
        thesaurus: Thesaurus,
        options: MarcOptions,
        problems: Problems,
        language: str | None = None,
    ) -> None:
        self._thesaurus = thesaurus
        self._options = options
        self._problems = problems
        self._selection = Selection(options, thesaurus)
        self.practice = Practice(thesaurus, options, language)
        self._subject = cache(self.practice.subject)
        self._vocabulary = vocabulary_code(self.practice.source)
        self._today = f"{date.today():%Y%m%d}"

    def withdraw(self, entry: Entry, model: Signature, scope: np.ndarray | None) -> int:
        """Take out what the model wrote earlier, of the concepts in `scope` or of all.

        Returns:
            The number of subjects that were taken out.
        """
        signed = [field for field in machine_provenance(entry) if model.is_on(entry, field)]
        links = provenance_links(*signed)
        outdated = [
            field
            for field in (entry.fields if links else ())
            if field.tag != PROVENANCE
            and links & provenance_links(field)
            and any(self._is_replaced(subject, scope) for subject in subjects_in(entry, field))
        ]
        _remove(entry, outdated)
        return len(outdated)

    def lacking(self, entry: Entry, labels: Iterable[int]) -> list[int]:
        """Those of the concepts that the record does not have, in any field or spelling."""
        tags = (*CLASS_TAGS, self.practice.tag, *self._options.subject_tags)
        present = {
            (self._concept(subject), kind_of(field.tag))
            for field in entry.fields
            if field.tag in tags or (field.tag.startswith("6") and not field.control_field)
            for subject in subjects_in(entry, field)
            if self._may_be_ours(subject)
        }
        return [label for label in labels if (label, self._kind(label)) not in present]

    def suggest(self, entry: Entry, scores: dict[int, float | None], model: Signature) -> int:
        """Add concepts, each marked as the model's, with its probability if that is known.

        Returns:
            The number of subjects that were added.
        """
        taken = link_numbers(entry.fields)
        links = (f"{number}\\p" for number in count(1) if number not in taken)
        added = self._new_fields(entry, scores)
        provenance = []
        for (label, field), link in zip(added.items(), links, strict=False):
            field.subfields.insert(0, Subfield("8", link))
            facts = {
                "8": link,
                "a": model.process,
                "c": "" if scores[label] is None else f"{scores[label]:.3f}",
                "d": self._today,
                "q": self._options.agency or "",
                "u": model.uri,
            }
            provenance.append(entry.new_field(PROVENANCE, "0 ", facts.items()))
        insert(entry.fields, [*added.values(), *provenance])
        return len(added)

    def review(self, entry: Entry, review: Document) -> None:
        """Enter a person's verdicts. What they accept is no longer marked as a machine's."""
        accepted = self._positions(review.labels)
        rejected = self._positions(review.rejected)
        concepts: dict[Field, list[int | None]] = {}
        for field, subject in self._selection.subjects(entry):
            match = self._selection.match(subject)
            concepts.setdefault(field, []).append(match.label if match else None)

        def is_unwanted(label: int | None) -> bool:
            if review.unfinished:
                return label in rejected
            return label is not None and label not in accepted

        machine_links = provenance_links(*machine_provenance(entry))
        outdated = []
        kept: set[int | None] = set()
        for field, labels in concepts.items():
            is_machine_made = machine_links & provenance_links(field)
            is_confirmed = is_machine_made and all(label in accepted for label in labels)
            if is_confirmed or all(map(is_unwanted, labels)):
                outdated.append(field)
                continue
            if len(labels) > 1:
                _keep_terms(field, [not is_unwanted(label) for label in labels])
            kept.update(() if is_machine_made else labels)
        _remove(entry, outdated)
        added = self._new_fields(entry, [label for label in accepted if label not in kept])
        insert(entry.fields, list(added.values()))
        self._note(entry, review)

    def _note(self, entry: Entry, review: Document) -> None:
        """Only where the subjects alone would tell `update` less than the review does."""
        scheme = self._selection.matcher.source or self._vocabulary
        notes = ((field, review_note(entry, field)) for field in entry.fields)
        _remove(entry, [field for field, note in notes if note and note.scheme == scheme])
        if review.rejected or review.unfinished or not review.labels:
            note = ReviewNote(scheme, not review.unfinished, review.rejected)
            insert(entry.fields, [entry.new_field(ACTION_NOTE, "0 ", note.subfields())])

    def _positions(self, labels: Iterable[str]) -> list[int]:
        found = dict.fromkeys(map(self._thesaurus.find, labels))
        return [label for label in found if label is not None]

    def _kind(self, label: int) -> str:
        subject = self._subject(label)
        return kind_of(subject.tag if subject else self.practice.tag)

    def _may_be_ours(self, subject: Subject) -> bool:
        """A genre or a number of another scheme is not the subject, even if it reads the same."""
        if subject.tag == GENRE or is_class_number(subject.tag):
            return subject.vocabulary == self._vocabulary or subject.tag == self.practice.tag
        return True

    def _concept(self, subject: Subject) -> int | None:
        """Wider than in reading: a heading of no stated vocabulary would look like a repetition."""
        matcher = self._selection.matcher
        if (match := self._selection.match(subject)) is None:
            is_near = subject.vocabulary in ("", self._vocabulary)
            match = matcher.match(subject, False) if is_near else None
        return match.label if match else matcher.by_global_identifier(subject)

    def _is_replaced(self, subject: Subject, scope: np.ndarray | None) -> bool:
        """Whether a subject that the model wrote is within what this run decides on."""
        match = self._selection.matcher.match(subject, False)
        if match is None:
            # The concept has left the thesaurus, unless `local` was another one.
            is_ours = subject.vocabulary == self._vocabulary != LOCAL
            return is_ours and scope is None and kind_of(subject.tag) == kind_of(self.practice.tag)
        is_in_scope = scope is None or bool(scope[match.label])
        return is_in_scope and kind_of(subject.tag) == self._kind(match.label)

    def _new_fields(self, entry: Entry, labels: Iterable[int]) -> dict[int, Field]:
        fields = {}
        chain_places = _free_chain_places(entry)
        for label in labels:
            subject = self._subject(label)
            if subject is None:
                lacking = "notation" if is_class_number(self.practice.tag) else "name"
                kind = f"subjects left out until update --thesaurus gives a {lacking}"
                self._problems.add(kind, self._thesaurus.uris[label])
                continue
            if subject.tag == CHAIN and (place := next(chain_places, None)):
                subject = replace(subject, indicators=place)
            elif subject.tag == CHAIN:
                subject = moved(subject, TAG_BY_ENTITY.get(subject.entity, TOPIC))
            fields[label] = entry.new_field(subject.tag, subject.indicators, subject.subfields())
        return fields


def _free_chain_places(entry: Entry) -> Iterator[str]:
    """New subjects make chains of their own. A record holds ten chains of ten."""
    used = {field.indicator1 for field in entry.fields if field.tag == CHAIN}
    return (chain + place for chain in _DIGITS if chain not in used for place in _DIGITS)


def _keep_terms(field: Field, are_kept: list[bool]) -> None:
    """For a field with several class numbers or keywords."""
    verdicts = iter(are_kept)
    field.subfields = [
        subfield
        for subfield in field.subfields
        if subfield.code != "a" or not subfield.value.strip() or next(verdicts, True)
    ]


def _remove(entry: Entry, fields: list[Field]) -> None:
    """With them go their 883s, and the toolkit's 883s whose subject someone has deleted."""
    ours = [f for f in machine_provenance(entry) if (f.get("a") or "").startswith(TOOLKIT)]
    loose = provenance_links(*ours, *fields)
    if not (fields or loose):
        return
    kept = [field for field in entry.fields if field not in fields]
    loose -= provenance_links(*(field for field in kept if field.tag != PROVENANCE))

    def is_orphan(field: Field) -> bool:
        links = provenance_links(field) if field.tag == PROVENANCE else set()
        return bool(links) and links <= loose

    entry.fields[:] = [field for field in kept if not is_orphan(field)]

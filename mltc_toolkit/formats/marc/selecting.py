"""Which of a record's subjects are of the thesaurus that is in use."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.marc.matching import Match, matcher_for
from mltc_toolkit.formats.marc.options import MarcOptions
from mltc_toolkit.formats.marc.subjects import (
    CLASS_TAGS,
    CLASSIFICATION_BY_TAG,
    GENRE,
    HEADING_TAGS,
    UNCONTROLLED,
    Subject,
    read_subjects,
    vocabulary_code,
)

if TYPE_CHECKING:
    from pymarc import Field

    from mltc_toolkit.formats.marc.entry import Entry

_NO_THESAURUS = Thesaurus.from_concepts([])


def subjects_in(entry: "Entry", field: "Field") -> tuple[Subject, ...]:
    indicators = f"{field.indicator1:1.1}{field.indicator2:1.1}"
    subfields = tuple((code, entry.decode(value)) for code, value in field.subfields)
    return read_subjects(field.tag, indicators, subfields)


class Selection:
    """The options name the tags and the vocabulary. Where they do not, the thesaurus does."""

    def __init__(self, options: MarcOptions, thesaurus: Thesaurus | None) -> None:
        self.matcher = matcher_for(_NO_THESAURUS if thesaurus is None else thesaurus)
        self._named_tags = options.subject_tags
        self._option = vocabulary_code(options.vocabulary or "")
        usual_tags = {*HEADING_TAGS, GENRE, *CLASS_TAGS, *(tag for tag, _ in self.matcher.places)}
        self._tags = set(self._named_tags) or usual_tags

    @property
    def vocabularies(self) -> set[str]:
        """Empty if any vocabulary is read."""
        return {self._option} if self._option else self.matcher.vocabularies

    def subjects(self, entry: "Entry") -> Iterator[tuple["Field", Subject]]:
        """The subjects in the fields that are read, of whatever vocabulary."""
        for field in entry.fields:
            if field.tag in self._tags:
                found = subjects_in(entry, field)
                yield from ((field, subject) for subject in found if self._is_read(subject))

    def unread_classes(self, entry: "Entry") -> Iterator[Subject]:
        """Class numbers that a thesaurus of no known vocabulary has. They may or may not be its."""
        notations = self.matcher.thesaurus.by_notation
        if notations and not (self._named_tags or self.vocabularies):
            for field in entry.fields:
                found = subjects_in(entry, field) if field.tag in CLASS_TAGS else ()
                yield from (subject for subject in found if subject.name in notations)

    def is_ours(self, subject: Subject) -> bool:
        if self._is_vouched(subject):
            return True
        if self._option:
            return False
        is_of_vocabulary = not self.vocabularies or subject.vocabulary in self.vocabularies
        return is_of_vocabulary or self.matcher.by_global_identifier(subject) is not None

    def match(self, subject: Subject) -> Match | None:
        """The concept of a subject that is ours."""
        if not self.is_ours(subject):
            return None
        return self.matcher.match(subject, self._is_vouched(subject))

    def _is_read(self, subject: Subject) -> bool:
        """Genres and class numbers are labels only for a model of their vocabulary."""
        if self._named_tags or subject.tag in HEADING_TAGS:
            return True
        named = self._option or self.matcher.named_vocabulary
        if named and subject.vocabulary == named:
            return True
        return (subject.tag, subject.vocabulary) in self.matcher.places

    def _is_vouched(self, subject: Subject) -> bool:
        """Whether the options say that the subject is of the thesaurus."""
        if self._named_tags and subject.tag in (*CLASSIFICATION_BY_TAG, UNCONTROLLED):
            return True
        if self._option:
            return subject.vocabulary == self._option
        return bool(self._named_tags) and not subject.vocabulary

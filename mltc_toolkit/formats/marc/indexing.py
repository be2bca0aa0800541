"""Adds subjects to a record, and takes out those that an earlier run added."""

from collections.abc import Collection, Iterable
from datetime import date
from itertools import count

from pymarc import Field, Indicators, Subfield

from mltc_toolkit import __version__
from mltc_toolkit.core.progress import Problems, log
from mltc_toolkit.core.suggestion import Suggestion
from mltc_toolkit.core.thesaurus import Thesaurus, last_segment
from mltc_toolkit.formats.marc import subjects
from mltc_toolkit.formats.marc.entry import Entry
from mltc_toolkit.formats.marc.options import MarcOptions
from mltc_toolkit.formats.marc.subjects import PROVENANCE, UNCONTROLLED, link_numbers

#: How 883 `$a` starts in the toolkit's own fields.
_PROCESS = "mltc-toolkit"
#: The source codes of well-known vocabularies, by a part of their concepts' URIs.
_VOCABULARY_BY_URI = {
    "d-nb.info/gnd/": "gnd",
    "id.loc.gov/authorities/subjects/": "lcsh",
    "id.nlm.nih.gov/mesh/": "mesh",
    "id.worldcat.org/fast/": "fast",
    "aims.fao.org/aos/agrovoc/": "agrovoc",
    "vocab.getty.edu/aat/": "aat",
    "zbw.eu/stw/": "stw",
    "yso.fi/onto/yso/": "yso",
    "URN:NBN:fi:au:ykl:": "ykl",
}
#: Indicators that are not blank: the full edition of Dewey, and numbers not assigned by LC or NLM.
_INDICATORS = {"050": " 4", "060": " 4", "072": " 7", "082": "04", "083": "0 "}
#: Names and titles need a first indicator: surname first, direct order, no article to skip.
_FIRST_INDICATORS = {"600": "1", "610": "2", "611": "2", "630": "0"}


class Indexer:
    """Changes the subjects that records have from one thesaurus, and no other field."""

    def __init__(self, thesaurus: Thesaurus, options: MarcOptions, problems: Problems) -> None:
        self._thesaurus, self._options, self._problems = thesaurus, options, problems
        self._tag, self._today = options.written_tag, f"{date.today():%Y%m%d}"
        self._tags = {self._tag, *options.subject_tags}
        self._vocabulary = options.vocabulary or _usual_vocabulary(thesaurus, self._tag)
        self._indicators, self._source = _source_marks(self._tag, self._vocabulary)
        #: How many subjects were added, and how many were taken out.
        self.added = self.removed = 0

    def suggest(self, entry: Entry, labels: Iterable[Suggestion], model: str, rated: bool) -> None:
        """Replace an earlier run's subjects. `rated` says that the scores are probabilities."""
        assert entry.record is not None
        earlier = subjects.machine_links(entry.record.fields, _PROCESS)
        self._remove(entry, [f for f in self._linked(entry, earlier) if f.tag == self._tag])
        present = {label for _, own in self._subjects(entry) for label in own}
        taken = {number for field in entry.record.fields for number in link_numbers(field)}
        links = (Subfield("8", f"{number}\\p") for number in count(1) if number not in taken)
        process = entry.encode(" ".join(f"{_PROCESS} {__version__} {model}".split()))
        added, provenance = [], []
        for suggestion in labels:
            label = self._thesaurus.index[suggestion.id]
            if label in present or not (field := self._field(entry, label, suggestion.name)):
                continue
            link = next(links)
            field.subfields.insert(0, link)
            facts = {
                "a": process,
                "c": rated and f"{suggestion.score:.3f}",
                "d": self._today,
                "q": self._options.agency,
            }
            subfields = [link, *(Subfield(code, fact) for code, fact in facts.items() if fact)]
            added.append(field)
            provenance.append(Field(PROVENANCE, Indicators("0", " "), subfields))
        self.added += len(added)
        _insert(entry.record.fields, added)
        _insert(entry.record.fields, provenance)

    def review(self, entry: Entry, accepted: Iterable[str], rejected: Collection[str]) -> None:
        """Enter a person's verdicts. What they accept is no longer marked as a machine's."""
        assert entry.record is not None
        find = self._thesaurus.find
        wanted = [label for label in dict.fromkeys(map(find, accepted)) if label is not None]
        unwanted = set(map(find, rejected))
        suggested = self._linked(entry, subjects.machine_links(entry.record.fields, _PROCESS))
        outdated = [
            field
            for field, own in self._subjects(entry)
            if own <= unwanted or (field in suggested and own <= set(wanted))
        ]
        self._remove(entry, outdated)
        present = {label for _, own in self._subjects(entry) for label in own}
        names = self._thesaurus.names
        fields = (self._field(entry, new, names[new]) for new in wanted if new not in present)
        added = [field for field in fields if field is not None]
        self.added += len(added)
        _insert(entry.record.fields, added)

    def _subjects(self, entry: Entry) -> list[tuple[Field, set[int]]]:
        """The fields that name concepts of the thesaurus, each with those concepts."""
        assert entry.record is not None
        fields = (field for field in entry.record.fields if field.tag in self._tags)
        return [(field, own) for field in fields if (own := self._concepts(entry, field))]

    def _concepts(self, entry: Entry, field: Field) -> set[int]:
        thesaurus = self._thesaurus
        spellings = subjects.labels_of(entry, field, thesaurus)
        found = {label for label in map(thesaurus.find, spellings) if label is not None}
        is_guessed = not self._options.vocabulary and self._vocabulary == "local"
        if is_guessed or self._is_ours(field) or not subjects.vocabulary_of(field):
            return found
        # The same heading in another vocabulary is another subject, unless it has our URI.
        return {label for label in found if thesaurus.uris[label] in entry.values(field, "0")}

    def _is_ours(self, field: Field) -> bool:
        return subjects.is_in_vocabulary(field, self._vocabulary)

    def _linked(self, entry: Entry, links: set[int]) -> list[Field]:
        """The subjects of this thesaurus that have one of these links. Other models' stay."""
        assert entry.record is not None
        return [
            field
            for field in (entry.record.fields if links else ())
            if field.tag in self._tags
            and links & link_numbers(field, "p")
            and (self._is_ours(field) or self._concepts(entry, field))
        ]

    def _remove(self, entry: Entry, fields: list[Field]) -> None:
        """With them go their 883s, and the toolkit's 883s whose subject someone has deleted."""
        assert entry.record is not None
        loose = subjects.machine_links(entry.record.fields, _PROCESS)
        loose = loose.union(*(link_numbers(field, "p") for field in fields))
        if not (fields or loose):
            return
        kept = [field for field in entry.record.fields if field not in fields]
        loose = loose.difference(*(link_numbers(own, "p") for own in kept if own.tag != PROVENANCE))
        entry.record.fields = [
            field
            for field in kept
            if not (field.tag == PROVENANCE and set() < link_numbers(field, "p") <= loose)
        ]
        self.removed += len(fields)

    def _field(self, entry: Entry, label: int, name: str) -> Field | None:
        uri, term = self._thesaurus.uris[label], name
        if subjects.is_class_number(self._tag):
            term = self._thesaurus.notations[label] or uri
        if term == uri and last_segment(uri) != uri:
            lacking = "notation" if subjects.is_class_number(self._tag) else "name"
            self._problems.add(f"subjects left out until update --thesaurus gives a {lacking}", uri)
            return None
        identifier = uri if "://" in uri else f"({subjects.vocabulary_code(self._vocabulary)}){uri}"
        # These fields have no `$0`, or had none for long, and their term identifies the concept.
        unidentified = term == uri or self._tag in (*subjects.CLASSIFICATION_BY_TAG, UNCONTROLLED)
        values = {"a": " ".join(term.split()), "0": "" if unidentified else identifier}
        subfields = [Subfield(code, entry.encode(value)) for code, value in values.items() if value]
        return Field(self._tag, self._indicators, [*subfields, *self._source])


def _usual_vocabulary(thesaurus: Thesaurus, tag: str) -> str:
    if tag in subjects.CLASSIFICATION_BY_TAG or tag == UNCONTROLLED:
        return ""
    sample = thesaurus.uris[:: 1 + len(thesaurus) // 1000]
    for part, code in _VOCABULARY_BY_URI.items():
        if 2 * sum(part in uri for uri in sample) > len(sample):
            return code
    log.info(
        "Subjects get '$2 local'. To name their vocabulary, set --option marc.vocabulary=CODE."
    )
    return "local"


def _source_marks(tag: str, vocabulary: str) -> tuple[Indicators, list[Subfield]]:
    """A new field's indicators, and its `$2` if they do not say it all."""
    implied = tag in ("050", "060", UNCONTROLLED) or vocabulary in ("", "ddc", "udc")
    source = [] if implied else [Subfield("2", vocabulary)]
    if subjects.is_class_number(tag) or tag == UNCONTROLLED:
        return Indicators(*_INDICATORS.get(tag, "  ")), source
    first = _FIRST_INDICATORS.get(tag, " ")
    for indicator, code in subjects.VOCABULARY_BY_INDICATOR.items():
        if code == vocabulary and tag[0] == "6":
            return Indicators(first, indicator), []
    return Indicators(first, "7"), source


def _insert(fields: list[Field], added: list[Field]) -> None:
    """After the last field that does not belong later. Local fields may stand anywhere."""
    if added:
        tag = added[0].tag
        earlier = (at for at in range(len(fields), 0, -1) if fields[at - 1].tag <= tag)
        place = next(earlier, 0)
        fields[place:place] = added

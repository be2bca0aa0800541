"""What a thesaurus learns from records: which subjects are one, and the field of each."""

from collections import Counter
from dataclasses import replace

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.labels import match_labels
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Concept, Thesaurus
from mltc_toolkit.formats.marc.subjects import common_labels, from_line


def labelled_records(
    records: Corpus, given: Thesaurus | None, settings: Settings
) -> tuple[list[Document], Thesaurus]:
    """`match_labels`, with what the records' MARC fields add to the thesaurus."""
    records = _with_common_labels(records) if given is None else records
    matched, thesaurus = match_labels(records, given, settings)
    return matched, with_learned_fields(thesaurus, matched)


def _with_common_labels(documents: Corpus) -> Corpus:
    """Without a thesaurus, a subject that some records identify and others only name is one."""
    lines = dict.fromkeys(line for document in documents for _, line in document.marc_fields)
    subjects = {line: subject for line in lines if (subject := from_line(line))}
    labels = common_labels(subjects.values())

    def relabelled(document: Document) -> Document:
        new = {old: labels[subjects[line]] for old, line in document.marc_fields}
        if all(old == label for old, label in new.items()):
            return document
        return replace(
            document,
            labels=tuple(dict.fromkeys(new.get(old, old) for old in document.labels)),
            marc_fields=tuple((new[old], line) for old, line in document.marc_fields),
        )

    return list(map(relabelled, documents)) if lines else documents


def without_doubles(concepts: dict[str, Concept]) -> dict[str, Concept]:
    """The same for the subjects of several files of records, where those serve as a thesaurus."""
    fields = {key: from_line(c.marc_field) for key, c in concepts.items() if c.marc_field}
    labels = common_labels(filter(None, fields.values()))
    doubles = {
        key
        for key, subject in fields.items()
        if subject and key == subject.label != labels[subject] and labels[subject] in concepts
    }
    return {key: c for key, c in concepts.items() if key not in doubles} if doubles else concepts


def with_learned_fields(
    thesaurus: Thesaurus, documents: Corpus, earlier: Thesaurus | None = None
) -> Thesaurus:
    """Each concept with the field that most of the documents' records have for it.

    A concept that has no name gets its heading. `earlier` is the thesaurus before an update: its
    fields stay, since they rest on more records, but a renamed concept loses its old heading.
    """
    uses = Counter(pair for document in documents for pair in document.marc_fields)
    fields, names = list(thesaurus.marc_fields), list(thesaurus.names)
    for (spelling, line), _ in reversed(uses.most_common()):
        if (label := thesaurus.find(spelling)) is not None:
            fields[label] = line
    for label, line in enumerate(earlier.marc_fields if earlier else ()):
        if earlier and line and earlier.names[label] == names[label]:
            fields[label] = line
        elif line and not fields[label] and (subject := from_line(line)):
            fields[label] = replace(subject, heading=()).line
    for label, line in enumerate(fields):
        if line and names[label] == thesaurus.uris[label] and (subject := from_line(line)):
            names[label] = subject.name if subject.identifier and subject.name else names[label]
    if fields == list(thesaurus.marc_fields):
        return thesaurus
    return replace(thesaurus, marc_fields=fields, names=names)

"""Reference managers' and databases' exports in which each line starts with a tag."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.mapping import DocumentMapping
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.records.fields import WEB_OF_SCIENCE, Fields, fold
from mltc_toolkit.formats.records.records import Record
from mltc_toolkit.formats.unread import opens_with


@dataclass(frozen=True)
class _Dialect:
    #: Matches a line that has a tag, and captures it and its value, also as Word retypes it.
    line: str
    #: The tags that start and end a record.
    first: str
    last: str | None
    #: The tags of each field, as `DOCUMENT_FIELDS` has the names of columns.
    fields: Fields
    #: After these tags, a line without a tag is a further value and not the rest of one.
    lists: tuple[str, ...] = ()
    #: What follows the first tag, where the tag alone could start a sentence.
    after_first: str = r"\b"

    def starts(self, file: InputFile) -> bool:
        return opens_with(file, rf"(?={self.first}{self.after_first})(?:{self.line}\n\s*?){{2}}")


_RIS = _Dialect(
    line=r" *([A-Z][A-Z\d])[ \xa0]{1,2}[-–](?:[ \xa0](.*))?",
    first="TY",
    last="ER",
    fields={
        "id": "id an do",
        "title": "ti t1 ct bt",
        "text": "ab n2",
        "labels": "kw",
        "date": "py y1 da",
        "language": "la",
    },
    lists=("KW",),
)
_PUBMED = _Dialect(
    line=r"([A-Z]{2,4})[ \xa0]{0,2}[-–](?:[ \xa0](.*))?",
    first="PMID",
    last=None,
    fields={
        "id": "pmid",
        "title": "ti bti",
        "text": "ab oab",
        "labels": "mh",
        "date": "dp",
        "language": "la",
    },
)
_WEB_OF_SCIENCE = _Dialect(
    line=r"([A-Z][A-Z\d])(?:[ \xa0](.*))?",
    first="PT",
    last="ER",
    fields=WEB_OF_SCIENCE,
    lists=("AU", "AF", "CR"),
    after_first=r"\s[A-Z]\s*\n",
)
_ENDNOTE = _Dialect(
    line=r"(%\S)(?:[ \xa0](.*))?",
    first="%0",
    last=None,
    fields={"id": "m r", "title": "t", "text": "x", "labels": "k", "date": "d", "language": "g"},
    lists=("%K",),
)
_DIALECTS = (_RIS, _PUBMED, _WEB_OF_SCIENCE, _ENDNOTE)

Tags = dict[str, list[str]]


class TaggedSource(Source):
    """RIS, and the tagged formats of PubMed, Web of Science and EndNote. Tags are as columns."""

    name = "tagged"
    kinds = ("text",)
    suffixes = (".ris", ".nbib", ".enw", ".ciw")

    def recognises(self, file: InputFile) -> bool:
        return file.suffix in self.suffixes or any(dialect.starts(file) for dialect in _DIALECTS)

    def documents(self, file: InputFile) -> Iterator[Document]:
        dialect = next((dialect for dialect in _DIALECTS if dialect.starts(file)), None)
        if dialect is None:
            raise file.error(None, "no record of RIS, PubMed, Web of Science or EndNote starts it")
        records = (_record(line, tags, dialect) for line, tags in _tags(file, dialect))
        return DocumentMapping(records, file, self, dialect.fields).rows()


def _tags(file: InputFile, dialect: _Dialect) -> Iterator[tuple[int, Tags]]:
    """Each record's first line and its values by tag. What stands between records is a note."""
    tagged_line = re.compile(dialect.line)
    tags: Tags = {}
    start = 0
    tag = ""
    for number, line in file.lines():
        found = tagged_line.fullmatch(line.rstrip())
        if found is None:
            if tags and tag in dialect.lists:
                tags[tag].append(line.strip())
            elif tags:
                tags[tag][-1] += f" {line.strip()}"
            continue
        tag = found[1]
        if tags and tag in (dialect.first, dialect.last):
            yield start, tags
            tags = {}
        if tag == dialect.first:
            start = number
        elif not tags:
            if tag.lower() in dialect.fields["title"].split():
                raise file.error(number, f"this record does not start with {dialect.first}")
            continue
        tags.setdefault(tag, []).append(found[2] or "")
    if tags and dialect.last:
        cause = f"the last record does not end with {dialect.last}, so the file is cut short"
        raise file.error(start, cause, "Export it again")
    if tags:
        yield start, tags


def _record(line: int, tags: Tags, dialect: _Dialect) -> Record:
    fields: dict[str, str | list[str]] = {}
    for tag, values in tags.items():
        if tag == "MH":  # `*Ships/economics` is a heading with a star and a qualifier
            fields[tag] = [value.lstrip("*").partition("/")[0] for value in values]
        elif len(values) == 1 or fold(tag) == dialect.fields["labels"]:
            fields[tag] = "\n".join(values)
        else:
            fields[tag] = values
    return Record.of(line, fields)

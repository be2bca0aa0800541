"""The files that give a text or a PDF its labels, as in Annif's folder corpora."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.mapping import DocumentMapping
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.records.cells import unbracketed
from mltc_toolkit.formats.records.json_records import JsonSource
from mltc_toolkit.formats.records.records import Record

#: Of the files with one name, the first of each kind is read.
_TEXTS = (".txt", ".pdf")
_SIDES = (".tsv", ".key", ".json")


def paired(files: list[InputFile]) -> Iterator[tuple[InputFile, InputFile | None]]:
    """The files to read, each with its side file. Empties the list, so that they can be freed."""
    groups: dict[tuple[Path, str], dict[str, InputFile]] = {}
    for file in files:
        groups.setdefault((file.path.parent, file.stem), {})[file.suffix] = file
    sides: dict[Path, InputFile] = {}
    unread: set[Path] = set()
    while groups:
        _, group = groups.popitem()
        texts = [group[suffix] for suffix in _TEXTS if suffix in group]
        beside = [group[suffix] for suffix in _SIDES if suffix in group]
        if texts:
            unread.update(file.path for file in texts[1:] + beside)
        if texts and beside:
            sides[texts[0].path] = beside[0]
    files.reverse()
    while files:
        if (file := files.pop()).path not in unread:
            yield file, sides.pop(file.path, None)


def with_side_file(document: Document, side: InputFile, source: Source) -> Document:
    if side.suffix != ".json":
        labels = (line.strip().partition("\t")[0].strip() for _, line in side.lines())
        return replace(document, labels=tuple(map(unbracketed, labels)))
    objects = list(islice(JsonSource().records(side), 2))
    if len(objects) != 1:
        raise side.error(None, f"it must hold one object, which describes '{document.id}'")
    line, header, values = objects[0]
    fields = dict(zip(header, values, strict=True)) | {"text": document.text}
    (described,) = DocumentMapping([Record.of(line, fields)], side, source)
    return replace(
        described, id=described.id or document.id, title=described.title or document.title
    )

"""The files that give a text file its labels in Annif's folder corpora."""

from dataclasses import replace
from itertools import islice

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.label_cells import unbracketed
from mltc_toolkit.formats.documents.mapping import documents_from
from mltc_toolkit.formats.records.json_records import json_records
from mltc_toolkit.formats.records.records import Record

#: The first of these that stands beside `name.txt` is read.
SIDECARS = (".tsv", ".key", ".json")


def with_sidecar(file: InputFile, sidecar: InputFile, source: Source) -> Document:
    text = file.read().strip()
    if sidecar.suffix != ".json":
        labels = (line.strip().partition("\t")[0].strip() for _, line in sidecar.lines())
        return Document(id=file.stem, text=text, labels=tuple(map(unbracketed, labels)))
    objects = list(islice(json_records(sidecar, "text", ()), 2))
    if len(objects) != 1:
        raise sidecar.error(None, f"it must hold one object, which describes {file.path.name}")
    line, header, values = objects[0]
    fields = dict(zip(header, values, strict=True)) | {"text": text}
    (document,) = documents_from([Record.of(line, fields)], sidecar, source)
    return replace(document, id=document.id or file.stem)

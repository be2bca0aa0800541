"""The files that give a text file its labels in Annif's folder corpora."""

from dataclasses import replace

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.opening import InputFile
from mltc_toolkit.sources.json_records import JsonSource
from mltc_toolkit.sources.label_cells import unbracketed

#: The first of these that stands beside `name.txt` is read.
SIDECARS = (".tsv", ".key", ".json")


def with_sidecar(file: InputFile, sidecar: InputFile) -> Document:
    text = file.read().strip()
    if sidecar.suffix != ".json":
        labels = (line.strip().partition("\t")[0].strip() for _, line in sidecar.lines())
        return Document(id=file.stem, text=text, labels=tuple(map(unbracketed, labels)))
    source = JsonSource()
    source.labels_only = True
    described = list(source.documents(sidecar))
    if len(described) != 1:
        raise sidecar.error(None, f"it must hold one object, which describes {file.path.name}")
    return replace(described[0], id=described[0].id or file.stem, text=text)

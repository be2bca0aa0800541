"""Reads documents, thesauri and gold labels in whatever format a source plugin knows."""

import json
from collections.abc import Iterable, Iterator
from os import PathLike

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.labels import LabelMatching
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.opening import Decoding, InputFile

Location = str | PathLike[str]

#: The components whose options apply wherever files are read.
READING = (Decoding, LabelMatching, "source")


def read_documents(
    paths: Location | Iterable[Location],
    settings: Settings | None = None,
    thesaurus: Thesaurus | None = None,
) -> Iterator[Document]:
    """Stream the documents of files and folders. Labels stay as the files spell them."""
    for path in [paths] if isinstance(paths, str | PathLike) else paths:
        for _, line in InputFile(path, settings).lines():
            record = json.loads(line)
            yield Document(**{**record, "labels": tuple(record.get("labels", ()))})


def read_thesaurus(path: Location, settings: Settings | None = None) -> Thesaurus:
    raise NotImplementedError


def read_gold(
    path: Location, settings: Settings | None = None, thesaurus: Thesaurus | None = None
) -> Run:
    """Gold labels from labelled documents or qrels."""
    return Run.from_documents(read_documents(path, settings, thesaurus))

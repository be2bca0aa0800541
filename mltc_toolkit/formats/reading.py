"""Reads documents, thesauri and gold labels in whatever format a source plugin knows."""

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.labels import LabelMatching
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.documents.corpora import CorpusReader
from mltc_toolkit.formats.documents.frames import (
    FrameSource,
    is_data_frame,
    is_names_by_id,
)
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.options import InputOptions
from mltc_toolkit.formats.records.fields import Columns
from mltc_toolkit.formats.runs.gold import gold_from
from mltc_toolkit.formats.thesauri.reading import thesaurus_from

Location = str | PathLike[str]

#: The components whose options apply wherever files are read.
READING = (InputOptions, Columns, LabelMatching, "source")


def read_documents(
    paths: Location | InputFile | Iterable[Location | InputFile],
    settings: Settings | None = None,
    thesaurus: Thesaurus | None = None,
    *,
    each_row: bool = False,
) -> Iterator[Document]:
    """Stream the documents of files, folders or a data frame. Labels stay as they are spelled.

    `each_row` is for a data frame whose labels are not needed: it gives a document for each row.
    """
    reader = CorpusReader(settings or Settings(), thesaurus)
    if is_data_frame(paths):
        yield from reader.read(_stand_in(paths, settings), FrameSource(paths, each_row))
    else:
        listed = [paths] if isinstance(paths, str | PathLike | InputFile) else paths
        yield from reader.read_all(_opened(path, settings) for path in listed)
    reader.problems.report()


def read_thesaurus(given: Location | Any, settings: Settings | None = None) -> Thesaurus:
    """From a file or folder, or from what `holds_concepts`."""
    in_memory = holds_concepts(given)
    file = _stand_in(given, settings) if in_memory else _opened(given, settings)
    problems = Problems(file.settings.strict)
    thesaurus = thesaurus_from([file], problems, FrameSource(given) if in_memory else None)
    problems.report()
    return thesaurus


def holds_concepts(given: object) -> bool:
    """Whether it is a data frame, or names by id."""
    return is_data_frame(given) or is_names_by_id(given)


def read_gold(
    path: Location, settings: Settings | None = None, thesaurus: Thesaurus | None = None
) -> Run:
    """Gold labels from labelled documents or qrels. A thesaurus gives each label one spelling."""
    return gold_from(InputFile(path, settings), thesaurus)


def _opened(given: Location | InputFile, settings: Settings | None) -> InputFile:
    return given if isinstance(given, InputFile) else InputFile(given, settings)


def _stand_in(given: object, settings: Settings | None) -> InputFile:
    """Names an object in messages, and carries the options."""
    return InputFile.from_bytes(f"the {type(given).__name__}", b"", settings)

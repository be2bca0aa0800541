"""Reads documents, thesauri and gold labels in whatever format a source plugin knows."""

from collections.abc import Iterable, Iterator
from os import PathLike

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.labels import LabelMatching
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.registry import Register, hookimpl
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.documents.corpora import CorpusReader
from mltc_toolkit.formats.documents.frames import FrameSource, ParquetSource, is_data_frame
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.options import InputOptions
from mltc_toolkit.formats.records.fields import Columns
from mltc_toolkit.formats.runs.gold import gold_from
from mltc_toolkit.formats.thesauri.reading import thesaurus_from

Location = str | PathLike[str]

#: The components whose options apply wherever files are read.
READING = (InputOptions, Columns, LabelMatching, "source")


@hookimpl
def register_sources(register: Register) -> None:
    from mltc_toolkit.formats.documents.annif import AnnifCorpusSource
    from mltc_toolkit.formats.documents.dublin_core import DublinCoreSource
    from mltc_toolkit.formats.documents.eurlex57k import EurlexActSource
    from mltc_toolkit.formats.documents.fasttext import FastTextSource
    from mltc_toolkit.formats.documents.jrc_acquis import TeiSource
    from mltc_toolkit.formats.documents.mulan import ArffSource
    from mltc_toolkit.formats.documents.pdf import PdfSource
    from mltc_toolkit.formats.documents.xc import XcSource
    from mltc_toolkit.formats.marc.source import MarcSource
    from mltc_toolkit.formats.plain import LinesSource, TextSource
    from mltc_toolkit.formats.records.json_records import JsonSource
    from mltc_toolkit.formats.records.tables import TableSource
    from mltc_toolkit.formats.runs.qrels import QrelsSource
    from mltc_toolkit.formats.thesauri.annif import AnnifVocabularySource
    from mltc_toolkit.formats.thesauri.eurlex57k import EurlexConceptsSource
    from mltc_toolkit.formats.thesauri.mulan import MulanLabelsSource
    from mltc_toolkit.formats.thesauri.skos import SkosSource

    for source in (
        # Formats with a signature, a root element or keys of their own.
        MarcSource,
        PdfSource,
        ParquetSource,
        DublinCoreSource,
        SkosSource,
        TeiSource,
        EurlexActSource,
        EurlexConceptsSource,
        MulanLabelsSource,
        ArffSource,
        # Any other JSON.
        JsonSource,
        # Formats that show in the shape of their lines.
        FastTextSource,
        XcSource,
        QrelsSource,
        AnnifVocabularySource,
        AnnifCorpusSource,
        # Any other table, and any other text.
        TableSource,
        TextSource,
        LinesSource,
    ):
        register(source)


def read_documents(
    paths: Location | Iterable[Location],
    settings: Settings | None = None,
    thesaurus: Thesaurus | None = None,
) -> Iterator[Document]:
    """Stream the documents of files, folders or a data frame. Labels stay as they are spelled."""
    reader = CorpusReader(settings or Settings(), thesaurus)
    if is_data_frame(paths):
        name = InputFile(f"the {type(paths).__name__}", settings)
        yield from reader.read(name, FrameSource(paths))
    else:
        for path in [paths] if isinstance(paths, str | PathLike) else paths:
            yield from reader.read(InputFile(path, settings))
    reader.problems.report()


def read_thesaurus(path: Location, settings: Settings | None = None) -> Thesaurus:
    file = InputFile(path, settings)
    problems = Problems(file.settings.strict)
    thesaurus = thesaurus_from([file], problems)
    problems.report()
    return thesaurus


def read_gold(
    path: Location, settings: Settings | None = None, thesaurus: Thesaurus | None = None
) -> Run:
    """Gold labels from labelled documents or qrels. A thesaurus gives each label one spelling."""
    return gold_from(InputFile(path, settings), thesaurus)

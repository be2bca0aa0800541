"""Reads documents, thesauri and gold labels in whatever format a source plugin knows."""

from collections.abc import Iterable, Iterator
from os import PathLike

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.labels import LabelMatching
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.files.options import InputOptions
from mltc_toolkit.formats.documents.corpora import CorpusReader
from mltc_toolkit.formats.records.fields import Columns
from mltc_toolkit.formats.runs.gold import gold_from
from mltc_toolkit.formats.thesauri.reading import thesaurus_from
from mltc_toolkit.registry import Register, hookimpl

Location = str | PathLike[str]

#: The components whose options apply wherever files are read.
READING = (InputOptions, Columns, LabelMatching, "source")


@hookimpl
def register_sources(register: Register) -> None:
    from mltc_toolkit.formats.documents import annif, dublin_core, eu_law, mulan, pdf, plain, xc
    from mltc_toolkit.formats.marc.source import MarcSource
    from mltc_toolkit.formats.records import json_records, tables
    from mltc_toolkit.formats.runs import qrels
    from mltc_toolkit.formats.thesauri import skos

    # The first to recognise a file reads it, so the most particular come first.
    for source in (
        MarcSource,
        pdf.PdfSource,
        dublin_core.DublinCoreSource,
        skos.SkosSource,
        eu_law.TeiSource,
        eu_law.EurlexActSource,
        eu_law.EurlexConceptsSource,
        mulan.MulanLabelsSource,
        mulan.ArffSource,
        json_records.JsonSource,
        xc.XcSource,
        qrels.QrelsSource,
        annif.AnnifVocabularySource,
        annif.AnnifCorpusSource,
        tables.TableSource,
        plain.TextSource,
        plain.LinesSource,
    ):
        register(source)


def read_documents(
    paths: Location | Iterable[Location],
    settings: Settings | None = None,
    thesaurus: Thesaurus | None = None,
) -> Iterator[Document]:
    """Stream the documents of files and folders. Labels stay as the files spell them."""
    reader = CorpusReader(settings or Settings(), thesaurus)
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

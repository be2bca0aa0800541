"""Files and their formats. The readers load on first use, since `--help` needs only `files`."""

import lazy_loader

from mltc_toolkit.core.registry import Register, hookimpl

__getattr__ = lazy_loader.attach_stub(__name__, __file__)[0]


@hookimpl
def register_sources(register: Register) -> None:
    from mltc_toolkit.formats.documents.annif import AnnifCorpusSource
    from mltc_toolkit.formats.documents.dublin_core import DublinCoreSource
    from mltc_toolkit.formats.documents.eurlex57k import EurlexActSource
    from mltc_toolkit.formats.documents.fasttext import FastTextSource
    from mltc_toolkit.formats.documents.frames import ParquetSource
    from mltc_toolkit.formats.documents.jrc_acquis import TeiSource
    from mltc_toolkit.formats.documents.mulan import ArffSource
    from mltc_toolkit.formats.documents.pdf import PdfSource
    from mltc_toolkit.formats.documents.tagged import TaggedSource
    from mltc_toolkit.formats.documents.xc import XcSource
    from mltc_toolkit.formats.marc.source import AuthoritySource, MarcSource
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
        AuthoritySource,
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
        TaggedSource,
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

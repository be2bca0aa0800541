"""Gold labels, from qrels or from labelled documents."""

import numpy as np

from mltc_toolkit.core.labels import relabelled, resolve_labels
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.choosing import choose, reads, recognise
from mltc_toolkit.formats.documents.corpora import CorpusReader
from mltc_toolkit.formats.files.containers import is_container
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.plain import TextSource
from mltc_toolkit.formats.records.tables import TableSource
from mltc_toolkit.formats.runs.qrels import QrelsSource, has_three_columns
from mltc_toolkit.formats.thesauri.annif import AnnifVocabularySource


def gold_from(file: InputFile, thesaurus: Thesaurus | None) -> Run:
    gold = _judgements(file)
    if gold is None:
        reader = CorpusReader(file.settings, thesaurus, labels_only=True)
        gold = Run.from_documents(reader.read(file))
        reader.problems.report()
        if not len(gold.labels):
            remedy = "Give qrels, or name the column of labels with --option columns.labels=NAME"
            raise file.error(None, "no document has a label", remedy)
    return gold if thesaurus is None else resolved_gold(gold, thesaurus, file.settings)


def _judgements(file: InputFile) -> Run | None:
    if is_container(file):
        return None
    source = recognise(file, "judgements", "documents")
    is_general = isinstance(source, AnnifVocabularySource | TableSource) and not file.options.format
    # Plain text has no labels, so say what keeps it from being qrels.
    if isinstance(source, TextSource) or (is_general and has_three_columns(file)):
        return QrelsSource().judgements(file)
    source = choose(file, "judgements", "documents")
    return source.judgements(file) if reads(source, "judgements") else None


def resolved_gold(gold: Run, thesaurus: Thesaurus, settings: Settings) -> Run:
    """One spelling for each concept: the one that the gold labels mostly use."""
    uses = np.bincount(gold.labels, minlength=len(gold.label_ids)).tolist()
    _, ids = resolve_labels(dict(zip(gold.label_ids, uses, strict=True)), thesaurus, settings)
    return relabelled(gold, [ids[label] for label in gold.label_ids])

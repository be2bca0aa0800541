"""The `audit` stage."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.identity import is_complete
from mltc_toolkit.core.labels import label_matrix
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats import Location
from mltc_toolkit.formats.files.names import extension
from mltc_toolkit.formats.files.protection import noting_output, protecting_inputs
from mltc_toolkit.formats.marc.learning import labelled_records
from mltc_toolkit.model.audit.evidence import Pairs
from mltc_toolkit.model.audit.findings import Finding, findings_of
from mltc_toolkit.model.audit.judging import EVEN_ODDS, judge
from mltc_toolkit.model.audit.writing import write_batch, write_table
from mltc_toolkit.model.classifier import Classifier
from mltc_toolkit.model.fitted import option_scope
from mltc_toolkit.model.inputs import Concepts, as_shards
from mltc_toolkit.stages import Shared, settings_for
from mltc_toolkit.stages.inputs import DocumentsLike, optional_thesaurus, stream_documents
from mltc_toolkit.text.detection import resolve_auto
from mltc_toolkit.training.splitting import Splitter

_FOLDS = 5
#: With fewer labelled records, a model knows too little to correct an indexer.
_FEWEST = 20


@protecting_inputs()
def audit(
    documents: DocumentsLike,
    *,
    thesaurus: Concepts | None = None,
    share: float = 0.15,
    output: Location | None = None,
    batch: Location | None = None,
    **shared: Unpack[Shared],
) -> list[Finding]:
    """Find the labels that are probably wrong, and those that are probably missing.

    Each record is judged by a model that has seen neither it nor a copy of it.

    Args:
        documents: The labelled records.
        thesaurus: Their thesaurus. Without one, the labels are those of the records.
        share: Each of the two lists has at most this many findings for each assigned label.
        output: Also write the findings to this file, as CSV or, if it is so named, as xlsx.
        batch: Also write the records that have findings to this file, for the review desk.
        **shared: `language`, `options`, `seed`, `jobs` and `strict`.

    Returns:
        The doubtful labels and then the missing ones, each the surest first.
    """
    if not 0 < share <= 1:
        raise MltcError(f"--share must be above 0 and at most 1, not {share:g}.")
    settings = settings_for(shared, option_scope("stack"))
    given = optional_thesaurus(thesaurus, settings)
    corpus = as_shards(stream_documents(documents, settings, given))
    _check_output("--output", output, (".csv", ".xlsx"))
    _check_output("--batch", batch, (".jsonl",))
    settings, given = resolve_auto(settings, corpus, given)
    records, concepts = labelled_records(corpus.records, given, settings)
    corpus = replace(corpus, records=records)

    assigned = label_matrix(records, concepts)
    is_audited = _audited(records, np.diff(assigned.indptr))
    folds = Splitter.of_documents(corpus, settings).folds(_FOLDS, settings.seed)
    shared["language"] = settings.language
    unfitted = Classifier(thesaurus=concepts, **shared)
    judged = judge(corpus, assigned, folds, is_audited, unfitted, concepts)

    most = max(1, int(share * assigned.nnz))
    likely = judged.lacking.probabilities * ~_are_rejected(judged.lacking, records, concepts)
    doubtful = _surest(judged.doubts, most, "doubtful")
    missing = _surest(likely, most, "missing")
    findings = [
        *findings_of("doubtful", judged.assigned, judged.doubts, doubtful, corpus, concepts),
        *findings_of("missing", judged.lacking, likely, missing, corpus, concepts),
    ]
    log.info(
        f"{is_audited.sum():,} records with {assigned.nnz:,} labels: {len(doubtful):,} are "
        f"doubtful, and {len(missing):,} more are probably missing."
    )
    if output is not None:
        write_table(findings, output)
    if batch is not None:
        write_batch(findings, corpus, batch)
    return findings


def _check_output(flag: str, output: Location | None, suffixes: tuple[str, ...]) -> None:
    """Before the long work, and not after it."""
    if output is None:
        return
    if extension(Path(output)) not in ("", *suffixes):
        raise MltcError(f"{flag} takes a file named {' or '.join(suffixes)}, not {output}.")
    with noting_output(Path(output)):
        pass  # it refuses a file that was read


def _audited(records: Corpus, label_counts: np.ndarray) -> np.ndarray:
    """Marks the records whose labels someone has decided on."""
    is_audited = np.array(list(map(is_complete, records)), bool)
    if (labelled := np.count_nonzero(label_counts[is_audited])) < _FEWEST:
        raise MltcError(f"An audit takes at least {_FEWEST} labelled records, not {labelled}.")
    if waiting := np.count_nonzero(~is_audited):
        log.info(f"{waiting:,} records are not fully labelled yet. They are for predict.")
    return is_audited


def _surest(scores: np.ndarray, most: int, kind: str) -> np.ndarray:
    likely = np.count_nonzero(scores > EVEN_ODDS)
    if likely > most:
        log.info(
            f"{likely - most:,} less sure findings of {kind} labels are left out; see --share."
        )
    return np.argsort(-scores, kind="stable")[: min(likely, most)]


def _are_rejected(pairs: Pairs, records: Corpus, thesaurus: Thesaurus) -> np.ndarray:
    """Marks the labels that a person has already turned down."""
    found = zip(pairs.rows.tolist(), pairs.labels.tolist(), strict=True)
    return np.array([thesaurus.ids[label] in records[row].rejected for row, label in found], bool)

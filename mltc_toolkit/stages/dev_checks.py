"""Notices when a stage learns from documents that do not suit the run that it is applied to."""

from dataclasses import replace

import numpy as np

from mltc_toolkit.core.progress import log
from mltc_toolkit.core.run import Run, positions

#: How many of each document's best labels are compared with the gold.
_DEPTH = 5
#: A gain over chance of this many standard errors is no accident.
_STANDARD_ERRORS = 3


def shared_documents(run: Run, labelled: Run) -> int:
    """How many of the run's documents are among the labelled ones.

    Files without ids all number their documents from 1, so equal numbers prove nothing. They
    count if the run agrees with their labels far better than with their neighbours' labels.
    """
    places = positions(run.document_ids, labelled.document_ids)
    rows = np.flatnonzero(places >= 0)
    numbers = set(map(str, range(max(len(run), len(labelled)) + 1)))
    if not numbers.issuperset(run.document_ids[row] for row in rows.tolist()):
        return len(rows)
    best = run.take(rows).top(_DEPTH)
    hits = _hits(best, labelled.take(places[rows]))
    chance_hits = _hits(best, labelled.take(np.roll(places[rows], 1)))
    gains = hits - chance_hits
    standard_error = np.sqrt(np.square(gains).sum())
    return len(rows) if gains.sum() > _STANDARD_ERRORS * standard_error else 0


def warn_of_shared_documents(run: Run, name: str, labelled: Run, source: str) -> None:
    if count := shared_documents(run, labelled):
        log.warning(
            "Documents of %s that are also in %s: %d of %d. Their own labels leak into the "
            "result, so scores will overrate it. Learn from other documents.",
            name,
            source,
            count,
            len(run),
        )


def warn_of_another_scale(run: Run, dev: Run) -> None:
    best = run.top(1).scores
    outside = (best < dev.scores.min(initial=np.inf)) | (best > dev.scores.max(initial=-np.inf))
    if 2 * outside.sum() > len(best):
        log.warning(
            "Most documents' best scores lie outside the dev run's range. "
            "Both runs must come from one system, with the same propagation."
        )


def _hits(run: Run, gold: Run) -> np.ndarray:
    """Each document's correct labels, with the gold documents taken by position."""
    aligned = replace(gold, document_ids=run.document_ids)
    return np.bincount(run.rows, run.scores_in(aligned) > 0, len(run))

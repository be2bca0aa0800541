"""Makes sure that runs and gold labels speak of the same documents and labels."""

import numpy as np

from mltc_toolkit.core.progress import Problems, log
from mltc_toolkit.core.run import Run, positions
from mltc_toolkit.core.thesaurus import Thesaurus


def only_current(run: Run, thesaurus: Thesaurus) -> Run:
    """A respelled run without the labels that the thesaurus lacks or deprecates."""
    concepts = positions(run.label_ids, thesaurus.ids)
    current = (concepts >= 0) & ~thesaurus.deprecated[concepts]
    return run.where(current[run.labels])


def report_unknown_labels(run: Run, thesaurus: Thesaurus, name: str, strict: bool) -> None:
    problems = Problems(strict)
    for label in run.label_ids:
        if thesaurus.find(label) is None:
            problems.add(f"labels of {name} that are not in the thesaurus", f"'{label}'")
    problems.report()


def report_mismatches(run: Run, gold: Run, name: str, strict: bool) -> None:
    """Say what is missing on either side of an evaluation."""
    problems = Problems(strict)
    for row in np.flatnonzero(positions(gold.document_ids, run.document_ids) < 0).tolist():
        problems.add(
            f"gold documents missing from {name} (scored as having no labels)",
            f"'{gold.document_ids[row]}'",
        )
    for row in np.flatnonzero(positions(run.document_ids, gold.document_ids) < 0).tolist():
        problems.add(
            f"documents of {name} missing from the gold labels (left out)",
            f"'{run.document_ids[row]}'",
        )
    problems.report()


def report_foreign_labels(run: Run, other: Run, name: str, other_name: str) -> None:
    """No shared label at all usually means two spellings of one vocabulary."""
    if run.label_ids and other.label_ids and positions(run.label_ids, other.label_ids).max() < 0:
        log.warning(
            "%s and %s share no label: one has '%s' where the other has '%s'. "
            "--thesaurus matches different spellings of a label.",
            name,
            other_name,
            run.label_ids[0],
            other.label_ids[0],
        )

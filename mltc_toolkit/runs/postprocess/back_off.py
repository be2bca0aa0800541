"""Backs off to a broader class where no narrow one is likely enough."""

from numbers import Real

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.runs.postprocess.policy import Rules, label_positions

_NEAR_CERTAIN = 1 - 1e-12


def check_back_off(probability: float, thesaurus: Thesaurus) -> None:
    if not (isinstance(probability, Real) and 0 < probability < 1):
        raise MltcError(f"--back-off takes a probability above 0 and below 1, not {probability!r}.")
    if not thesaurus.parents.nnz:
        raise MltcError("--back-off needs a thesaurus with broader concepts.")


def backed_off(ranking: Run, probability: float, thesaurus: Thesaurus, rules: Rules) -> Run:
    """For each document, the most specific allowed class that is right with this probability.

    A class is right if the document belongs to it or to a class below it. The ranking's scores
    are the labels' probabilities, and the result's are the classes'.
    """
    branches = _branch_probabilities(ranking, thesaurus).tocoo()
    is_eligible = (branches.data >= probability) & ~thesaurus.deprecated[branches.col]
    if rules.allowed is not None:
        is_eligible &= rules.allowed[branches.col]
    rows = branches.row[is_eligible]
    classes = branches.col[is_eligible]
    scores = branches.data[is_eligible]
    # With several parents, a class can lie nearer the top than one of its own ancestors does.
    # It still has more ancestors.
    specificity = np.diff(thesaurus.ancestors.indptr)[classes]
    order = np.lexsort((classes, -scores, -specificity, rows))
    _, first_of_row = np.unique(rows[order], return_index=True)
    best = order[first_of_row]
    return Run.from_pairs(
        ranking.document_ids, thesaurus.ids, rows[best], classes[best], scores[best]
    )


def _branch_probabilities(ranking: Run, thesaurus: Thesaurus) -> sparse.csr_array:
    """Documents by concepts: the probability that a document has a label in the concept's branch.

    Classes that exclude each other add up, and independent subjects combine by noisy-or. Each
    formula underrates the other case, so the higher one counts.
    """
    labels = label_positions(ranking, thesaurus)
    known = ranking.where(labels >= 0)
    labels = labels[labels >= 0]
    lineages = thesaurus.ancestors + sparse.eye_array(len(thesaurus), format="csr")

    def branch_sums(values: np.ndarray) -> sparse.csr_array:
        return csr(known.offsets, labels, values, len(thesaurus)) @ lineages

    totals = reduce_groups(np.add, known.scores, known.offsets)
    if_exclusive = branch_sums(known.scores / totals.clip(min=1)[known.rows])
    log_none = branch_sums(np.log1p(-known.scores.clip(max=_NEAR_CERTAIN)))
    if_independent = -log_none.expm1()
    return if_exclusive.maximum(if_independent).minimum(1)

"""Merges the retrievers' rankings into each document's candidates."""

from collections.abc import Collection, Iterable

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of, position_in_group
from mltc_toolkit.core.algebra.matrices import csr, masked, with_values
from mltc_toolkit.core.algebra.products import largest_in_rows, pick
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.evidence.extraction.plan import Plan
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.fingerprints import rejected_for

#: Reciprocal rank fusion (Cormack et al. 2009) gives a label weight / (this + its rank).
_RANK_OFFSET = 5
#: Below any retrieved label's score.
_FILLER_SCORE = 1e-9
#: Where a policy allows only some labels, retrievers go this many times as deep to find them.
_DEEPER = 10


def candidates(
    batch: Batch, plan: Plan, retrievers: Collection[Retriever], allowed: np.ndarray | None
) -> sparse.csr_array:
    """Documents by labels, in the thesaurus's order, without those rejected for the same text.

    With a mask of `allowed` labels, the best of those join the usual candidates. The others stay,
    so that features which compare candidates keep their meaning.
    """
    training = batch.training
    count = plan.candidates
    if count == "all":
        pairs = same_for_all(batch, training.most_used, np.ones(len(training.most_used)))
    else:
        fillers = training.most_used if plan.fills_up else np.empty(0, np.int64)
        current = ~training.thesaurus.deprecated
        pairs = fused(batch, retrievers, fillers[:count], current, count, count)
        if allowed is not None:
            allowed = allowed & current
            fillers = fillers[allowed[fillers]]
            pairs += fused(batch, retrievers, fillers[:count], allowed, count, _DEEPER * count)
    if training.rejected.nnz:
        rejected = pick(rejected_for(batch, training), group_of(pairs.indptr), pairs.indices)
        pairs = masked(pairs, rejected == 0)
    pairs.sort_indices()
    return pairs


def fused(
    batch: Batch,
    retrievers: Iterable[Retriever],
    fillers: np.ndarray,
    allowed: np.ndarray,
    count: int,
    depth: int,
) -> sparse.csr_array:
    """Documents by labels: the `count` best of the allowed ones. `fillers` take what is left."""
    scores = same_for_all(batch, fillers, _FILLER_SCORE / np.arange(1, len(fillers) + 1))
    for retriever in retrievers:
        found = retrieved(retriever, batch, depth)
        best = largest_in_rows(masked(found, allowed[found.indices] & (found.data > 0)), count)
        weight = retriever.strength(batch.training)
        ranks = position_in_group(best.indptr).astype(np.float32)
        scores = scores + with_values(best, weight / (_RANK_OFFSET + ranks))
    return largest_in_rows(scores, count)


def same_for_all(batch: Batch, labels: np.ndarray, scores: np.ndarray) -> sparse.csr_array:
    rows = len(batch.documents)
    offsets = np.arange(rows + 1) * len(labels)
    values = np.tile(scores.astype(np.float32), rows)
    return csr(offsets, np.tile(labels, rows), values, len(batch.training.thesaurus))


def retrieved(retriever: Retriever, batch: Batch, depth: int) -> sparse.csr_array:
    found = sparse.csr_array(retriever.retrieve(batch, depth))
    shape = len(batch.documents), len(batch.training.thesaurus)
    if found.shape != shape:
        raise MltcError(
            f"The retriever '{retriever.name}' gave scores of shape {found.shape} for "
            f"{shape[0]} documents and {shape[1]} labels."
        )
    if not np.isfinite(found.data).all():
        raise MltcError(f"The retriever '{retriever.name}' gave NaN or infinity.")
    return found

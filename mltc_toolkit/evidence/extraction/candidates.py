"""Merges the retrievers' rankings into each document's candidates."""

from collections.abc import Collection, Iterable

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of
from mltc_toolkit.core.algebra.matrices import Parts, csr, masked, parts
from mltc_toolkit.core.algebra.products import largest_in_rows, pick, span, summed
from mltc_toolkit.core.algebra.selection import select_largest
from mltc_toolkit.core.compiling import njit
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
    # With few labels, all in use, there is nothing for the retrievers to choose.
    if count == "all" or (
        plan.fills_up and len(training.thesaurus) == len(training.most_used) <= count
    ):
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
    votes = [same_for_all(batch, fillers, _FILLER_SCORE / np.arange(1, len(fillers) + 1))]
    for retriever in retrievers:
        found = retrieved(retriever, batch, depth)
        if len(found.data):
            weight = float(retriever.strength(batch.training))
            votes.append(csr(*_votes(parts(found), allowed, count, weight), len(allowed)))
    return largest_in_rows(summed(votes), count)


@njit(cache=True, nogil=True)
def _votes(found: Parts, allowed: np.ndarray, count: int, weight: float) -> Parts:
    """Each document's best allowed labels, with what their ranks give them."""
    offsets, labels, scores = found
    starts = np.zeros(len(offsets), np.int64)
    best = np.empty(len(labels), np.int32)
    votes = np.empty(len(labels), np.float32)
    for row in range(len(offsets) - 1):
        start = stop = starts[row]
        for entry in span(offsets, row):
            best[stop], votes[stop] = labels[entry], scores[entry]
            stop += allowed[labels[entry]] & (scores[entry] > 0)
        end = starts[row + 1] = min(stop, start + count)
        select_largest(best[start:stop], votes[start:stop], best[start:end], votes[start:end])
        for rank in range(end - start):
            votes[start + rank] = weight / (_RANK_OFFSET + rank)
    return starts, best[: starts[-1]], votes[: starts[-1]]


def same_for_all(batch: Batch, labels: np.ndarray, scores: np.ndarray) -> sparse.csr_array:
    rows = len(batch.documents)
    offsets = np.arange(rows + 1) * len(labels)
    values = scores.astype(np.float32)[None].repeat(rows, 0).ravel()
    return csr(offsets, labels[None].repeat(rows, 0).ravel(), values, len(batch.training.thesaurus))


def retrieved(retriever: Retriever, batch: Batch, depth: int) -> sparse.csr_array:
    found = retriever.retrieve(batch, depth)
    if not isinstance(found, sparse.csr_array):
        found = sparse.csr_array(found)
    shape = len(batch.documents), len(batch.training.thesaurus)
    if found.shape != shape:
        raise MltcError(
            f"The retriever '{retriever.name}' gave scores of shape {found.shape} for "
            f"{shape[0]} documents and {shape[1]} labels."
        )
    if not np.isfinite(found.data).all():
        raise MltcError(f"The retriever '{retriever.name}' gave NaN or infinity.")
    return found

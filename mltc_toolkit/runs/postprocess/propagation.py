"""Score propagation: labels pass part of their score to the labels they are assigned with."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.run import Run, id_key, positions
from mltc_toolkit.runs.postprocess.shares import leading_shares

Form = Literal["normalized", "transposed", "row"]
FORMS: tuple[Form, ...] = get_args(Form)

#: Documents times labels in one dense block, few enough for the processor's cache.
_CELLS = 250_000
#: A label without a score gets minus its input rank, divided by this: in order, yet nearly 0.
_UNSCORED = 1e9


@dataclass(frozen=True, kw_only=True)
class Propagation:
    """Repeats s ← alpha·s + (1 − alpha)·M·s, with s summing to 1 and M from co-occurrence."""

    alpha: float = 0.7
    #: With 0, the run stays as it is.
    iterations: int = 2
    #: How many of a document's best labels pass their score on. None is all of them.
    depth: int | None = 10
    form: Form = "normalized"

    def __post_init__(self) -> None:
        for name, valid, expected in (
            ("alpha", 0 <= self.alpha <= 1, "between 0 and 1"),
            ("iterations", self.iterations >= 0, "0 or more"),
            ("depth", self.depth is None or self.depth >= 1, "1 or more, or all"),
            ("form", self.form in FORMS, " or ".join(FORMS)),
        ):
            if not valid:
                raise MltcError(
                    f"The propagation's {name} must be {expected}, not {getattr(self, name)}."
                )

    def apply(self, run: Run, cooccurrence: Cooccurrence | None = None) -> Run:
        """Every input label and at most `depth` new ones, with their propagated scores.

        Given `cooccurrence`, a document's result depends on no other document.
        Without it, co-occurrence is counted in the run's own top five.
        """
        return Run.concatenate(self.batches(run, cooccurrence))

    def batches(self, run: Run, cooccurrence: Cooccurrence | None = None) -> Iterator[Run]:
        """`apply`, a few documents at a time."""
        if not self.iterations or not len(run.scores):
            yield run
            return
        graph = _graph(cooccurrence or own_cooccurrence(run), self.form)
        # The run's own spelling of a label wins, and labels that the graph lacks follow it.
        spellings = {id_key(label): label for label in (*graph.label_ids, *run.label_ids)}
        label_ids = list(spellings.values())
        nodes = positions(run.label_ids, label_ids)
        size = max(1, _CELLS // max(1, len(graph.label_ids)))
        for start in range(0, len(run), size):
            batch = run.take(np.arange(start, min(start + size, len(run))))
            pairs = self._propagate(batch, nodes[batch.labels], graph)
            yield Run.from_pairs(batch.document_ids, label_ids, *pairs)

    def _propagate(
        self, run: Run, nodes: np.ndarray, graph: "_Graph"
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows, nodes and scores of the output's pairs."""
        shares = leading_shares(run, self.depth)
        linked = nodes < len(graph.label_ids)
        seeds = linked & (shares > 0)
        start = sparse.csr_array(
            (shares[seeds], (run.rows[seeds], nodes[seeds])), (len(run), len(graph.label_ids))
        )
        spread, decay = self._spread(start, graph)

        scores = np.where(linked, 0.0, shares * decay[run.rows])
        totals = spread.sum(axis=1) + reduce_groups(np.add, scores, run.offsets)
        inputs = run.rows[linked], nodes[linked]
        scores[linked] = spread[inputs]
        spread[inputs] = 0
        new_rows, new_nodes = _largest_positive(spread, self.depth)

        totals[totals == 0] = 1
        scores = np.where(scores > 0, scores / totals[run.rows], -(run.ranks + 1) / _UNSCORED)
        return (
            np.concatenate((run.rows, new_rows)),
            np.concatenate((nodes, new_nodes)),
            np.concatenate((scores, spread[new_rows, new_nodes] / totals[new_rows])),
        )

    def _spread(self, start: sparse.csr_array, graph: "_Graph") -> tuple[np.ndarray, np.ndarray]:
        """Unnormalised scores, documents by nodes, and the factor of labels outside the graph."""
        # The first step starts from a few labels; after it, most labels have a score.
        first = self.alpha * start + (1 - self.alpha) * (start @ graph.outflow)
        scores = first.T.toarray(order="C")
        decay = np.full(start.shape[0], float(self.alpha))
        for _ in range(self.iterations - 1):
            # The update is linear, so any scale will do that keeps long chains finite.
            scale = np.maximum(scores.max(axis=0, initial=0), decay)
            scale[scale == 0] = 1
            scores /= scale
            reached = np.flatnonzero(scores.any(axis=1))
            received = graph.outflow[reached].T @ scores[reached]
            scores = self.alpha * scores + (1 - self.alpha) * received
            decay *= self.alpha / scale
        return np.ascontiguousarray(scores.T), decay


def own_cooccurrence(run: Run) -> Cooccurrence:
    """Counted in the run's own top five, for want of labelled documents."""
    top = run.top(5)
    return Cooccurrence.from_run(top.rescored(top.scores))  # rescoring drops unused label ids


class _Graph:
    """`outflow` is M transposed: row j says how much of label j's score flows to each label."""

    def __init__(self, cooccurrence: Cooccurrence, form: Form) -> None:
        self.label_ids = cooccurrence.label_ids
        pairs = cooccurrence.pairs.astype(np.float64)
        totals = pairs.sum(axis=0) if form == "normalized" else cooccurrence.counts
        divide = sparse.diags_array(1 / np.where(totals > 0, totals, 1).astype(np.float64))
        self.outflow = sparse.csr_array(pairs @ divide if form == "row" else divide @ pairs)


# Methods propagate batch after batch over the same co-occurrence.
_graph = lru_cache(maxsize=len(FORMS))(_Graph)


def _largest_positive(values: np.ndarray, count: int | None) -> tuple[np.ndarray, ...]:
    """The rows and columns of each row's `count` largest values, if they are positive."""
    if count is None or count >= values.shape[1]:
        return np.nonzero(values)
    columns = np.argpartition(values, -count, axis=1)[:, -count:]
    rows, places = np.nonzero(np.take_along_axis(values, columns, axis=1))
    return rows, columns[rows, places]

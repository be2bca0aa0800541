"""The paper's tables: rankings, propagation and label sets."""

from collections.abc import Mapping

from mltc_toolkit.experiments.ltr.outcomes import (
    INTERCEPTS,
    RANKINGS,
    TOP,
    Outcome,
    difference,
    score,
)
from mltc_toolkit.experiments.ltr.protocol import Protocol
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.evaluation.significance import ALPHA
from mltc_toolkit.runs.reports.tables import BETTER, WORSE, Cell, Table

Outcomes = Mapping[str, Outcome]

_RANKING_MEASURES = "P@5", "R@5", "F1@5", "microF1@5", "MAP"
_SET_MEASURES = "P", "R", "F1", "microF1", "countRMSE", "countMAE", "countExact"
_THRESHOLDS = {
    "dynamic": "the paper's dynamic threshold",
    "dynamic-f1": "the dynamic threshold, shifted to the best F1",
}


def ranking_table(outcomes: Outcomes) -> Table:
    reference = "jex" if "jex" in outcomes else next(iter(outcomes))
    rows = [
        _row(name, runs["plain"], _RANKING_MEASURES, outcomes[reference]["plain"])
        for name, runs in outcomes.items()
    ]
    return Table("plain", "Plain rankings", ["System", *_RANKING_MEASURES], rows, _marks(reference))


def pairwise_table(outcomes: Outcomes) -> Table:
    tops = {name: runs["plain"].top(TOP) for name, runs in outcomes.items()}
    rows: list[list[Cell]] = []
    for name, run in tops.items():
        cells = [None if other is run else difference(run, "P@5", other) for other in tops.values()]
        rows.append([name, *cells])
    title = "P@5 of each row's system, less that of each column's"
    return Table("pairwise", title, ["System", *tops], rows, _marks("the column's system"))


def propagation_table(outcomes: Outcomes, protocol: Protocol) -> Table:
    rows = []
    for name, runs in outcomes.items():
        scores = _row(name, runs["propagated"], _RANKING_MEASURES, runs["plain"])
        gain = difference(runs["propagated"], "P@5", runs["plain"])
        rows.append([*scores, gain])
    title = (
        f"Propagated rankings, with α = {protocol.alpha:g}, T = {protocol.iterations} "
        f"and depth {protocol.depth}"
    )
    columns = ["System", *_RANKING_MEASURES, "Gain in P@5"]
    return Table("propagated", title, columns, rows, _marks("the same system unpropagated"))


def set_tables(outcomes: Outcomes) -> list[Table]:
    """The plain top five, and then each threshold on each kind of ranking."""
    columns = ["System", *_SET_MEASURES]
    rows = [_row(name, runs["plain"].top(TOP), _SET_MEASURES) for name, runs in outcomes.items()]
    tables = [Table("plain-top", "Plain rankings, cut at the top five", columns, rows)]
    for threshold in INTERCEPTS:
        for ranking in RANKINGS:
            variant = f"{ranking}-{threshold}"
            rows = [
                _row(name, runs[variant], _SET_MEASURES, runs[ranking].top(TOP))
                for name, runs in outcomes.items()
            ]
            title = f"{ranking.capitalize()} rankings, cut by {_THRESHOLDS[threshold]}"
            tables.append(Table(variant, title, columns, rows, _marks("the ranking's top five")))
    return tables


def _row(
    name: str, run: Judged, measures: tuple[str, ...], baseline: Judged | None = None
) -> list[Cell]:
    return [name, *(score(run, measure, baseline) for measure in measures)]


def _marks(baseline: str) -> str:
    return (
        f"{BETTER} better and {WORSE} worse than {baseline} (paired t-test, one tail, p < {ALPHA})."
    )

"""The paper's plots of the features and of propagation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.run import Run
from mltc_toolkit.evidence.extraction.sets import FEATURE_SETS
from mltc_toolkit.experiments.ltr.bench import Bench, System
from mltc_toolkit.experiments.ltr.outcomes import TOP
from mltc_toolkit.runs.evaluation import per_document
from mltc_toolkit.runs.postprocess.propagation import Propagation
from mltc_toolkit.runs.reports.plots import Bars, Lines
from mltc_toolkit.runs.reports.tables import Cell, Table

_ALPHAS = 0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0
_ITERATIONS = 0, 1, 2, 3, 5, 8
#: The rarer label counts at either end share a group, until it has this share of the documents.
_SMALLEST_GROUP = 0.02

#: For each system, settings by documents: the P@5 of every document under every setting.
Sweeps = Mapping[str, np.ndarray]


def feature_importance(bench: Bench, system: System) -> Bars:
    def compute() -> State:
        table = bench.table(system)

        def precision_alone(column: np.ndarray) -> float:
            return float(_precisions(table.to_run(column), bench).mean())

        return {
            "names": list(table.feature_names),
            "alone": np.array(list(map_threads(precision_alone, table.values.T, bench.settings))),
            "weights": bench.trained("svmrank", table).weights(),
        }

    step = bench.folder.step(("importance", bench.key(system)), compute)
    numbered = {name: f"{name} ({place})" for place, name in enumerate(FEATURE_SETS["paper"], 1)}
    rows: list[Sequence[Cell]] = []
    for feature in np.argsort(-step["alone"], kind="stable"):
        name = step["names"][feature]
        precision = float(step["alone"][feature])
        weight = float(step["weights"][feature])
        rows.append([numbered.get(name, name), precision, weight])
    note = (
        "A text feature is named scorer:document side:label side, with the paper's number. Alone, "
        "a feature reorders the candidates. SVM-Rank is trained on all folds; features that say "
        "the same can offset one another's weights."
    )
    columns = ["Feature", "P@5 alone", "SVM-Rank's weight"]
    return Bars(Table("features", "What each feature is worth", columns, rows, note))


def sweep(bench: Bench, system: System, run: Run) -> np.ndarray:
    """Each document's P@5 for each of the alphas, and then for each number of iterations."""
    base = bench.protocol.propagation
    variants = [replace(base, alpha=alpha) for alpha in _ALPHAS]
    variants += [replace(base, iterations=iterations) for iterations in _ITERATIONS]
    # For speed: lower labels pass nothing on, and propagation adds them back if they gain a score.
    leading = run.top(base.depth + 1) if base.depth and base.depth >= TOP else run

    def precisions(propagation: Propagation) -> np.ndarray:
        return _precisions(propagation.apply(leading, bench.split.cooccurrence), bench)

    def compute() -> State:
        with progress(f"Sweeping the propagation of {system.name}"):
            return {"P@5": np.array(list(map_threads(precisions, variants, bench.settings)))}

    return bench.folder.step(("sweep", bench.key(system), variants), compute)["P@5"]


def sweep_plots(bench: Bench, sweeps: Sweeps, styles: Mapping[str, int]) -> list[Lines]:
    protocol = bench.protocol
    means = np.array([values.mean(axis=1) for values in sweeps.values()]).T.tolist()
    rows = [[setting, *row] for setting, row in zip(_ALPHAS + _ITERATIONS, means, strict=True)]
    by_alpha = Table(
        "alpha",
        f"P@5 by α, at T = {protocol.iterations}",
        ["α", *sweeps],
        rows[: len(_ALPHAS)],
        "α is the share of its own score that a label keeps, so 1 is no propagation.",
    )
    by_iterations = Table(
        "iterations",
        f"P@5 by the number of iterations, at α = {protocol.alpha:g}",
        ["Iterations (T)", *sweeps],
        rows[len(_ALPHAS) :],
    )
    return [Lines(table, "P@5", list(sweeps), styles) for table in (by_alpha, by_iterations)]


def label_count_plots(bench: Bench, sweeps: Sweeps, styles: Mapping[str, int]) -> list[Lines]:
    """Empty if nearly all documents have the same number of labels."""
    sizes = bench.split.gold.sizes
    low, high = np.quantile(sizes, [_SMALLEST_GROUP, 1 - _SMALLEST_GROUP], method="nearest")
    if low == high:
        return []
    groups = sizes.clip(low, high)
    group_names = {count: str(count) for count in np.unique(groups).tolist()}
    if sizes.min() < low:
        group_names[low] = f"≤{low}"
    if sizes.max() > high:
        group_names[high] = f"{high}+"

    def plot(name: str, title: str, measure: str, series: Sweeps, note: str) -> Lines:
        rows: list[Sequence[Cell]] = []
        for count, group_name in group_names.items():
            members = groups == count
            means = (float(values[members].mean()) for values in series.values())
            rows.append([group_name, int(members.sum()), *means])
        table = Table(name, title, ["True labels", "Documents", *series], rows, note)
        return Lines(table, measure, list(series), styles)

    by_iterations = {name: values[len(_ALPHAS) :] for name, values in sweeps.items()}
    unpropagated = {name: values[0] for name, values in by_iterations.items()}
    system = "ltr" if "ltr" in sweeps else next(iter(sweeps))
    gains = {
        f"T = {iterations}": precisions - unpropagated[system]
        for iterations, precisions in zip(_ITERATIONS, by_iterations[system], strict=True)
        if iterations > 0
    }
    return [
        plot(
            "label-count",
            "P@5 by the number of true labels",
            "P@5",
            unpropagated,
            "Without propagation. A document with k < 5 labels cannot score above k/5.",
        ),
        plot(
            "label-count-propagated",
            f"What propagation adds to {system}, by the number of true labels",
            "Gain in P@5",
            gains,
            f"At α = {bench.protocol.alpha:g}.",
        ),
    ]


def _precisions(run: Run, bench: Bench) -> np.ndarray:
    return per_document(run.top(TOP), bench.split.gold, "P@5")

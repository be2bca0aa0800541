"""Every system's cross-validated run, and what propagation and the threshold make of it."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Literal

from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.run import Run
from mltc_toolkit.experiments.ltr.bench import Bench, System
from mltc_toolkit.experiments.ltr.protocol import FOLDS, GROUPS
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.evaluation.measures import Measure
from mltc_toolkit.runs.evaluation.significance import Inference
from mltc_toolkit.runs.postprocess.dynamic import DynamicThreshold
from mltc_toolkit.runs.reports.tables import WORSE, Estimate

RANKINGS = "plain", "propagated"
#: The dynamic threshold's intercepts: the paper's, and the toolkit's default.
INTERCEPTS: dict[str, Literal["least-squares", "f1"]] = {
    "dynamic": "least-squares",
    "dynamic-f1": "f1",
}
#: What a ranking is cut at without a threshold, here and in the measures.
TOP = 5

#: A system's runs by variant: "plain", "propagated", "plain-dynamic" and so on.
Outcome = dict[str, Judged]


def cross_validate(bench: Bench, system: System) -> Outcome:
    split, parts = bench.split, {}
    single = [(fold,) for fold in FOLDS]
    with progress(f"Cross-validating {system.name}", len(single) + len(GROUPS)) as advance:
        for folds in (*single, *GROUPS):
            parts[folds] = bench.rank(system, folds)
            advance(1)
    plain = [split.joined({folds: parts[folds] for folds in side}) for side in (single, GROUPS)]
    propagate = partial(bench.protocol.propagation.apply, cooccurrence=split.cooccurrence)
    propagated = list(map_threads(propagate, plain, bench.settings))
    rankings = dict(zip(RANKINGS, (plain, propagated), strict=True))
    runs = {name: run for name, (run, _) in rankings.items()}
    for ranking, (name, intercept) in product(RANKINGS, INTERCEPTS.items()):
        threshold = replace(DynamicThreshold.create(bench.settings), intercept=intercept)
        runs[f"{ranking}-{name}"] = _decided(bench, threshold, *rankings[ranking])
    return {variant: Judged.of(run, split.gold) for variant, run in runs.items()}


def _decided(bench: Bench, threshold: DynamicThreshold, run: Run, by_groups: Run) -> Run:
    split = bench.split
    parts: dict[tuple[int, ...], Run] = {}
    for group in GROUPS:
        for fold in group:
            dev = split.rows(tuple(other for other in group if other != fold))
            threshold.fit(by_groups.take(dev).top(threshold.depth), split.gold.take(dev))
            parts[(fold,)] = threshold.apply(run.take(split.rows((fold,))))
    return split.joined(parts)


def score(run: Judged, measure: str, baseline: Judged | None = None) -> Estimate:
    """With the paper's test against `baseline`, and its p-value for being better."""
    parsed = Measure.parse(measure)
    if baseline is None or baseline is run or not parsed.by_document:
        return Estimate(parsed.score(run))
    both_ways = Inference(one_tailed=True).estimates([[baseline, run], [run, baseline]], [parsed])
    (_, [ours]), (_, [theirs]) = both_ways
    return replace(ours, mark=WORSE) if theirs.mark else ours


def difference(run: Judged, measure: str, baseline: Judged) -> Estimate:
    """How far `run` lies above `baseline`."""
    tested = score(run, measure, baseline)
    return replace(tested, value=tested.value - score(baseline, measure).value)

"""Every system's cross-validated run, and what propagation and the threshold make of it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Literal

from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.run import Run
from mltc_toolkit.experiments.ltr.bench import Bench, System
from mltc_toolkit.experiments.ltr.protocol import FOLDS, GROUPS, Partition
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
    split = bench.split
    single_folds = [(fold,) for fold in FOLDS]
    total = len(single_folds) + len(GROUPS)
    with progress(f"Cross-validating {system.name}", total) as advance:

        def ranked(parts: Iterable[tuple[int, ...]]) -> Run:
            runs = {}
            for folds in parts:
                runs[folds] = bench.rank(system, folds)
                advance(1)
            return split.joined(runs)

        # Each ranking is a pair: the run that is scored, and the one that fits its thresholds.
        plain = [ranked(single_folds), ranked(GROUPS)]
    propagate = partial(bench.protocol.propagation.apply, cooccurrence=split.cooccurrence)
    propagated = list(map_threads(propagate, plain, bench.settings))

    runs = {}
    for ranking, (run, dev_run) in zip(RANKINGS, (plain, propagated), strict=True):
        runs[ranking] = run
        for name, intercept in INTERCEPTS.items():
            threshold = replace(DynamicThreshold.create(bench.settings), intercept=intercept)
            runs[f"{ranking}-{name}"] = _decided(split, threshold, run, dev_run)
    return {variant: Judged.of(run, split.gold) for variant, run in runs.items()}


def _decided(split: Partition, threshold: DynamicThreshold, run: Run, dev_run: Run) -> Run:
    """Cuts each fold by a threshold that is fitted on the other folds of its group."""
    parts: dict[tuple[int, ...], Run] = {}
    for group in GROUPS:
        for fold in group:
            dev_rows = split.rows(tuple(other for other in group if other != fold))
            threshold.fit(dev_run.take(dev_rows).top(threshold.depth), split.gold.take(dev_rows))
            parts[(fold,)] = threshold.apply(run.take(split.rows((fold,))))
    return split.joined(parts)


def score(run: Judged, measure: str, baseline: Judged | None = None) -> Estimate:
    """With the paper's test against `baseline`, and its p-value for being better."""
    parsed = Measure.parse(measure)
    if baseline is None or baseline is run or not parsed.by_document:
        return Estimate(parsed.score(run))
    # A one-tailed test only finds a gain, so a loss takes the same test the other way round.
    comparisons = [[baseline, run], [run, baseline]]
    forwards, backwards = Inference(one_tailed=True).estimates(comparisons, [parsed])
    _, [run_estimate] = forwards
    _, [baseline_estimate] = backwards
    return replace(run_estimate, mark=WORSE) if baseline_estimate.mark else run_estimate


def difference(run: Judged, measure: str, baseline: Judged) -> Estimate:
    """How far `run` lies above `baseline`."""
    tested = score(run, measure, baseline)
    return replace(tested, value=tested.value - score(baseline, measure).value)

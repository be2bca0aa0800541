"""How sure a score is, and whether two runs differ by more than chance."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.runs.evaluation.families import Macro, Statistics
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.evaluation.measures import Measure
from mltc_toolkit.runs.reports.tables import BETTER, WORSE, Estimate

#: The level of the tests' marks. Intervals have the confidence 1 − ALPHA.
ALPHA = 0.05
MOST_RESAMPLES = 1_000_000
#: Differences between values of a measure that are this small come from rounding.
_NOISE = 1e-12
#: Resamples that share one pass over the statistics.
_BLOCK = 16

#: Each measure with the statistics of every run.
Counted = Sequence[tuple[Measure, Sequence[Statistics]]]


@dataclass(frozen=True, kw_only=True)
class Inference:
    """Scores runs, and tests each against a baseline."""

    #: "t" or "randomisation".
    test: str = "t"
    #: Test whether a run is better, not whether it differs.
    one_tailed: bool = False
    holm: bool = False
    #: The position of the run that the others are tested against.
    baseline: int = 0
    intervals: bool = False
    resamples: int = 1000
    settings: Settings = field(default_factory=Settings)

    def __post_init__(self) -> None:
        if self.test not in ("t", "randomisation"):
            raise MltcError(f"Unknown test '{self.test}'. Known: t, randomisation.")
        if not 100 <= self.resamples <= MOST_RESAMPLES:
            raise MltcError(f"--resamples takes 100 to {MOST_RESAMPLES:,}, not {self.resamples}.")

    @property
    def name(self) -> str:
        return "t-tests" if self.test == "t" else "randomisation tests"

    @property
    def manner(self) -> str:
        tails = "one-tailed" if self.one_tailed else "two-tailed"
        return f"{tails}, with Holm's correction" if self.holm else tails

    def estimates(
        self, groups: Sequence[Sequence[Judged]], measures: Sequence[Measure]
    ) -> list[list[list[Estimate]]]:
        """Groups by runs by measures. To Holm's correction, all of their tests are one family."""
        figures = [self._figures(runs, measures) for runs in groups]
        scores, lows, highs, p_values = np.stack(figures, axis=1)
        if self.holm:
            tested = ~np.isnan(p_values)
            p_values[tested] = holm(p_values[tested])
            if self.test == "randomisation" and tested.sum() >= ALPHA * (1 + self.resamples):
                log.warning(
                    "After Holm's correction for %d tests, no p-value from %d resamples can be "
                    "below %g. Raise --resamples.",
                    tested.sum(),
                    self.resamples,
                    ALPHA,
                )
        gains = (scores - scores[:, [self.baseline]]) * [measure.sign for measure in measures]

        def estimate(*at: int) -> Estimate:
            p = p_values[at].item()
            mark = (BETTER if gains[at] > 0 else WORSE) if p < ALPHA else ""
            interval = (lows[at].item(), highs[at].item()) if self.intervals else None
            return Estimate(scores[at].item(), interval, None if math.isnan(p) else p, mark)

        flat = [estimate(*at) for at in np.ndindex(scores.shape)]
        return np.array(flat, object).reshape(scores.shape).tolist()

    def _figures(self, runs: Sequence[Judged], measures: Sequence[Measure]) -> np.ndarray:
        """Scores, lower and upper bounds, and p-values: each runs by measures, NaN if unknown."""
        counted = [(measure, measure.statistics(runs)) for measure in measures]
        documents = len(runs[0].gold)
        others = [run for run in range(len(runs)) if run != self.baseline]
        figures = np.full((4, len(runs), len(measures)), np.nan)
        scores, lows, highs, p_values = figures
        for column, (measure, statistics) in enumerate(counted):
            scores[:, column] = [measure.family.combine(run.sum(axis=1)) for run in statistics]
            if self.test == "t" and measure.by_document:
                p_values[others, column] = self._t_tests(measure, statistics, others)
        if self.intervals:
            lows[:], highs[:] = self._bootstrap(counted, scores, documents)
        if self.test == "randomisation" and others:
            p_values[others] = self._randomisation(counted, scores, others, documents)
        return figures

    def _t_tests(
        self, measure: Measure, statistics: Sequence[Statistics], others: Sequence[int]
    ) -> list[float]:
        merits = [measure.sign * values[is_counted > 0] for values, is_counted in statistics]
        tails = 1 if self.one_tailed else 2
        return [paired_t_test(merits[run], merits[self.baseline], tails) for run in others]

    def _bootstrap(self, counted: Counted, scores: np.ndarray, documents: int) -> np.ndarray:
        """Percentile intervals, from documents that are drawn with replacement."""

        def resample(random: np.random.Generator) -> list[list[np.ndarray]]:
            draws = random.integers(documents, size=(_BLOCK, documents))
            times_drawn = [np.bincount(draw, minlength=documents) for draw in draws]
            weights = np.stack(times_drawn, axis=1).astype(np.float64)
            return [
                [measure.family.combine(run @ weights) for run in statistics]
                for measure, statistics in counted
            ]

        samples = self._repeated(resample)
        bounds = np.quantile(samples, [ALPHA / 2, 1 - ALPHA / 2], axis=0)
        # A resample lacks many rare labels, which shifts a mean over labels.
        is_macro = [isinstance(measure.family, Macro) for measure, _ in counted]
        centred = (bounds + scores - np.median(samples, axis=0)).clip(0, 1)
        return np.where(is_macro, centred, bounds)

    def _randomisation(
        self, counted: Counted, scores: np.ndarray, others: Sequence[int], documents: int
    ) -> np.ndarray:
        """Fisher's test: each document's results swap runs with probability one half."""
        paired = [
            (measure, [_Pair(statistics[run], statistics[self.baseline]) for run in others])
            for measure, statistics in counted
        ]

        def resample(random: np.random.Generator) -> list[list[np.ndarray]]:
            swaps = random.integers(2, size=(documents, _BLOCK), dtype=bool).astype(np.float64)
            return [
                [pair.difference(measure, swaps) for pair in pairs] for measure, pairs in paired
            ]

        signs = np.array([measure.sign for measure, _ in counted])
        gains = signs * self._repeated(resample)
        observed = signs * (scores[others] - scores[self.baseline])
        if not self.one_tailed:
            gains = np.abs(gains)
            observed = np.abs(observed)
        # The observed assignment is one of those that are possible, so p is never 0.
        return (1 + (gains >= observed - _NOISE).sum(axis=0)) / (1 + self.resamples)

    def _repeated(
        self, resample: Callable[[np.random.Generator], list[list[np.ndarray]]]
    ) -> np.ndarray:
        """Resamples by runs by measures, from blocks of measures by runs by resamples."""
        count = math.ceil(self.resamples / _BLOCK)
        streams = np.random.default_rng(self.settings.seed).spawn(count)
        blocks = list(map_threads(resample, streams, self.settings))
        return np.concatenate(blocks, axis=2).T[: self.resamples]


class _Pair:
    """The statistics of a run and of its baseline."""

    def __init__(self, run: Statistics, baseline: Statistics) -> None:
        self._run = run.sum(axis=1)[:, None]
        self._baseline = baseline.sum(axis=1)[:, None]
        self._changes = run - baseline

    def difference(self, measure: Measure, swaps: np.ndarray) -> np.ndarray:
        """The run's score less the baseline's, for each column of documents to swap."""
        moved = self._changes @ swaps
        combine = measure.family.combine
        return combine(self._run - moved) - combine(self._baseline + moved)


def paired_t_test(values: np.ndarray, baseline: np.ndarray, tails: int = 2) -> float:
    """The p-value, from two runs' values on the same documents.

    Two tails test whether the means differ, and one whether that of `values` is higher.
    Equal runs, or a single document, are no evidence: they give 1.
    """
    from scipy.special import stdtr

    differences = values - baseline
    if len(differences) < 2 or np.abs(differences).max() < _NOISE:
        return 1.0
    error = differences.std(ddof=1) / math.sqrt(len(differences))
    t = differences.mean() / error if error else math.copysign(math.inf, differences[0])
    degrees = len(differences) - 1
    return float(stdtr(degrees, -t) if tails == 1 else 2 * stdtr(degrees, -abs(t)))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values, which bound the chance of any false finding among them."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    tests_left = np.arange(len(p_values), 0, -1)
    adjusted[order] = np.maximum.accumulate(p_values[order] * tests_left).clip(max=1)
    return adjusted

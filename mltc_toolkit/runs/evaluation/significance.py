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
    """Scores runs, and tests each against the first."""

    #: "t" or "randomisation".
    test: str = "t"
    #: Test whether a run is better, not whether it differs.
    one_tailed: bool = False
    holm: bool = False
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
        scores, lows, highs, p_values = np.stack([self._of(runs, measures) for runs in groups], 1)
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
        gains = (scores - scores[:, :1]) * [_sign(measure) for measure in measures]

        def estimate(*at: int) -> Estimate:
            p = p_values[at].item()
            mark = (BETTER if gains[at] > 0 else WORSE) if p < ALPHA else ""
            interval = (lows[at].item(), highs[at].item()) if self.intervals else None
            return Estimate(scores[at].item(), interval, None if math.isnan(p) else p, mark)

        flat = [estimate(*at) for at in np.ndindex(scores.shape)]
        return np.array(flat, object).reshape(scores.shape).tolist()

    def _of(self, runs: Sequence[Judged], measures: Sequence[Measure]) -> np.ndarray:
        """Scores, lower and upper bounds, and p-values: each runs by measures, NaN if unknown."""
        counted = [(measure, measure.statistics(runs)) for measure in measures]
        results = np.full((4, len(runs), len(measures)), np.nan)
        scores, lows, highs, p_values = results
        for column, (measure, statistics) in enumerate(counted):
            scores[:, column] = [measure.family.combine(own.sum(axis=1)) for own in statistics]
            if self.test == "t" and measure.by_document:
                baseline, *others = (_sign(measure) * own[0][own[1] > 0] for own in statistics)
                tails = 1 if self.one_tailed else 2
                p_values[1:, column] = [paired_t_test(own, baseline, tails) for own in others]
        if self.intervals:
            lows[:], highs[:] = self._bootstrap(counted, scores)
        if self.test == "randomisation" and len(runs) > 1:
            p_values[1:] = self._randomisation(counted, scores)
        return results

    def _bootstrap(self, counted: Counted, scores: np.ndarray) -> np.ndarray:
        """Percentile intervals, from documents that are drawn with replacement."""
        documents = counted[0][1][0].shape[1]

        def resample(random: np.random.Generator) -> list[list[np.ndarray]]:
            draws = random.integers(documents, size=(_BLOCK, documents))
            times = np.stack([np.bincount(own, minlength=documents) for own in draws], axis=1)
            weights = times.astype(np.float64)
            return [[m.family.combine(own @ weights) for own in runs] for m, runs in counted]

        samples = self._repeated(resample)
        bounds = np.quantile(samples, [ALPHA / 2, 1 - ALPHA / 2], axis=0)
        # A resample lacks many rare labels, which shifts a mean over labels.
        macro = [isinstance(measure.family, Macro) for measure, _ in counted]
        centred = (bounds + scores - np.median(samples, axis=0)).clip(0, 1)
        return np.where(macro, centred, bounds)

    def _randomisation(self, counted: Counted, scores: np.ndarray) -> np.ndarray:
        """Fisher's test: each document's results swap runs with probability one half."""
        documents = counted[0][1][0].shape[1]
        pairs = [
            (measure, [_Pair(own, baseline) for own in others])
            for measure, (baseline, *others) in counted
        ]

        def resample(random: np.random.Generator) -> list[list[np.ndarray]]:
            swaps = random.integers(2, size=(documents, _BLOCK), dtype=bool).astype(np.float64)
            return [[pair.difference(m, swaps) for pair in own] for m, own in pairs]

        signs = np.array([_sign(measure) for measure, _ in counted])
        gains, observed = signs * self._repeated(resample), signs * (scores[1:] - scores[0])
        if not self.one_tailed:
            gains, observed = np.abs(gains), np.abs(observed)
        # The observed assignment is one of those that are possible, so p is never 0.
        return (1 + (gains >= observed - _NOISE).sum(axis=0)) / (1 + self.resamples)

    def _repeated(
        self, resample: Callable[[np.random.Generator], list[list[np.ndarray]]]
    ) -> np.ndarray:
        """Resamples by runs by measures, from blocks of measures by runs by resamples."""
        streams = np.random.default_rng(self.settings.seed).spawn(
            math.ceil(self.resamples / _BLOCK)
        )
        blocks = list(map_threads(resample, streams, self.settings))
        return np.concatenate(blocks, axis=2).T[: self.resamples]


class _Pair:
    """The statistics of a run and of its baseline."""

    def __init__(self, run: Statistics, baseline: Statistics) -> None:
        self._run, self._baseline = run.sum(axis=1)[:, None], baseline.sum(axis=1)[:, None]
        self._changes = run - baseline

    def difference(self, measure: Measure, swaps: np.ndarray) -> np.ndarray:
        """The run's score less the baseline's, for each column of documents to swap."""
        moved, combine = self._changes @ swaps, measure.family.combine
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
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    tests_left = np.arange(len(p_values), 0, -1)
    adjusted[order] = np.maximum.accumulate(p_values[order] * tests_left).clip(max=1)
    return adjusted


def _sign(measure: Measure) -> int:
    return -1 if measure.lower_is_better else 1

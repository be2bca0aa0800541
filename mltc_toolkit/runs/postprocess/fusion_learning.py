"""Learns on dev runs how much each system's scores and ranks say about a label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.odds import sigmoid
from mltc_toolkit.core.run import Run
from mltc_toolkit.learners.solvers.curves import LogisticCurves
from mltc_toolkit.runs.evaluation import Measure
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.evaluation.significance import ALPHA, paired_t_test
from mltc_toolkit.runs.postprocess.fusion import Pool

_FOLDS = 3
#: A fit takes at most about this many pairs: enough for its few dozen weights.
_MOST_PAIRS = 100_000


@dataclass(frozen=True, eq=False)
class LearnedFusion:
    """A logistic model with a curve for each run's score and one for its rank."""

    curves: LogisticCurves
    #: Each dev run's score, and the fusion's in cross-validation.
    run_scores: list[float]
    fused_score: float
    #: The number of the best dev run, and whether the fusion is significantly better.
    best: int
    helps: bool

    @classmethod
    def fit(cls, runs: Sequence[Run], gold: Run, measure: Measure) -> Self:
        """From the systems' runs on the gold's documents, and a measure with a value for each."""
        pool = Pool.of(runs)
        signals = _signals(pool)
        rows = pool.pairs.rows
        correct = pool.pairs.scores_in(gold.relevant()) > 0
        step = max(1, len(rows) // _MOST_PAIRS)
        sampled = (rows // _FOLDS) % step == 0
        folds = rows % _FOLDS

        def fit_on(kept: np.ndarray) -> LogisticCurves:
            return LogisticCurves.fit([signal[kept] for signal in signals], correct[kept])[0]

        held_out = np.zeros(len(rows))
        for fold in range(_FOLDS):
            in_fold = folds == fold
            curves = fit_on(sampled & ~in_fold)
            held_out[in_fold] = curves.log_odds([signal[in_fold] for signal in signals])

        alone = [measure.values(Judged.of(run, gold)) for run in runs]
        fused = measure.values(Judged.of(pool.pairs.rescored(held_out), gold))
        run_scores = [float(values.mean()) for values in alone]
        best = int(np.argmax(run_scores))
        helps = paired_t_test(fused, alone[best], tails=1) < ALPHA
        return cls(fit_on(sampled), run_scores, float(fused.mean()), best, helps)

    def apply(self, runs: Sequence[Run]) -> Run:
        """Each label's probability of being correct, or the best run if fusion does not help."""
        if not self.helps:
            return runs[self.best]
        pool = Pool.of(runs)
        return pool.pairs.rescored(sigmoid(self.curves.log_odds(_signals(pool))))


def _signals(pool: Pool) -> list[np.ndarray]:
    """For each run: whether it has the pair, and if so its score and its rank."""
    signals = []
    for number, run in enumerate(pool.runs):
        # arcsinh keeps the order of the scores, and the differences of huge ones finite.
        for values in (np.arcsinh(run.scores), -np.log1p(run.ranks)):
            signals.append(pool.spread(number, values, absent=np.nan))
        signals.append(pool.spread(number, np.ones(len(run.scores))))
    return signals

"""Whether two runs differ by more than chance."""

import math

import numpy as np

from mltc_toolkit.evaluation.judged import Judged
from mltc_toolkit.evaluation.measures import Measure

#: Differences between values of a measure that are this small come from rounding.
_NOISE = 1e-12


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
    freedom = len(differences) - 1
    return float(stdtr(freedom, -t) if tails == 1 else 2 * stdtr(freedom, -abs(t)))


def compare(run: Judged, baseline: Judged, measure: Measure, tails: int) -> float:
    """The p-value for two runs on the same gold labels. One tail tests whether `run` is better."""
    sign = -1 if measure.lower_is_better else 1
    return paired_t_test(sign * measure.values(run), sign * measure.values(baseline), tails)

"""What each signal earns on held-out documents, by drop-column importance."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.learners.rankers.library import import_lightgbm

#: With fewer true labels than these among the rows, the measure is mostly noise.
_FEWEST_TRUE = 3000
#: The sample has about 6,000 true rows, and three false ones for each.
_TRUE_ROWS = 6000
_FALSE_PER_TRUE = 3
#: Small, quick trees stand in for the ranker.
_TREES = 25
_PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.3,
    "num_leaves": 12,
    "min_data_in_leaf": 100,
    "lambda_l2": 10,
    "max_bin": 31,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


class Earning(NamedTuple):
    #: The share by which the log loss rises without the signal. Chance moves it by about 0.005.
    loss_increase: float
    #: The signal's share of the gain of all splits, in the trees that have every signal.
    gain: float


def earnings(
    table: FeatureTable,
    owners: np.ndarray,
    signals: Mapping[str, Sequence[str]],
    settings: Settings,
) -> dict[str, Earning]:
    """Trees learn from half of the documents, and are judged on the others.

    `signals` has each one's columns. `owners` numbers the table's documents, since one may be there
    twice. A table too small to tell gives nothing.
    """
    is_true = table.grades > 0
    if len(signals) < 2 or is_true.sum() < _FEWEST_TRUE:
        return {}
    lightgbm = import_lightgbm()
    true_rate = min(1, _TRUE_ROWS / is_true.sum())
    false_rate = min(1, _FALSE_PER_TRUE * true_rate * is_true.sum() / max(1, (~is_true).sum()))
    chances = np.where(is_true, true_rate, false_rate)
    sample = np.flatnonzero(np.random.default_rng(settings.seed).random(len(chances)) < chances)
    values = table.values[sample]
    outcomes = is_true[sample]
    is_training = owners[table.rows[sample]] % 2 == 0

    rows = lightgbm.Dataset(values[is_training], outcomes[is_training], params=_PARAMETERS)
    judged = values[~is_training]
    signs = np.where(outcomes[~is_training], 1, -1)

    def train(is_used: np.ndarray) -> tuple[float, np.ndarray]:
        """The log loss with some of the columns, and each column's gain."""
        usable = {"interaction_constraints": [np.flatnonzero(is_used).tolist()]}
        trees = lightgbm.train(_PARAMETERS | usable, rows, _TREES, keep_training_booster=True)
        log_odds = trees.predict(judged, raw_score=True, num_threads=1)
        return float(np.logaddexp(0, -signs * log_odds).mean()), trees.feature_importance("gain")

    whole, gains = train(np.ones(values.shape[1], bool))

    def earning(columns: Sequence[str]) -> Earning:
        is_its = np.isin(table.feature_names, columns)
        gain = float(gains[is_its].sum() / max(gains.sum(), 1e-9))
        loss = train(~is_its)[0] if gain else whole
        return Earning(loss / whole - 1, gain)

    return dict(zip(signals, map_threads(earning, signals.values(), settings), strict=True))

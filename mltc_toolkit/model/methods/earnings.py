"""What each signal earns on held-out documents, by drop-column importance."""

from collections.abc import Mapping, Sequence

import numpy as np

from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.learners.rankers.library import import_lightgbm

#: With fewer true labels than these among the rows, the measure is mostly noise.
_FEWEST_TRUE = 3000
#: The sample has about 12,000 true rows, and three false ones for each.
_TRUE_ROWS = 12_000
_FALSE_PER_TRUE = 3
#: Small, quick trees stand in for the ranker.
_TREES = 40
_PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.2,
    "num_leaves": 12,
    "min_data_in_leaf": 100,
    "lambda_l2": 10,
    "max_bin": 31,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


def earnings(
    table: FeatureTable,
    owners: np.ndarray,
    signals: Mapping[str, Sequence[str]],
    settings: Settings,
) -> dict[str, float]:
    """For each signal, the share by which the log loss rises without its columns.

    The trees learn from half of the documents and are judged on the others. `owners` numbers the
    table's documents, since one may be there twice. A table too small to tell gives nothing.
    """
    is_true = table.grades > 0
    if not signals or is_true.sum() < _FEWEST_TRUE:
        return {}
    lightgbm = import_lightgbm()
    true_rate = min(1, _TRUE_ROWS / is_true.sum())
    false_rate = min(1, _FALSE_PER_TRUE * true_rate * is_true.sum() / max(1, (~is_true).sum()))
    chances = np.where(is_true, true_rate, false_rate)
    sample = np.flatnonzero(np.random.default_rng(settings.seed).random(len(chances)) < chances)
    values = table.values[sample]
    outcomes = is_true[sample]
    is_training = owners[table.rows[sample]] % 2 == 0

    def loss_without(dropped: Sequence[str]) -> float:
        kept = values[:, ~np.isin(table.feature_names, dropped)]
        rows = lightgbm.Dataset(kept[is_training], outcomes[is_training], params=_PARAMETERS)
        trees = lightgbm.train(_PARAMETERS, rows, _TREES)
        log_odds = trees.predict(kept[~is_training], raw_score=True, num_threads=1)
        return float(np.logaddexp(0, np.where(outcomes[~is_training], -log_odds, log_odds)).mean())

    whole, *losses = map_threads(loss_without, [[], *signals.values()], settings)
    return {name: loss / whole - 1 for name, loss in zip(signals, losses, strict=True)}

"""Where a run goes wrong: by document, by label and by pair of labels."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mltc_toolkit.core.run import Run
from mltc_toolkit.runs.evaluation.judged import Judged, label_sets
from mltc_toolkit.runs.evaluation.measures import SET_FORMULAS, Measure

#: A run with more than this many times the gold labels is a ranking, not sets of labels.
_RANKING = 3
_USUAL_CUTOFF = 5
_NEARLY_ALL = 0.9


def is_ranking(judged: Judged) -> bool:
    return len(judged.run.labels) > _RANKING * len(judged.gold.labels)


def has_rankings(runs: Sequence[Judged]) -> bool:
    """Whether a run is far longer than the gold, or the runs are cut at different depths."""
    depths = {int(judged.run.sizes.max()) for judged in runs if _has_fixed_depth(judged.run)}
    return len(depths) > 1 or any(map(is_ranking, runs))


def _has_fixed_depth(run: Run) -> bool:
    """Whether nearly all documents have the same number of labels, and more than one."""
    depth = run.sizes.max()
    return bool(depth > 1 and np.mean(run.sizes == depth) >= _NEARLY_ALL)


def assigned_cutoff(judged: Judged, measures: Sequence[Measure]) -> int | None:
    """How many of a document's labels count as assigned. None is all of them."""
    cutoffs = [measure.k for measure in measures if measure.k]
    if len(cutoffs) < len(measures) and not is_ranking(judged):
        return None
    return cutoffs[0] if cutoffs else _USUAL_CUTOFF


def missed_and_wrong(judged: Judged) -> tuple[Run, Run]:
    """The gold labels that the run lacks, and the run's labels that the gold lacks."""
    run = judged.run
    gold = judged.gold
    found = np.isin(_pair_keys(gold), _pair_keys(run)[judged.correct])
    return gold.where(~found), run.where(~judged.correct)


def confusions(judged: Judged) -> sparse.coo_array:
    """Labels by labels: the documents that miss the one and wrongly get the other."""
    missed, wrong = map(label_sets, missed_and_wrong(judged))
    return sparse.coo_array(missed.T @ wrong)


def label_figures(judged: Judged) -> dict[int, dict[str, float]]:
    """The counts, P, R and F1 of every label that is true or predicted, most often true first."""
    true, predicted, correct = judged.label_counts()
    columns = {"gold": true, "predicted": predicted, "correct": correct}
    columns |= {name: formula(true, predicted, correct) for name, formula in SET_FORMULAS.items()}
    used = np.flatnonzero(true + predicted).tolist()
    ids = judged.run.label_ids
    return {
        label: {name: values[label].item() for name, values in columns.items()}
        for label in sorted(used, key=lambda label: (-true[label], ids[label]))
    }


def _pair_keys(run: Run) -> np.ndarray:
    return run.rows * len(run.label_ids) + run.labels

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


def is_ranking(judged: Judged) -> bool:
    return len(judged.run.labels) > _RANKING * len(judged.gold.labels)


def assigned_cutoff(judged: Judged, measures: Sequence[Measure]) -> int | None:
    """How many of a document's labels count as assigned. None is all of them."""
    cutoffs = [measure.k for measure in measures if measure.k]
    if len(cutoffs) < len(measures) and not is_ranking(judged):
        return None
    return cutoffs[0] if cutoffs else _USUAL_CUTOFF


def missed_and_wrong(judged: Judged) -> tuple[Run, Run]:
    """The gold labels that the run lacks, and the run's labels that the gold lacks."""
    run, gold = judged.run, judged.gold
    found = np.isin(_pair_keys(gold), _pair_keys(run)[judged.correct])
    return gold.where(~found), run.where(~judged.correct)


def confusions(judged: Judged) -> sparse.coo_array:
    """Labels by labels: the documents that miss the one and wrongly get the other."""
    missed, wrong = map(label_sets, missed_and_wrong(judged))
    return sparse.coo_array(missed.T @ wrong)


def label_figures(judged: Judged) -> dict[int, dict[str, float]]:
    """The counts, P, R and F1 of every label that is true or predicted, most often true first."""
    true, predicted, correct = counts = judged.label_counts()
    columns = {"gold": true, "predicted": predicted, "correct": correct}
    columns |= {name: formula(*counts) for name, formula in SET_FORMULAS.items()}
    used, ids = np.flatnonzero(true + predicted).tolist(), judged.run.label_ids
    return {
        label: {name: values[label].item() for name, values in columns.items()}
        for label in sorted(used, key=lambda label: (-true[label], ids[label]))
    }


def _pair_keys(run: Run) -> np.ndarray:
    return run.rows * len(run.label_ids) + run.labels

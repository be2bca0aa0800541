"""The compiled inner loops of the rankers."""

import numpy as np

from mltc_toolkit.core.compiling import njit


@njit(cache=True, nogil=True)
def discounted_gains(
    scores: np.ndarray, offsets: np.ndarray, gains: np.ndarray, discount_sums: np.ndarray
) -> np.ndarray:
    """Each document's DCG. Few rows have a gain, so counting the rows above them beats a sort.

    Tied rows share their places' discounts, which makes the order of the rows irrelevant.
    """
    totals = np.zeros(len(offsets) - 1)
    for document in range(len(totals)):
        start = offsets[document]
        document_scores = scores[start : offsets[document + 1]]
        for row in range(len(document_scores)):
            if gains[start + row] > 0:
                score = document_scores[row]
                above = tied = 0
                for other in range(len(document_scores)):
                    above += document_scores[other] > score
                    tied += document_scores[other] == score
                discount = (discount_sums[above + tied] - discount_sums[above]) / tied
                totals[document] += gains[start + row] * discount
    return totals


@njit(cache=True, nogil=True)
def pairwise_hinge(
    scores: np.ndarray, offsets: np.ndarray, grades: np.ndarray, huber_width: float
) -> tuple[float, np.ndarray]:
    """The hinge loss over each document's (better, worse) pairs, and its gradient.

    The hinge's corner is rounded over a width of `huber_width`. The pairs are never stored.
    """
    loss = 0.0
    gradient = np.zeros(len(scores))
    for document in range(len(offsets) - 1):
        start = offsets[document]
        end = offsets[document + 1]
        lowest = np.inf
        for row in range(start, end):
            lowest = min(lowest, grades[row])
        for better in range(start, end):
            if grades[better] > lowest:
                for worse in range(start, end):
                    violation = 1 - scores[better] + scores[worse]
                    if violation > 0 and grades[worse] < grades[better]:
                        slope = min(violation / huber_width, 1.0)
                        loss += slope * (violation - slope * huber_width / 2)
                        gradient[better] -= slope
                        gradient[worse] += slope
    return loss, gradient


@njit(cache=True, nogil=True)
def ensemble_scores(
    values: np.ndarray,
    roots: np.ndarray,
    weights: np.ndarray,
    columns: np.ndarray,
    split_or_leaf_values: np.ndarray,
    lefts: np.ndarray,
) -> np.ndarray:
    """Each row's score from RankLib's trees, summed in single precision as RankLib does."""
    scores = np.zeros(len(values), np.float32)
    for row in range(len(values)):
        for tree in range(len(roots)):
            node = roots[tree]
            while columns[node] >= 0:  # a leaf has no column
                goes_right = values[row, columns[node]] > split_or_leaf_values[node]
                node = lefts[node] + goes_right  # the right child follows the left one
            scores[row] += np.float64(split_or_leaf_values[node]) * weights[tree]
    return scores

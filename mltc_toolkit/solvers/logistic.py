"""Ridge logistic regression on a few dense columns, plus an offset for each of many groups."""

import numpy as np
from scipy import sparse

_MOST_STEPS = 50
_TOLERANCE = 1e-3


def sigmoid(odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(odds / 2)) / 2


def fit_platt(scores: np.ndarray, outcomes: np.ndarray) -> list[float]:
    """The slope and bias of a sigmoid that makes scores probabilities, in the same order."""
    design = np.column_stack((scores, np.ones(len(scores))))
    # The penalty keeps it finite where a few documents separate perfectly.
    none = np.zeros(len(scores), np.int64)
    (slope, bias), _ = fit_logistic(design, np.full(2, 0.1), none, 1e12, outcomes)
    return [max(float(slope), 0.05), float(bias)]


def fit_logistic(
    design: np.ndarray,
    penalties: np.ndarray,
    groups: np.ndarray,
    group_penalty: float,
    outcomes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The weights and offsets of `design @ weights + offsets[groups]`, by Newton's method.

    A row is in one group, so the offsets' block of the Hessian is diagonal and is eliminated
    first. A step then costs no more with thousands of groups than with none.
    """
    rows = np.arange(len(groups))
    shape = (groups.max(initial=0) + 1, len(groups))
    members = sparse.csr_array((np.ones(len(groups)), (groups, rows)), shape)

    def loss(weights: np.ndarray, offsets: np.ndarray) -> float:
        odds = design @ weights + offsets[groups]
        penalty = penalties @ weights**2 + group_penalty * offsets @ offsets
        return np.logaddexp(0, odds).sum() - odds[outcomes].sum() + penalty / 2

    weights, offsets = np.zeros(design.shape[1]), np.zeros(shape[0])
    current = loss(weights, offsets)
    for _ in range(_MOST_STEPS):
        p = sigmoid(design @ weights + offsets[groups])
        errors, curvature = p - outcomes, p * (1 - p)
        weighted = design * curvature[:, None]
        cross, diagonal = members @ weighted, members @ curvature + group_penalty
        group_step = (members @ errors + group_penalty * offsets) / diagonal
        step = np.linalg.solve(
            design.T @ weighted + np.diag(penalties) - (cross.T / diagonal) @ cross,
            errors @ design + penalties * weights - group_step @ cross,
        )
        group_step -= cross @ step / diagonal
        while (reached := loss(weights - step, offsets - group_step)) > current:
            step, group_step = step / 2, group_step / 2
        weights, offsets = weights - step, offsets - group_step
        if current - reached < _TOLERANCE:
            break
        current = reached
    return weights, offsets

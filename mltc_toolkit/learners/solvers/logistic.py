"""Ridge logistic regression on a few dense columns, for calibration."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.odds import sigmoid

_MOST_STEPS = 50
_TOLERANCE = 1e-3
#: Keeps Platt's fit finite where a few documents separate perfectly.
_PLATT_PENALTY = 0.1
_LEAST_SLOPE = 0.05


def fit_platt(scores: np.ndarray, outcomes: np.ndarray) -> list[float]:
    """The slope and bias of a sigmoid that makes scores probabilities, in the same order."""
    return fit_sigmoid(
        [scores], outcomes, prior=[0.0], penalty=_PLATT_PENALTY, least=[_LEAST_SLOPE]
    )


def fit_sigmoid(
    signals: Sequence[np.ndarray],
    outcomes: np.ndarray,
    prior: Sequence[float],
    penalty: float,
    least: Sequence[float],
) -> list[float]:
    """Platt scaling of several signals: a weight for each, and then the bias.

    A ridge `penalty` draws the weights towards their `prior`, and none falls below its `least`.
    """
    from scipy.optimize import minimize

    design = np.column_stack((*signals, np.ones(len(outcomes))))
    centre = np.array([*prior, 0.0])
    penalties = np.array([*[penalty] * len(signals), _PLATT_PENALTY])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = design @ weights
        pull = penalties * (weights - centre)
        value = _log_loss(log_odds, outcomes) + pull @ (weights - centre) / 2
        gradient = (sigmoid(log_odds) - outcomes) @ design + pull
        return value, gradient

    bounds = [(lowest, None) for lowest in (*least, None)]
    return minimize(loss, centre, method="L-BFGS-B", jac=True, bounds=bounds).x.tolist()


def fit_logistic(
    design: np.ndarray,
    penalties: np.ndarray,
    groups: np.ndarray,
    group_penalty: float,
    outcomes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The weights and offsets of `design @ weights + offsets[groups]`, by Newton's method.

    A row is in one group, so the offsets' block of the Hessian is diagonal and is eliminated
    first. A step then costs no more with thousands of groups than with none. SciPy's L-BFGS-B
    takes several times as long on such overlapping columns.
    """
    rows = np.arange(len(groups))
    shape = (groups.max(initial=0) + 1, len(groups))
    members = sparse.csr_array((np.ones(len(groups)), (groups, rows)), shape)

    def loss(weights: np.ndarray, offsets: np.ndarray) -> float:
        penalty = penalties @ weights**2 + group_penalty * offsets @ offsets
        return _log_loss(design @ weights + offsets[groups], outcomes) + penalty / 2

    weights = np.zeros(design.shape[1])
    offsets = np.zeros(shape[0])
    current = loss(weights, offsets)
    for _ in range(_MOST_STEPS):
        probabilities = sigmoid(design @ weights + offsets[groups])
        errors = probabilities - outcomes
        gradient = errors @ design + penalties * weights
        group_gradient = members @ errors + group_penalty * offsets

        # The Hessian's three blocks: weights by weights, groups by weights, and the diagonal.
        curvature = probabilities * (1 - probabilities)
        weighted = design * curvature[:, None]
        hessian = design.T @ weighted + np.diag(penalties)
        cross = members @ weighted
        diagonal = members @ curvature + group_penalty

        schur_complement = hessian - (cross.T / diagonal) @ cross
        group_step = group_gradient / diagonal
        step = np.linalg.solve(schur_complement, gradient - group_step @ cross)
        group_step -= cross @ step / diagonal

        # Backtracking line search.
        while (reached := loss(weights - step, offsets - group_step)) > current:
            step /= 2
            group_step /= 2
        weights -= step
        offsets -= group_step
        if current - reached < _TOLERANCE:
            break
        current = reached
    return weights, offsets


def _log_loss(log_odds: np.ndarray, outcomes: np.ndarray) -> float:
    return np.logaddexp(0, log_odds).sum() - log_odds @ outcomes

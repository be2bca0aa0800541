"""Scales each feature within each document, as LETOR's query-level normalisation does."""

from typing import Literal

import numpy as np

from mltc_toolkit.core.algebra.groups import group_of, reduce_groups

Normalization = Literal["minmax", "sum", "none"]


def normalized(values: np.ndarray, offsets: np.ndarray, how: Normalization) -> np.ndarray:
    """What cannot be scaled, being the same in all of a document's rows, becomes 0."""
    if how == "none":
        return values
    rows = group_of(offsets)
    lowest = reduce_groups(np.minimum, values, offsets)
    if how == "minmax":
        values = values - lowest[rows]
        divisors = reduce_groups(np.maximum, values, offsets)
    else:
        values = values - lowest.clip(max=0)[rows]
        divisors = reduce_groups(np.add, values, offsets)
    return values / np.where(divisors > 0, divisors, 1)[rows]

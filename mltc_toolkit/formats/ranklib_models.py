"""RankLib's model files: a `## Title` line, more `##` lines, then the model."""

import math

import numpy as np

from mltc_toolkit.formats.letor_rows import MOST_FEATURES


def title_of(text: str) -> str:
    first = text.lstrip().partition("\n")[0]
    return first.removeprefix("##").strip() if first.startswith("##") else ""


def body_of(text: str) -> str:
    return "\n".join(line for line in text.split("\n") if not line.lstrip().startswith("##"))


def format_linear(title: str, weights: np.ndarray) -> str:
    pairs = (f"{feature}:{weight!r}" for feature, weight in enumerate(weights.tolist(), 1))
    return f"## {title}\n{' '.join(pairs)}\n"


def parse_linear(text: str) -> tuple[np.ndarray, float]:
    """The weights and the intercept, which has the id 0. A repeated id's weights add."""
    weights: dict[int, float] = {}
    for pair in body_of(text).split():
        feature, _, value = pair.partition(":")
        try:
            number, weight = int(feature), float(value)
        except ValueError:
            raise ValueError(f"{pair[:40]!r} is not a FEATURE:WEIGHT pair") from None
        if not 0 <= number <= MOST_FEATURES:
            raise ValueError(f"{number} is not a feature id")
        if not math.isfinite(weight):
            raise ValueError(
                f"feature {number} has the weight {value}, which RankLib gives when one feature "
                "ranks all its training rows perfectly"
            )
        weights[number] = weights.get(number, 0.0) + weight
    if not any(weights):
        raise ValueError("it has no weights")
    dense = np.array([weights.get(number, 0.0) for number in range(max(weights) + 1)])
    return dense[1:], float(dense[0])

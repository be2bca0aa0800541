"""RankLib's model files: a `## Title` line, more `##` lines, then the model."""

import math
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

import numpy as np

from mltc_toolkit.core.progress import log
from mltc_toolkit.formats.features.letor_rows import MOST_FEATURES


def title_of(text: str) -> str:
    """In lower case, as RankLib ignores the case."""
    first = text.partition("\n")[0]
    return first.removeprefix("##").strip().lower() if first.startswith("##") else ""


def body_of(text: str) -> str:
    lines = (line for line in text.split("\n") if not line.lstrip().startswith("##"))
    if not (body := "\n".join(lines).strip()):
        raise ValueError("the model is empty")
    return body


def heading_of(text: str) -> str:
    return "\n".join(line for line in text.split("\n") if line.startswith("##"))


def format_linear(heading: str, weights: np.ndarray, intercept: float) -> str:
    pairs = [f"{feature}:{weight!r}" for feature, weight in enumerate(weights.tolist(), 1)]
    if title_of(heading) == "linear regression":  # which alone has, and must have, an intercept
        pairs.insert(0, f"0:{intercept!r}")
    return f"{heading}\n{' '.join(pairs)}\n"


def parse_linear(text: str) -> tuple[np.ndarray, float]:
    """The weights and the intercept, which has the id 0. A repeated id's weights add."""
    terms = [_term(pair) for pair in body_of(text).split()]
    if title_of(text) == "adarank":
        terms = _finite_rounds(terms)
    weights: dict[int, float] = {}
    for feature, weight in terms:
        if not math.isfinite(weight):
            raise ValueError(f"feature {feature} has no finite weight")
        weights[feature] = weights.get(feature, 0.0) + weight
    dense = np.array([weights.get(number, 0.0) for number in range(max(weights) + 1)])
    return dense[1:], float(dense[0])


def _term(pair: str) -> tuple[int, float]:
    feature, _, weight = pair.partition(":")
    with suppress(ValueError):
        if 0 <= int(feature) <= MOST_FEATURES:
            return int(feature), float(weight)
    raise ValueError(f"{pair[:40]!r} is not a FEATURE:WEIGHT pair")


def _finite_rounds(rounds: list[tuple[int, float]]) -> list[tuple[int, float]]:
    """RankLib's AdaRank divides by zero on a perfect feature, and after an underflow."""
    feature, weight = rounds[0]
    if weight == math.inf:
        log.warning(
            "Feature %d is perfect to RankLib, with an infinite weight. It ranks alone.", feature
        )
        return [(feature, 1.0)]
    finite = list(takewhile(lambda term: math.isfinite(term[1]), rounds))
    if 0 < len(finite) < len(rounds):
        log.warning(
            "RankLib's weights are finite only up to round %d. The rest are left out.", len(finite)
        )
    return finite or rounds


class Ensemble(NamedTuple):
    """Weighted trees as flat arrays of nodes."""

    roots: np.ndarray
    weights: np.ndarray
    #: A split's column, or -1 for a leaf.
    columns: np.ndarray
    #: A split's threshold, or a leaf's output.
    split_or_leaf_values: np.ndarray
    #: The node for values up to the threshold. The next node takes the others.
    lefts: np.ndarray


def parse_ensembles(text: str) -> list[Ensemble]:
    """One ensemble for MART and LambdaMART, and one a bag for a random forest."""
    from defusedxml.ElementTree import fromstring

    try:
        found = fromstring(f"<model>{body_of(text)}</model>").findall("ensemble")
    except ParseError as error:
        raise ValueError("its trees are cut off, or not well-formed XML") from error
    if not found:
        raise ValueError("it has no <ensemble>")
    return [_flatten(ensemble.findall("tree")) for ensemble in found]


def _flatten(trees: list[Element]) -> Ensemble:
    nodes = [node for tree in trees for node in tree.findall("split")]
    if not trees or len(nodes) != len(trees):
        raise ValueError("an ensemble needs trees, each with one root")
    columns = []
    numbers = []
    lefts = []
    for node in nodes:  # grows as children are met
        children = node.findall("split")
        column = int(node.findtext("feature", "0")) - 1
        if len(children) != (0 if column == -1 else 2) or not -1 <= column < MOST_FEATURES:
            raise ValueError("a split needs a feature and two branches")
        columns.append(column)
        numbers.append(float(node.findtext("threshold" if children else "output", "")))
        lefts.append(len(nodes))
        nodes += children
    weights = np.array([float(tree.get("weight", "")) for tree in trees], np.float32)
    return Ensemble(
        np.arange(len(trees)),
        weights,
        np.array(columns),
        np.array(numbers, np.float32),
        np.array(lefts),
    )

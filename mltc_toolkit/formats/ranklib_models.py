"""RankLib's model files: a `## Title` line, more `##` lines, then the model."""

import math
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

import numpy as np

from mltc_toolkit.core.progress import log
from mltc_toolkit.formats.letor_rows import MOST_FEATURES


def title_of(text: str) -> str:
    """In lower case, as RankLib ignores the case."""
    first = text.partition("\n")[0]
    return first.removeprefix("##").strip().lower() if first.startswith("##") else ""


def body_of(text: str) -> str:
    lines = (line for line in text.split("\n") if not line.lstrip().startswith("##"))
    if not (body := "\n".join(lines).strip()):
        raise ValueError("the model is empty")
    return body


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
        if weight == math.inf and 0 < number <= MOST_FEATURES:
            log.warning(
                "Feature %d has an infinite weight, as RankLib gives a feature that ranks all "
                "training rows perfectly. It ranks alone.",
                number,
            )
            weights = {number: 1.0}
            break
        if not (0 <= number <= MOST_FEATURES and math.isfinite(weight)):
            raise ValueError(f"{pair[:40]!r} is not a feature's id and a finite weight")
        weights[number] = weights.get(number, 0.0) + weight
    dense = np.array([weights.get(number, 0.0) for number in range(max(weights) + 1)])
    return dense[1:], float(dense[0])


class Ensemble(NamedTuple):
    """Weighted trees as flat arrays of nodes."""

    roots: np.ndarray
    weights: np.ndarray
    #: A split's column, or -1 for a leaf.
    columns: np.ndarray
    #: A split's threshold, or a leaf's output.
    numbers: np.ndarray
    #: The node for values up to the threshold. The next node takes the others.
    lefts: np.ndarray


def parse_ensembles(text: str) -> list[Ensemble]:
    """One ensemble for MART and LambdaMART, and one a bag for a random forest."""
    from defusedxml.ElementTree import fromstring

    try:
        found = fromstring(f"<model>{body_of(text)}</model>").findall("ensemble")
    except ParseError as error:
        raise ValueError(f"its trees are not well-formed XML: {error.msg.split(':')[0]}") from None
    if not found:
        raise ValueError("it has no <ensemble>")
    return [_flatten(ensemble.findall("tree")) for ensemble in found]


def _flatten(trees: list[Element]) -> Ensemble:
    nodes = [node for tree in trees for node in tree.findall("split")]
    if not trees or len(nodes) != len(trees):
        raise ValueError("an ensemble needs trees, each with one root")
    columns, numbers, lefts = [], [], []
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

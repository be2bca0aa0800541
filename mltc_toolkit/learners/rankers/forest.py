"""Evaluates LightGBM's small trees many times as fast as LightGBM, and without importing it.

This is QuickScorer (Lucchese et al. 2015): a row starts with a bit for each leaf, every split
that it fails clears the leaves on that split's left, and the first bit left is its leaf. No
step branches, so the processor takes many rows at once.
"""

import re
from functools import cached_property

import numpy as np

from mltc_toolkit.core.compiling import njit

MOST_LEAVES = 32
_ROWS_AT_ONCE = 256
#: A de Bruijn sequence: multiplied by each of the 32 single bits, its top five bits all differ.
#: A leaf's value is stored in that slot, so finding it takes no count of trailing zeros.
_DE_BRUIJN = np.uint32(0x077CB531)
_SLOTS = (_DE_BRUIJN << np.arange(MOST_LEAVES, dtype=np.uint32)) >> 27


class Forest:
    def __init__(self, model: str) -> None:
        """From LightGBM's text, for numeric splits without missing values."""
        trees_text, _, _ = model.partition("\nend of trees")
        _header, *blocks = re.split(r"\nTree=\d+\n", trees_text)
        nodes = (len(blocks), MOST_LEAVES - 1)
        self.features = np.zeros(nodes, np.int64)
        self.thresholds = np.full(nodes, np.inf, np.float32)
        #: For each split, a bit for each leaf on its left.
        self.masks = np.zeros(nodes, np.uint32)
        self.leaves = np.zeros((len(blocks), MOST_LEAVES))
        self.splits = np.zeros(len(blocks), np.int64)
        self.feature_count = int(re.findall(r"\nmax_feature_idx=(\d+)", model)[0]) + 1
        #: For each split and side: its tree, its leaves, its feature, and its change of the score.
        self._steps: list[tuple[int, slice, int, float]] = []
        for tree, block in enumerate(blocks):
            fields = (line.partition("=") for line in block.splitlines())
            self._read_tree(tree, {name: values.split() for name, _, values in fields})

    def scores(self, values: np.ndarray) -> np.ndarray:
        by_feature = np.require(values.T, np.float32, ["C", "W"])  # as extraction lays them out
        return _scores(
            by_feature, self.features, self.thresholds, self.masks, self.leaves, self.splits
        )

    def contributions(self, values: np.ndarray) -> np.ndarray:
        """Each split's change of the expected score, credited to its feature (Saabas's method)."""
        goes_right = values[:, self.features] > self.thresholds
        reachable = ~np.bitwise_or.reduce(goes_right * self.masks, axis=2)
        trailing_zeros = ~reachable & (reachable - np.uint32(1))
        exit_leaves = np.bitwise_count(trailing_zeros)
        trees = np.arange(len(self.leaves))
        return self._leaf_contributions[trees, exit_leaves].sum(axis=1)

    @cached_property
    def _leaf_contributions(self) -> np.ndarray:
        """For each tree and leaf, what each feature's splits added on the way down."""
        credited = np.zeros((*self.leaves.shape, self.feature_count), np.float32)
        for tree, leaves, feature, change in self._steps:
            credited[tree, leaves, feature] += change
        return credited

    def _read_tree(self, tree: int, fields: dict[str, list[str]]) -> None:
        features = list(map(int, fields["split_feature"]))
        if not all(0 <= feature < self.feature_count for feature in features):
            raise IndexError("a split names no feature")
        self.splits[tree] = len(features)
        self.features[tree, : len(features)] = features
        self.thresholds[tree, : len(features)] = _rounded_down(fields["threshold"])
        # LightGBM numbers leaves -1, -2, ..., so they index this list from its end.
        node_values = list(map(float, fields["internal_value"] + fields["leaf_value"][::-1]))

        def visit(node: int, first: int) -> int:
            """Number the node's leaves from `first`, and return the next free number."""
            if node < 0:
                self.leaves[tree, _SLOTS[first]] = node_values[node]
                return first + 1
            left = int(fields["left_child"][node])
            right = int(fields["right_child"][node])
            middle = visit(left, first)
            end = visit(right, middle)
            self.masks[tree, node] = (1 << middle) - (1 << first)
            for child, leaves in ((left, slice(first, middle)), (right, slice(middle, end))):
                change = node_values[child] - node_values[node]
                self._steps.append((tree, leaves, features[node], change))
            return end

        root = 0 if features else -1  # a tree without splits is one leaf
        visit(root, 0)


def _rounded_down(thresholds: list[str]) -> np.ndarray:
    """As float32 numbers that send each float32 value the same way as LightGBM's float64 ones."""
    exact = np.array(thresholds, np.float64)
    nearest = exact.astype(np.float32)
    return np.where(nearest > exact, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@njit(cache=True, nogil=True)
def _scores(
    values: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    masks: np.ndarray,
    leaves: np.ndarray,
    splits: np.ndarray,
) -> np.ndarray:
    """`values` is features by rows."""
    scores = np.zeros(values.shape[1])
    columns = np.zeros((len(values), _ROWS_AT_ONCE), np.float32)
    cleared = np.empty(_ROWS_AT_ONCE, np.uint32)
    for start in range(0, len(scores), _ROWS_AT_ONCE):
        sums = scores[start : start + _ROWS_AT_ONCE]
        lanes = (len(sums) + 31) // 32 * 32  # whole vectors leave no slow remainder
        for feature in range(len(values)):
            for row in range(len(sums)):
                columns[feature, row] = values[feature, np.uint64(start + row)]
        for tree in range(len(leaves)):
            cleared[:lanes] = 0
            for node in range(splits[tree]):
                feature = features[tree, node]
                threshold = thresholds[tree, node]
                mask = masks[tree, node]
                for row in range(lanes):
                    cleared[row] |= mask if columns[feature, row] > threshold else np.uint32(0)
            for row in range(len(sums)):
                exit_bit = (cleared[row] + np.uint32(1)) & ~cleared[row]  # the lowest zero
                slot = np.uint32(exit_bit * _DE_BRUIJN) >> np.uint32(27)
                sums[row] += leaves[tree, slot]
    return scores

"""Support for a label from the document's other likely labels."""

import numpy as np

from mltc_toolkit.algebra.groups import group_of, members_of, reduce_groups
from mltc_toolkit.algebra.products import largest_in_rows, pair_dots, pick
from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.features import linear
from mltc_toolkit.features.base import Feature
from mltc_toolkit.features.batch import Batch
from mltc_toolkit.features.neighbours import ballots
from mltc_toolkit.text.profiles import Profiles

_LIKELY = 8


class Support(Feature):
    """Co-occurrence with, and closeness in the thesaurus to, the other likely labels."""

    name = "support"
    columns = (
        *("given-mean", "given-max", "implies-mean", "implies-max", "never"),
        *("parent", "child", "sibling", "agreeing-text", "agreeing-title"),
    )
    reads = ("linear", "neighbours-text", "neighbours-title")

    def fit(self, profiles: Profiles) -> None:
        self.together = Cooccurrence.from_matrix(profiles.thesaurus.ids, profiles.assigned).pairs

    def score(self, batch: Batch) -> np.ndarray:
        profiles, thesaurus = batch.profiles, batch.profiles.thesaurus
        belief = linear.belief(batch.values("linear")[:, 0])
        beliefs = batch.matrix(belief)
        likely = largest_in_rows(beliefs, _LIKELY)
        # Each candidate meets each likely label of its document.
        entries, offsets = members_of(likely.indptr, batch.rows)
        own, other = batch.labels[group_of(offsets)], likely.indices[entries]
        weight = likely.data[entries] * (own != other)
        order = np.argsort(other, kind="stable")
        both = np.empty(len(order), np.float32)
        both[order] = pick(self.together, other[order], own[order])
        total = reduce_groups(np.add, weight, offsets).clip(min=1e-6)
        given = weight * both / (profiles.popularity[other] + 1)
        implies = weight * both / (profiles.popularity[own] + 1)
        parents = pair_dots(beliefs, thesaurus.parents, batch.rows, batch.labels)
        children = pair_dots(beliefs, thesaurus.children, batch.rows, batch.labels)
        family = pair_dots(beliefs @ thesaurus.parents, thesaurus.parents, batch.rows, batch.labels)
        count = thesaurus.parents.indptr[batch.labels + 1] - thesaurus.parents.indptr[batch.labels]
        return np.column_stack(
            (
                reduce_groups(np.add, given, offsets) / total,
                reduce_groups(np.maximum, given, offsets),
                reduce_groups(np.add, implies, offsets) / total,
                reduce_groups(np.maximum, implies, offsets),
                reduce_groups(np.add, weight * (both == 0), offsets),
                parents,
                children,
                (family - count * belief).round(4),
                self._agreeing(batch, belief, "neighbours-text"),
                self._agreeing(batch, belief, "neighbours-title"),
            )
        )

    def _agreeing(self, batch: Batch, belief: np.ndarray, neighbours: str) -> np.ndarray:
        """Neighbours' votes, each weighted by how well its labels agree with the likely ones."""
        nearest = self.inputs[neighbours].nearest(batch)
        voters, pairs = ballots(batch, nearest)
        rows, sizes = group_of(nearest.indptr), batch.profiles.assigned.indptr
        overlap = np.bincount(voters, belief[pairs], nearest.nnz)
        expected = reduce_groups(np.add, belief, batch.offsets)
        dice = 2 * overlap / (sizes[nearest.indices + 1] - sizes[nearest.indices] + expected[rows])
        weights = (dice * nearest.data) ** 4
        weights /= reduce_groups(np.add, weights, nearest.indptr).clip(min=1e-20)[rows]
        return np.bincount(pairs, weights[voters], len(batch.labels))

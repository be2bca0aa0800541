"""Votes from the most similar labelled documents."""

import numpy as np

from mltc_toolkit.core.algebra.groups import group_of, position_in_group, reduce_groups
from mltc_toolkit.core.algebra.products import pick
from mltc_toolkit.core.explanation import Explanation, SimilarDocument
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.neighbours.index import (
    NeighbourIndex,
    TextNeighbours,
    TitleNeighbours,
    relative_to_best,
    row_shares,
)
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.training.batch import Batch

#: A vote weighs the neighbour's similarity to this power. With the broad one all neighbours have
#: a say, and with the sharp one only those that are nearly as close as the nearest.
_BROAD, _DATED, _SHARP = 2, 5, 12
#: Neighbours within about this many years count as equally close in date.
_SAME_TIME = 0.25


class NeighbourVotes(Feature):
    index: Uses[NeighbourIndex]
    columns = ("closest", "rank", "top-5", "broad", "sharp", "dated", "lead", "nearness")

    def score(self, batch: Batch) -> np.ndarray:
        nearest = self.index.nearest(batch)
        voters, pairs = self.index.votes(batch)
        rows = group_of(nearest.indptr)
        ranks = position_in_group(nearest.indptr)

        def vote_share(weights: np.ndarray) -> np.ndarray:
            return np.bincount(pairs, row_shares(nearest, weights)[voters], len(batch.labels))

        closest = np.zeros(len(batch.labels), np.float32)
        np.maximum.at(closest, pairs, nearest.data[voters])
        rank = np.zeros(len(batch.labels))
        np.maximum.at(rank, pairs, (1 / (1 + ranks))[voters])
        nearness = reduce_groups(np.maximum, nearest.data, nearest.indptr)[batch.rows]
        relative = relative_to_best(nearest)
        years = np.nan_to_num(np.abs(batch.days[rows] - batch.training.days[nearest.indices]) / 365)
        return self.by_column(
            {
                "closest": closest,
                "rank": rank,
                "top-5": vote_share(relative**_BROAD * (ranks < 5)),
                "broad": vote_share(relative**_BROAD),
                "sharp": vote_share(relative**_SHARP),
                "dated": vote_share(relative**_DATED / (_SAME_TIME + years)),
                "lead": closest - nearness,
                "nearness": nearness,
            }
        )

    def explain(self, batch: Batch, label: int) -> Explanation:
        nearest = self.index.nearest(batch)
        training = batch.training
        has_label = pick(training.assigned, nearest.indices, np.full(nearest.nnz, label)) > 0
        similar = zip(nearest.indices[has_label][:3], nearest.data[has_label], strict=False)
        return Explanation(
            documents=[
                SimilarDocument(
                    id=training.ids[row], title=training.titles[row], similarity=float(value)
                )
                for row, value in similar
            ]
        )


class TextVotes(NeighbourVotes):
    """Votes of the labelled documents with the most similar text."""

    name = "neighbours-text"
    index = Uses(TextNeighbours)


class TitleVotes(NeighbourVotes):
    """Votes of the labelled documents with the most similar title, or first words."""

    name = "neighbours-title"
    index = Uses(TitleNeighbours)

"""Votes from the most similar labelled documents."""

import numpy as np

from mltc_toolkit.core.algebra.matrices import Parts, parts
from mltc_toolkit.core.algebra.products import pick, span
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.explanation import Explanation, SimilarDocument
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.neighbours.index import NeighbourIndex, TextNeighbours, TitleNeighbours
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
        nearest = parts(self.index.nearest(batch))
        days = batch.days, batch.training.days
        return _tally(nearest, *self.index.votes(batch), batch.offsets, *days).T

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


@njit(cache=True, nogil=True, error_model="numpy")
def _tally(
    nearest: Parts,
    voters: np.ndarray,
    pairs: np.ndarray,
    offsets: np.ndarray,
    days: np.ndarray,
    training_days: np.ndarray,
) -> np.ndarray:
    """Columns by pairs. The votes come in the order of the neighbours, the nearest first."""
    starts, neighbours, cosines = nearest
    columns = np.zeros((8, offsets[-1]), np.float32)
    closest, rank, lead, nearness = columns[0], columns[1], columns[6], columns[7]
    shares = columns[2:6]
    vote = 0
    for row in range(len(offsets) - 1):
        if starts[row] == starts[row + 1]:
            continue
        best = cosines[starts[row]]
        totals = np.zeros(len(shares))
        for voter in range(starts[row], starts[row + 1]):
            place = voter - starts[row]
            relative = cosines[voter] / max(best, 1e-9)
            years = abs(days[row] - training_days[neighbours[voter]]) / 365
            dated = relative**_DATED / (_SAME_TIME + (0 if np.isnan(years) else years))
            weights = relative**_BROAD * (place < 5), relative**_BROAD, relative**_SHARP, dated
            for kind in range(len(weights)):
                totals[kind] += weights[kind]
            while vote < len(voters) and voters[vote] == voter:
                voted = np.uint64(pairs[vote])
                closest[voted] = max(closest[voted], cosines[voter])
                rank[voted] = max(rank[voted], 1 / (1 + place))
                for kind in range(len(weights)):
                    shares[kind, voted] += weights[kind]
                vote += 1
        for pair in span(offsets, row):
            lead[pair], nearness[pair] = closest[pair] - best, best
            for kind in range(len(totals)):
                shares[kind, pair] /= max(totals[kind], 1e-9)
    return columns

"""A label's chance by fixed formulas, which hold before there is anything to train on."""

import numpy as np

from mltc_toolkit.core.algebra.groups import group_of, reduce_groups, sizes_of
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.names.score import NameScore
from mltc_toolkit.evidence.neighbours.index import TextNeighbours
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.text.counts import inverse_frequency
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.texts import TEXT

#: A neighbour's vote weighs its similarity to this power.
_SHARPNESS = 4
#: A vote for no label. It grows where documents are few: similarity then rests on common words.
_ABSTENTION = 0.02
_ABSTENTION_OF_ONE = 2.0
#: Votes add log-odds in proportion to their share up to a small one, and then to its logarithm.
_VOTES_WEIGHT = 3.0
_SMALL_SHARE = 0.1


class Heuristic(Feature):
    """Log-odds by a fixed formula: from the label's names alone, and with the neighbours' votes."""

    name = "heuristic"
    columns = ("names", "all")
    needs_labels = False
    log_odds_column = "all"
    scorer = Uses(NameScore)
    neighbours = Uses(TextNeighbours)

    def score(self, batch: Batch) -> np.ndarray:
        names = self.scorer.log_odds(batch, self.scorer.matcher.pairs(batch))
        votes = _VOTES_WEIGHT * np.log1p(self._vote_shares(batch) / _SMALL_SHARE)
        return self.by_column({"names": names, "all": names + votes})

    def explain(self, batch: Batch, label: int) -> Explanation:
        whole_words = self.scorer.matcher.words_behind(batch, label)
        return Explanation(words=whole_words or self.scorer.ngrams.words_behind(batch, label))

    def _vote_shares(self, batch: Batch) -> np.ndarray:
        nearest = self.neighbours.nearest(batch)
        voters, pairs = self.neighbours.votes(batch)
        cosines = nearest.data * np.sqrt(_known_share(batch))[group_of(nearest.indptr)]
        weights = cosines**_SHARPNESS
        abstention = _ABSTENTION + _ABSTENTION_OF_ONE / max(1, len(batch.training))
        totals = reduce_groups(np.add, weights, nearest.indptr) + abstention
        return np.bincount(pairs, weights[voters], len(batch.labels)) / totals[batch.rows]


def _known_share(batch: Batch) -> np.ndarray:
    """How much of each text's squared TF-IDF weight lies on terms of the labelled documents.

    A cosine leaves the other terms out, so beside few documents one common word can make it 1.
    """
    field = batch.training.field(TEXT)
    counts = batch.counts("text", field)
    squares = field.idf[counts.indices] ** 2
    known = reduce_groups(np.add, counts.data * squares, counts.indptr)
    known_tokens = reduce_groups(np.add, counts.data * (squares > 0), counts.indptr)
    unknown = sizes_of(batch.tokens("text").offsets) - known_tokens
    return known / (1e-9 + known + unknown * inverse_frequency(np.zeros(1), field.texts) ** 2)

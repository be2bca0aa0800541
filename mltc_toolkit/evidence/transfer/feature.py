"""A label's probabilities in the passages of a text, by a model of shorter documents."""

import numpy as np

from mltc_toolkit.core.algebra.groups import reduce_groups, sizes_of
from mltc_toolkit.core.algebra.products import pick
from mltc_toolkit.core.algebra.selection import rank_in_group
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.names.matcher import NameMatcher
from mltc_toolkit.evidence.transfer.reader import PassageReader
from mltc_toolkit.training.batch import Batch

#: The probability of a label that was no candidate of the other model.
_FLOOR = 1e-3
#: What each value adds to the log-odds of `stack`'s formula, with a weak and with a strong model
#: of short documents. A strong one knows what names are worth, so theirs are taken back out. The
#: weights are from logistic regressions on training sets: Finna's, and those of three others.
_WEIGHTS = {
    "constant": (2.1, 1.8),
    "names": (-0.6, -0.97),
    "pooled": (0.42, 0.6),
    "lead": (0.42, 0.6),
    "whole": (0.25, 0.6),
    "first": (0.03, 0.2),
    "rarity": (0.8, 0.0),
}
#: The held-out R-precision of such a weak and such a strong model. Between them, weights are mixed.
_PRECISIONS = 0.5, 0.75


class Transfer(Feature):
    """What the model of short documents makes of the whole text, and of its passages."""

    name = "transfer"
    columns = (
        *("pooled", "mean", "peak", "first", "whole", "lead", "rank", "passages"),
        *("short-documents", "own-documents", "name-precision", "name-recall", "log-odds"),
    )
    needs_labels = False
    log_odds_column = "log-odds"
    reads = ("heuristic",)

    def __init__(self, reader: PassageReader) -> None:
        self.reader = reader

    def score(self, batch: Batch) -> np.ndarray:
        reading = self.reader.read(batch)

        def logarithm(probabilities: np.ndarray) -> np.ndarray:
            return np.log(probabilities + _FLOOR)

        pooled = logarithm(batch.pick(reading.pooled(0.5)))
        values = {
            "pooled": pooled,
            "mean": logarithm(batch.pick(reading.pooled(1))),
            "peak": logarithm(batch.pick(reading.pooled(3)) ** (1 / 3)),
            "first": logarithm(pick(reading.by_passage, reading.offsets[batch.rows], batch.labels)),
            "whole": logarithm(batch.pick(reading.by_document)),
            "lead": pooled - reduce_groups(np.maximum, pooled, batch.offsets)[batch.rows],
            "rank": rank_in_group(pooled, batch.offsets),
            "passages": np.log(sizes_of(reading.offsets))[batch.rows],
            "short-documents": np.log1p(self.reader.popularity()[batch.labels]),
            "own-documents": np.log1p(batch.training.popularity[batch.labels]),
            "rarity": _rarity(self.reader.popularity())[batch.labels],
            "names": batch.column("heuristic", "names"),
            "constant": np.ones(len(pooled)),
        }
        names = self.reader.resource(NameMatcher)
        unknown = np.zeros(len(pooled))
        values["name-precision"] = names.precision["text"][batch.labels] if names else unknown
        values["name-recall"] = names.recall["text"][batch.labels] if names else unknown
        # Any model of titles is strong for a text that has a title.
        has_title = np.array([bool(document.title) for document in batch.documents])
        precisions = np.where(has_title, _PRECISIONS[-1], self.reader.rp_at_5)
        log_odds = sum(
            np.interp(precisions, _PRECISIONS, weights)[batch.rows] * values[name]
            for name, weights in _WEIGHTS.items()
        )
        return self.by_column(values | {"log-odds": log_odds})

    def explain(self, batch: Batch, label: int) -> Explanation:
        reading = self.reader.read(batch)
        probabilities = reading.by_passage[:, [label]].toarray()
        if not probabilities.any():
            return Explanation()
        passage = reading.passages[int(probabilities.argmax())]
        (reasons,) = self.reader.explain(passage, [batch.training.thesaurus.ids[label]])
        return Explanation(words=reasons.words, documents=reasons.documents, passage=passage.text)


def _rarity(popularity: np.ndarray) -> np.ndarray:
    """The logarithm of each label's number of documents over the mean, if it is below that."""
    mean = popularity.sum() / max(1, np.count_nonzero(popularity))
    return np.log((1 + popularity) / (1 + mean)).clip(max=0)

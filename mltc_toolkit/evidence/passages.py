"""The signals that see only a text's opening, run on each passage of a long text."""

from dataclasses import replace

import numpy as np

from mltc_toolkit.core.algebra.odds import sigmoid
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.names.score import NameScore
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.evidence.subwords.embeddings import SubwordEmbeddings
from mltc_toolkit.text.passages import LONG_TEXT, passages
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.kinds import has_long_texts
from mltc_toolkit.training.set import TrainingSet

#: Most passages of at least this many characters fit in the representation `opening`.
_PASSAGE = 1100
#: The passages of one batch make about this many pairs at once.
_PAIRS_AT_ONCE = 100_000


class _ByPassage(Feature):
    """Scores the candidates in each passage. A text that is not long is its own one passage."""

    def score_passages(self, batch: Batch) -> np.ndarray:
        """A value for each pair of a passage and a label."""
        raise NotImplementedError

    def suits(self, training: TrainingSet) -> bool:
        return has_long_texts(training)

    def explain(self, batch: Batch, label: int) -> Explanation:
        texts = _passages(batch.documents[0].full_text)
        if len(texts) == 1:
            return Explanation()
        values = self._by_passage(batch, 0, texts, np.array([label]))
        return Explanation(passage=texts[int(values.argmax())])

    def pooled(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """For each pair, the highest and the mean value of the passages."""
        highest = self.score_passages(batch).copy()
        mean = highest.copy()
        for row, document in enumerate(batch.documents):
            pairs = slice(*batch.offsets[row : row + 2])
            texts = _passages(document.full_text)
            if len(texts) > 1:
                values = self._by_passage(batch, row, texts, batch.labels[pairs])
                highest[pairs] = values.max(axis=0)
                mean[pairs] = values.mean(axis=0)
        return highest, mean

    def _by_passage(
        self, batch: Batch, row: int, texts: list[str], labels: np.ndarray
    ) -> np.ndarray:
        """Passages by labels."""
        document = replace(batch.documents[row], title="", language=batch.languages[row])
        blocks = []
        step = max(1, _PAIRS_AT_ONCE // max(1, len(labels)))
        for start in range(0, len(texts), step):
            documents = [replace(document, text=text) for text in texts[start : start + step]]
            part = Batch(documents, batch.training, batch.features)
            count = len(documents)
            part.set_pairs(np.arange(count + 1) * len(labels), np.tile(labels, count))
            blocks.append(self.score_passages(part).reshape(count, len(labels)))
        return np.vstack(blocks)


class NamesByPassage(_ByPassage):
    """How well the label's names, and their n-grams, match the passages of a long text."""

    name = "name-passages"
    columns = ("highest", "mean")
    scorer = Uses(NameScore)

    def score_passages(self, batch: Batch) -> np.ndarray:
        log_odds = self.scorer.log_odds(batch, self.scorer.matcher.pairs(batch))
        return sigmoid(log_odds)

    def score(self, batch: Batch) -> np.ndarray:
        highest, mean = self.pooled(batch)
        return self.by_column({"highest": np.log(highest), "mean": np.log(mean)})


class SubwordsByPassage(_ByPassage):
    """How close the passages of a long text lie to the label, by the subword embeddings."""

    name = "subword-passages"
    columns = ("highest", "mean")
    embeddings = Uses(SubwordEmbeddings)

    def score_passages(self, batch: Batch) -> np.ndarray:
        if not self.embeddings.is_on:
            return np.zeros(len(batch.labels), np.float32)
        queries = self.embeddings.queries(batch)
        return self.embeddings.labels.cosines(queries, batch.rows, batch.labels)

    def score(self, batch: Batch) -> np.ndarray:
        highest, mean = self.pooled(batch)
        return self.by_column({"highest": highest, "mean": mean})


def _passages(text: str) -> list[str]:
    return passages(text, _PASSAGE) if len(text) > LONG_TEXT else [text]

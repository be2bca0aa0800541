"""Closeness of a text to a label, in the subword space that shorter documents have taught."""

import numpy as np

from mltc_toolkit.core.algebra.directions import mean_directions
from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.subwords.coherence import coherence
from mltc_toolkit.evidence.subwords.embeddings import SubwordEmbeddings
from mltc_toolkit.evidence.subwords.words import WORD_COLUMNS, word_closeness
from mltc_toolkit.evidence.transfer.reader import PassageReader
from mltc_toolkit.training.batch import Batch

#: A label's second closest word counts in `stack`'s formula. The closest may be a coincidence.
_LOG_ODDS_PER_COSINE = 1.5
_USUAL_SECOND = 0.58


class TransferredCloseness(Feature):
    """Closeness of the label to the text's opening, to its passages and to each of its words."""

    name = "transfer-subwords"
    columns = (
        *("opening", "opening-lead", "passages", "passages-lead", "coherence", "as-named"),
        *(*WORD_COLUMNS, "log-odds"),
    )
    needs_labels = False
    log_odds_column = "log-odds"

    def __init__(self, reader: PassageReader) -> None:
        self.reader = reader

    def score(self, batch: Batch) -> np.ndarray:
        embeddings = self.reader.resource(SubwordEmbeddings)
        if embeddings is None or not embeddings.is_on:
            return np.zeros((len(batch.labels), len(self.columns)), np.float32)
        reading = self.reader.read(batch)
        texts = [passage.text for passage in reading.passages]
        passages = embeddings.directions_of(batch, texts, reading.offsets)
        # A batch of its own, since the given one has the queries of the kind's own embeddings.
        shown = Batch(reading.documents, batch.training, {})
        queries = {
            "opening": embeddings.queries(shown),
            "passages": mean_directions(reading.weights(), passages),
        }
        values = {
            "coherence": coherence(embeddings.labels, batch, batch.pick(reading.pooled(1))),
            "as-named": embeddings.labels.cosines_with_names(batch.labels),
        }
        for name, vectors in queries.items():
            cosines = embeddings.labels.cosines(vectors, batch.rows, batch.labels)
            best = reduce_groups(np.maximum, cosines, batch.offsets)
            values |= {name: cosines, f"{name}-lead": cosines - best[batch.rows]}
        words = list(map(batch.tokenizer.words, shown.texts("text"), batch.languages))
        values |= zip(WORD_COLUMNS, word_closeness(embeddings, batch, words).T, strict=True)
        values["log-odds"] = _LOG_ODDS_PER_COSINE * (values["second"] - _USUAL_SECOND)
        return self.by_column(values)

"""Late interaction (Khattab and Zaharia 2020): each label looks for the words that suit it.

In a text's one vector, a word that alone speaks for a label is outweighed by all the others.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from mltc_toolkit.core.algebra.directions import all_cosines
from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.evidence.subwords.embeddings import SubwordEmbeddings
from mltc_toolkit.evidence.subwords.feature import SubwordFeature
from mltc_toolkit.learners.solvers.dual_encoder import SCALE
from mltc_toolkit.training.batch import Batch

WORD_COLUMNS = "best", "second", "pooled", "won", "best-won", "start-best", "start-won", "words"
#: The candidates compete for each word in a softmax, and so does "no label", with this cosine.
_NO_LABEL = 0.5
#: A title tends to name its subject in its first words.
_START = 2
#: More words of a heading cost time, and add little.
_HEADING_WORDS = 24


class WordCloseness(SubwordFeature):
    """Closeness of the label to each word of the title, or of the text's start."""

    name = "subword-words"
    columns = WORD_COLUMNS

    def score_with_embeddings(self, batch: Batch) -> np.ndarray:
        words = [text.split()[:_HEADING_WORDS] for text in batch.texts("heading")]
        return word_closeness(self.embeddings, batch, words)


def word_closeness(
    embeddings: SubwordEmbeddings, batch: Batch, words: Sequence[Sequence[str]]
) -> np.ndarray:
    """Pairs by `WORD_COLUMNS`, given each document's words."""
    counted = list(map(Counter, words))
    offsets = offsets_of(list(map(len, counted)))
    vectors = embeddings.directions_of(batch, list(chain.from_iterable(counted)), offsets)
    counts = np.fromiter(chain.from_iterable(map(Counter.values, counted)), np.float32)
    labels = embeddings.labels
    rows = labels.rows[batch.labels].astype(np.int32)
    return _interact(offsets, vectors, 1 + np.log(counts), batch.offsets, labels.vectors, rows).T


@njit(cache=True, nogil=True, error_model="numpy")
def _interact(
    word_offsets: np.ndarray,
    words: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
) -> np.ndarray:
    """Columns by pairs. `rows` has each pair's row among the vectors of the `labels`."""
    columns = np.zeros((len(WORD_COLUMNS), len(rows)), np.float32)
    for document in range(len(offsets) - 1):
        start, stop = offsets[document], offsets[document + 1]
        best, second = columns[0, start:stop], columns[1, start:stop]
        pooled, won = columns[2, start:stop], columns[3, start:stop]
        best_won = columns[4, start:stop]
        its_words = np.arange(word_offsets[document], word_offsets[document + 1])
        table = all_cosines(words, its_words, labels, rows[start:stop])
        columns[7, start:stop] = np.log1p(len(its_words))
        roots = np.empty(stop - start, np.float32)
        for number, word in enumerate(its_words):
            cosines = table[number]
            total = np.float32(1)
            for at in range(len(roots)):
                # The root of a label's odds, which pools more evenly than the odds do.
                roots[at] = np.exp(np.float32(SCALE / 2) * (cosines[at] - np.float32(_NO_LABEL)))
                total += roots[at] * roots[at]
            for at in range(len(roots)):
                share = roots[at] * roots[at] / total
                second[at] = max(second[at], min(best[at], cosines[at]))
                best[at] = max(best[at], cosines[at])
                pooled[at] += weights[word] * roots[at]
                won[at] += weights[word] * share
                best_won[at] = max(best_won[at], share)
            if number < _START:
                columns[5, start:stop], columns[6, start:stop] = best, won
    columns[2] = np.log(columns[2] + np.float32(1e-3))
    return columns

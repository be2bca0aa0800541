"""Finds the words of a document that stand behind weighted terms."""

import numpy as np

from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.texts import TEXT


def words_by_term(batch: Batch, representation: str) -> dict[int, str]:
    """The first word, or pair of words, behind each term and bigram of a batch's one document."""

    def collect() -> dict[int, str]:
        words = batch.tokenizer.words(batch.texts(representation)[0], batch.languages[0])
        terms = batch.tokens(representation).with_bigrams().terms.tolist()
        found: dict[int, str] = {}
        for position, word in enumerate(words):
            found.setdefault(terms[2 * position], word)
            found.setdefault(terms[2 * position + 1], " ".join(words[position : position + 2]))
        return found

    return batch.shared((words_by_term, representation), collect)


def heaviest_words(
    batch: Batch, representation: str, terms: np.ndarray, weights: np.ndarray, limit: int
) -> list[str]:
    """The words of the terms that weigh most, leaving out those that most documents have."""
    text = batch.training.field(TEXT)
    columns = text.vocabulary.columns(terms)
    common = np.zeros(len(terms), bool)
    common[columns >= 0] = text.frequencies[columns[columns >= 0]] > text.texts / 2
    weights = np.where(common, 0, weights)
    best = np.argsort(-weights, kind="stable")[:limit]
    best = best[(weights[best] > 0) & (weights[best] >= weights.max(initial=0) / 5)]
    words = words_by_term(batch, representation)
    return [words[term] for term in terms[best].tolist() if term in words]

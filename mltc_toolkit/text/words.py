"""The words of texts, without a Python object for each word."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.languages import language_code
from mltc_toolkit.text.word_breaks import Spans, separated_spans, without_joiners, word_spans

#: Characters that are split at once: few enough to stay in the processor's cache.
_CHUNK = 100_000
#: Languages in which the small letter of I is ı.
_TURKIC = ("tr", "az")


@dataclass(frozen=True, eq=False)
class Words:
    """Text i has the words from `offsets[i]` to `offsets[i + 1]`."""

    texts: Sequence[str]
    #: Words with the same key are the same in lower case.
    keys: np.ndarray
    offsets: np.ndarray
    #: Where each word starts and ends, and each text starts, in the chunk that they were split in.
    starts: np.ndarray
    ends: np.ndarray
    origins: np.ndarray

    @classmethod
    def find(cls, texts: Sequence[str]) -> Self:
        return cls._split(texts, word_spans)

    @classmethod
    def unpack(cls, texts: Sequence[str]) -> Self:
        """From texts that are words with NUL characters between them."""
        return cls._split(texts, separated_spans)

    def written(self, words: np.ndarray) -> list[str]:
        """The words at these positions, as they stand in the texts."""
        rows = np.searchsorted(self.offsets, words, "right") - 1
        starts, ends = (
            (at[words] - self.origins[rows]).tolist() for at in (self.starts, self.ends)
        )
        places = zip(rows.tolist(), starts, ends, strict=True)
        return [self.texts[row][start:end] for row, start, end in places]

    @classmethod
    def _split(cls, texts: Sequence[str], spans_of: Callable[[str], Spans]) -> Self:
        bounds = offsets_of([len(text) + 1 for text in texts])
        cuts = np.flatnonzero(np.diff(bounds[:-1] // _CHUNK)) + 1
        chunks = []
        for first, last in pairwise([0, *cuts.tolist(), len(texts)]):
            keys, starts, ends = spans_of("\0".join(texts[first:last]))
            origins = (bounds[first : last + 1] - bounds[first]).astype(starts.dtype)
            sizes = np.diff(np.searchsorted(starts, origins))
            chunks.append((keys, sizes, starts, ends, origins[:-1]))
        keys, sizes, starts, ends, origins = map(np.concatenate, zip(*chunks, strict=True))
        return cls(texts, keys, offsets_of(sizes), starts, ends, origins)


def normalized(written: Sequence[str], language: str) -> list[str]:
    """Words in lower case and Unicode's NFKC, without the punctuation that was inside them."""
    if not written:
        return []
    joined = "\0".join(word if word.isalnum() else without_joiners(word) for word in written)
    # Two joiners hide among the letters: the apostrophe U+02BC, and the dot of the Catalan ŀ.
    joined = unicodedata.normalize("NFKC", joined).replace("\u02bc", "").replace("·", "")
    if language_code(language) in _TURKIC:
        joined = joined.replace("I", "ı")
    return joined.lower().replace("i\u0307", "i").split("\0")


def located_words(text: str, language: str = "") -> list[tuple[str, tuple[int, int]]]:
    """Each of `split_words` with its start and end in the text."""
    _, starts, ends = word_spans(text)
    spans = list(zip(starts.tolist(), ends.tolist(), strict=True))
    words = normalized([text[start:end] for start, end in spans], language)
    return list(zip(words, spans, strict=True))


def split_words(text: str, language: str = "") -> list[str]:
    """Lower-cased runs of letters, marks and digits; character n-grams in unspaced scripts."""
    return [word for word, _ in located_words(text, language)]

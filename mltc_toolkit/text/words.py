"""The words of texts, without a Python object for each word."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.groups import offsets_of, sizes_of
from mltc_toolkit.text.word_breaks import Spans, separated_spans

#: Characters that are split at once: few enough to stay in the processor's cache.
_CHUNK = 100_000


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
    def unpack(cls, texts: Sequence[str]) -> Self:
        """From texts that are words with NUL characters between them."""
        return cls.find(texts, separated_spans)

    def written(self, words: np.ndarray) -> list[str]:
        """The words at these positions, as they stand in the texts."""
        rows = self.offsets.searchsorted(words, "right") - 1
        starts = self.starts[words] - self.origins[rows]
        ends = self.ends[words] - self.origins[rows]
        places = zip(rows.tolist(), starts.tolist(), ends.tolist(), strict=True)
        return [self.texts[row][start:end] for row, start, end in places]

    @classmethod
    def find(cls, texts: Sequence[str], spans_of: Callable[[str], Spans]) -> Self:
        """Splits the texts a chunk at a time, joined by NUL characters."""
        bounds = offsets_of([len(text) + 1 for text in texts])
        cuts = sizes_of(bounds[:-1] // _CHUNK).nonzero()[0] + 1
        chunks = []
        for first, last in pairwise([0, *cuts.tolist(), len(texts)]):
            keys, starts, ends = spans_of("\0".join(texts[first:last]))
            origins = (bounds[first : last + 1] - bounds[first]).astype(starts.dtype)
            chunks.append(
                (keys, sizes_of(starts.searchsorted(origins)), starts, ends, origins[:-1])
            )
        whole = chunks[0] if len(chunks) == 1 else map(np.concatenate, zip(*chunks, strict=True))
        keys, sizes, starts, ends, origins = whole
        return cls(texts, keys, offsets_of(sizes), starts, ends, origins)

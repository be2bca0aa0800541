"""Keeps the ids of a stream of documents distinct."""

from bisect import bisect_left

import numpy as np

from mltc_toolkit.core.run import trec_id


class SeenIds:
    """A set of ids in 8 bytes each: it keeps only their 64-bit hashes."""

    RECENT = 1 << 16

    def __init__(self) -> None:
        self._recent: set[int] = set()
        self._sorted = np.empty(0, np.int64)
        self._view = self._sorted.data

    def add(self, identifier: str) -> bool:
        """Whether the id is new, as a TREC run would spell it."""
        key = hash(trec_id(identifier))
        at = bisect_left(self._view, key)
        if key in self._recent or (at < len(self._view) and self._view[at] == key):
            return False
        self._recent.add(key)
        if len(self._recent) == self.RECENT:
            recent = np.sort(np.fromiter(self._recent, np.int64))
            self._sorted = np.insert(self._sorted, np.searchsorted(self._sorted, recent), recent)
            self._view = self._sorted.data
            self._recent.clear()
        return True

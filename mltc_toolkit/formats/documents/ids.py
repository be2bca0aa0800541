"""Keeps the ids of a stream of documents distinct."""

from bisect import bisect_left
from collections.abc import Hashable

import numpy as np

#: A byte for each of this many classes of hashes tells at once that most ids are new.
_CLASSES = 1 << 24


class SeenIds:
    """A set of ids in 8 bytes each: it keeps only their 64-bit hashes."""

    RECENT = 1 << 17

    def __init__(self) -> None:
        self._recent: set[int] = set()
        self._sorted = np.empty(0, np.int64)
        self._view = self._sorted.data
        self._occupied = np.zeros(_CLASSES, np.uint8).data

    def add(self, identifier: Hashable) -> bool:
        """Whether the id is new."""
        key = hash(identifier)
        recent = self._recent
        if key in recent:
            return False
        if self._view and self._occupied[key % _CLASSES]:
            at = bisect_left(self._view, key)
            if at < len(self._view) and self._view[at] == key:
                return False
        recent.add(key)
        if len(recent) == self.RECENT:
            self._pack()
        return True

    def _pack(self) -> None:
        keys = np.sort(np.fromiter(self._recent, np.int64))
        self._sorted = np.insert(self._sorted, np.searchsorted(self._sorted, keys), keys)
        self._view = self._sorted.data
        np.asarray(self._occupied)[keys % _CLASSES] = 1
        self._recent.clear()

"""Finds the largest few of many values, in a time that is linear in their number."""

import numpy as np

from mltc_toolkit.core.compiling import njit

#: Among this many values for each one that is wanted, a first pass throws most of them out.
_MANY = 12
_BUCKETS_PER_WANTED = 4
#: The room in a buffer for `raised_floor`, for each value that is wanted.
BUFFERED = 5


@njit(cache=True, nogil=True, error_model="numpy")
def select_largest(
    columns: np.ndarray, values: np.ndarray, best_columns: np.ndarray, best_values: np.ndarray
) -> None:
    """Fills the `best` arrays with the largest entries, largest first, and ties by higher column.

    It is a bucket sort of the top alone. A heap takes several times as long, since the processor
    cannot foresee its branches. The `best` arrays may be the start of the others.
    """
    wanted = len(best_columns)
    if wanted == 0:
        return
    entries = _contenders(values, wanted)
    highest = lowest = values[entries[0]]
    for entry in entries:
        highest = max(highest, values[entry])
        lowest = min(lowest, values[entry])
    last_bucket = np.float32(_BUCKETS_PER_WANTED * wanted)
    scale = last_bucket / (highest - lowest)
    buckets = np.empty(len(entries), np.uint32)
    starts = np.zeros(_BUCKETS_PER_WANTED * wanted + 2, np.uint32)
    for at in range(len(entries)):
        depth = (highest - values[entries[at]]) * scale
        buckets[at] = depth if 0 <= depth < last_bucket else last_bucket  # NaN goes last too
        starts[buckets[at] + np.uint32(1)] += 1

    filled = fullest = 0  # the buckets that hold the wanted entries, and the largest of them
    while starts[filled] < wanted:
        filled += 1
        fullest = max(fullest, starts[filled])
        starts[filled] += starts[filled - 1]
    size = starts[filled]
    # A key packs a value above its column, so that one comparison of integers also breaks ties.
    keys = np.empty(size + 1, np.int64)
    bits = values.view(np.int32)
    for at in range(len(entries)):
        bucket = min(buckets[at], np.uint32(filled))  # the others all land on the spare key
        keys[starts[bucket]] = _sortable(bits[entries[at]]) << 32 | columns[entries[at]]
        starts[bucket] += bucket < filled
    _shell_sort(keys[:size], fullest)

    best_bits = best_values.view(np.int32)
    for at in range(wanted):
        best_bits[at] = _sortable(keys[at] >> 32)
        best_columns[at] = keys[at] & 0x7FFFFFFF


@njit(cache=True, nogil=True, inline="always")
def raised_floor(columns: np.ndarray, values: np.ndarray, k: int) -> np.float32:
    """Moves a full buffer's k best to its start. No value below their least can be wanted."""
    select_largest(columns, values, columns[:k], values[:k])
    return values[k - 1]


@njit(cache=True, nogil=True)
def _contenders(values: np.ndarray, wanted: int) -> np.ndarray:
    """The places of the values that reach the least of `wanted` groups' maxima, as the best do."""
    floor = np.float32(-np.inf)
    if len(values) >= _MANY * wanted:
        maxima = np.full(wanted, floor)
        for start in range(0, len(values) - wanted + 1, wanted):
            for group in range(np.uint64(wanted)):
                value = values[np.uint64(start) + group]
                maxima[group] = value if value > maxima[group] else maxima[group]
        floor = maxima[0]
        for maximum in maxima:
            floor = min(floor, maximum)
    places = np.empty(len(values) + 1, np.uint32)
    size = np.uint64(0)
    for at in range(len(values)):
        places[size] = at  # without a branch: the next one overwrites one that falls short
        size += np.uint64(not values[at] < floor)
    return places[:size]


@njit(cache=True, nogil=True)
def _shell_sort(keys: np.ndarray, distance: int) -> None:
    """Largest first. No key lies further than `distance` from its place."""
    gap = distance
    while gap > 1:
        gap = gap // 3 if gap > 12 else 1
        for at in range(gap, len(keys)):
            key = keys[at]
            while at >= gap and keys[np.uint64(at - gap)] < key:
                keys[np.uint64(at)] = keys[np.uint64(at - gap)]
                at -= gap
            keys[np.uint64(at)] = key


@njit(cache=True, nogil=True, inline="always")
def _sortable(bits: int) -> np.int64:
    """Turns a float32's bits into an integer that sorts as the float does, and back again."""
    return np.int64(bits) ^ ((np.int64(bits) >> 31) & 0x7FFFFFFF)


def rank_in_group(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each value's place in its group, from 0 for the largest. Ties keep their order."""
    return _ranks(np.ascontiguousarray(values, np.float32), offsets)


@njit(cache=True, nogil=True)
def _ranks(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    ranks = np.empty(len(values), np.int64)
    for group in range(len(offsets) - 1):
        start, stop = offsets[group], offsets[group + 1]
        from_the_end = np.empty(stop - start, np.int32)
        for at in range(start, stop):
            from_the_end[at - start] = stop - at
        best = np.empty(stop - start, np.float32)
        select_largest(from_the_end, values[start:stop], from_the_end, best)
        for rank in range(len(best)):
            ranks[stop - from_the_end[rank]] = rank
    return ranks

"""An ordered map with a bounded number of batches in flight, so that memory stays flat."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from mltc_toolkit.core.settings import Settings

T = TypeVar("T")
R = TypeVar("R")


def map_batches(task: Callable[[T], R], batches: Iterable[T], settings: Settings) -> Iterator[R]:
    """`task` on each batch of a stream, wherever the settings say. `task` must pickle."""
    return map_threads(task, batches, settings)


def map_threads(task: Callable[[T], R], items: Iterable[T], settings: Settings) -> Iterator[R]:
    """`task` on each item, on this process's threads: for work that releases the GIL."""
    if settings.cores == 1:
        yield from map(task, items)
        return
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(settings.cores) as pool:
        try:
            for item in items:
                pending.append(pool.submit(task, item))
                if len(pending) > 2 * settings.cores:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

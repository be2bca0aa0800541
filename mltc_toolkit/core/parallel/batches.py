"""Chooses where batches run."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext

from mltc_toolkit.core.errors import require
from mltc_toolkit.core.parallel.ordering import R, T, Workers
from mltc_toolkit.core.settings import Settings


def map_batches(task: Callable[[T], R], batches: Iterable[T], settings: Settings) -> Iterator[R]:
    """`task` on each batch of a stream, wherever the settings say. `task` must pickle."""
    with _workers(task, settings) as workers:
        yield from workers.map(batches)


def map_threads(task: Callable[[T], R], items: Iterable[T], settings: Settings) -> Iterator[R]:
    """`task` on each item, on this process's threads: for work that releases the GIL."""
    with _threads(task, settings.cores) as workers:
        yield from workers.map(items)


def keeping_workers(settings: Settings) -> AbstractContextManager[None]:
    """Around work with several calls of `map_batches`, so that its processes start only once."""
    if settings.scheduler != "processes":
        return nullcontext()
    from mltc_toolkit.core.parallel.processes import kept_processes

    return kept_processes(settings.cores)


def _workers(task: Callable[[T], R], settings: Settings) -> AbstractContextManager[Workers[T, R]]:
    if not settings.scheduler or settings.scheduler == "threads":
        return _threads(task, settings.cores)
    if settings.scheduler == "processes":
        from mltc_toolkit.core.parallel.processes import processes

        return processes(task, settings.cores)
    require("distributed", "cluster")
    from mltc_toolkit.core.parallel.cluster import cluster

    return cluster(task, settings.scheduler)


@contextmanager
def _threads(task: Callable[[T], R], count: int) -> Iterator[Workers[T, R]]:
    if count == 1:
        # No other thread: each item runs here, as soon as it is read.
        yield Workers(lambda item: lambda: task(item), lambda: 0)
        return
    pool = ThreadPoolExecutor(count)
    try:
        yield Workers(lambda item: pool.submit(task, item).result, lambda: count)
    finally:
        pool.shutdown(cancel_futures=True)

"""The one loop behind threads, processes and clusters."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, NoReturn, TypeVar

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Workers(Generic[T, R]):
    #: Starts the task on an item, and returns a function that waits for the result.
    start: Callable[[T], Callable[[], R]]
    #: How many items can run at once, now.
    count: Callable[[], int]

    def map(self, items: Iterable[T]) -> Iterator[R]:
        """Results in order. Few items are in flight, so memory stays flat on an endless stream."""
        pending: deque[Callable[[], R]] = deque()
        for item in _until_failure(items):
            if isinstance(item, _Failure):
                pending.append(item.throw)
                break
            pending.append(self.start(item))
            limit = 2 * self.count()
            while len(pending) > limit:
                yield pending.popleft()()
        while pending:
            yield pending.popleft()()


@dataclass(frozen=True)
class _Failure:
    """A fault in the input waits its turn, so that what comes before it never depends on jobs."""

    error: Exception

    def throw(self) -> NoReturn:
        raise self.error


def _until_failure(items: Iterable[T]) -> Iterator[T | _Failure]:
    try:
        yield from items
    except Exception as error:
        yield _Failure(error)

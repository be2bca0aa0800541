"""What the library reports while it works: notes, counted problems and progress."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

from mltc_toolkit.core.errors import MltcError

#: `log.info` is a note and `log.warning` a warning. The command line prints both to stderr.
log = logging.getLogger("mltc_toolkit")

T = TypeVar("T")
Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]


@contextmanager
def _silent(description: str, total: int | None) -> Iterator[Advance]:
    yield lambda steps: None


#: The command line sets this to draw bars.
display: ContextVar[Display] = ContextVar("display", default=_silent)


def progress(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """`with progress("Training", rounds) as advance: advance(1)`."""
    return display.get()(description, total)


def tracked(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """The items, with a bar that advances after each."""
    with progress(description, total) as advance:
        for item in items:
            yield item
            advance(1)


@contextmanager
def silenced(level: int) -> Iterator[None]:
    """Drops the messages up to a level, for work that would only repeat them."""

    def passes(record: logging.LogRecord) -> bool:
        return record.levelno > level

    log.addFilter(passes)
    try:
        yield
    finally:
        log.removeFilter(passes)


class Problems:
    """Counts the faults that need not stop the work, to report each kind once."""

    EXAMPLES = 3

    def __init__(self, strict: bool) -> None:
        self.strict = strict
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, list[str]] = defaultdict(list)
        #: The columns and keys that have been reported as not read.
        self.unread: set[str] = set()

    def add(self, kind: str, example: str, count: int = 1) -> None:
        """`kind` is a plural, such as "empty documents"; `example` says which one and where."""
        if self.strict:
            raise MltcError(f"--strict allows no {kind}: {example}.")
        self.note(kind, example, count)

    def note(self, kind: str, example: str, count: int = 1) -> None:
        """`add`, for what is worth knowing but no fault, so that `--strict` allows it."""
        self.counts[kind] += count
        examples = self.examples[kind]
        if len(examples) < self.EXAMPLES and example not in examples:
            examples.append(example)

    def report(self) -> None:
        for kind, count in self.counts.items():
            log.warning("%s: %d, such as %s.", kind, count, "; ".join(self.examples[kind]))

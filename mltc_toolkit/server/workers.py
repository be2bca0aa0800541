"""Where requests are worked on, so that large ones cannot hold up small ones."""

import asyncio
import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import anyio
from anyio import to_process, to_thread

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.suggestion import Suggestion
from mltc_toolkit.server.limits import LARGE
from mltc_toolkit.server.project import FolderChanged, Project

T = TypeVar("T")
Rankings = list[list[Suggestion]]

#: The seconds after which the worker process is stopped.
_TIME_LIMIT = 600
#: A label in an answer costs about as much time as this many characters of text.
_CHARACTERS_PER_LABEL = 25
#: The most seconds that waiting requests are held back for others to join them. It is about what
#: a batch costs before its first document.
_LINGER = 0.02


@dataclass(frozen=True, eq=False)
class _Waiting:
    """A request for suggestions."""

    project: Project
    documents: Corpus
    limit: int
    size: int
    answer: asyncio.Future[Rankings]


class Lanes:
    """Small jobs run on threads. Large ones take turns in a process of low priority.

    A thread would not do for them: it would keep the interpreter's lock from all the others.
    """

    def __init__(self, threads: int) -> None:
        self._threads = anyio.CapacityLimiter(threads)
        self._process = anyio.Lock()
        self._waiting: list[_Waiting] = []
        self._arrived = asyncio.Event()
        self._batching: asyncio.Task[None] | None = None

    async def run(self, job: Callable[..., T], *arguments: Any, size: int) -> T:
        """`size` is how many characters the job works through."""
        if size > LARGE:
            return await self.run_apart(job, *arguments)
        return await to_thread.run_sync(job, *arguments, limiter=self._threads)

    async def run_apart(self, job: Callable[..., T], *arguments: Any) -> T:
        """Run a job in the worker process, which starts when it is first needed."""
        async with self._process:
            call = pickle.dumps((job, arguments))
            try:
                with anyio.fail_after(_TIME_LIMIT):
                    plugins = tuple(registry.files)
                    return await to_process.run_sync(_work, plugins, call, cancellable=True)
            except FolderChanged:  # only this process still has the model
                return await to_thread.run_sync(job, *arguments)
            except TimeoutError as error:
                raise MltcError(f"The work was stopped after {_TIME_LIMIT} seconds") from error
            except anyio.BrokenWorkerProcess as error:
                raise MltcError("The worker process died, perhaps for lack of memory") from error

    async def suggest(self, project: Project, documents: Corpus, limit: int) -> Rankings:
        """Requests that arrive while the model is busy are labelled together, as one batch.

        A batch of sixteen costs little more than two single documents.
        """
        labels = len(documents) * min(limit, len(project.thesaurus))
        characters = sum(len(document.title) + len(document.text) for document in documents)
        size = characters + labels * _CHARACTERS_PER_LABEL
        if size > LARGE:
            return await self.run_apart(Project.suggest, project, documents, limit)
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(project, documents, limit, size, answer))
        self._arrived.set()
        if self._batching is None or self._batching.done():
            self._batching = asyncio.create_task(self._label_waiting())
        return await answer

    async def _label_waiting(self) -> None:
        while self._waiting:
            batch = self._next_batch()
            await _label(batch)
            if self._waiting:
                await self._linger(len(self._waiting) + len(batch))

    async def _linger(self, expected: int) -> None:
        """Busy clients ask again at once. If they just missed a batch, each would be half full."""
        with anyio.move_on_after(_LINGER):
            while len(self._waiting) < expected:
                self._arrived.clear()
                await self._arrived.wait()

    def _next_batch(self) -> list[_Waiting]:
        """The oldest request, and those like it that fit beside it."""
        oldest = self._waiting[0]
        room = LARGE
        batch = []
        others = []
        for request in self._waiting:
            is_alike = request.project is oldest.project and request.limit == oldest.limit
            if is_alike and request.size <= room:
                batch.append(request)
                room -= request.size
            else:
                others.append(request)
        self._waiting = others
        return batch


async def _label(batch: list[_Waiting]) -> None:
    first = batch[0]
    documents = [document for request in batch for document in request.documents]
    try:
        rankings = iter(await asyncio.to_thread(first.project.suggest, documents, first.limit))
    except Exception as error:
        if len(batch) > 1:  # one request's fault must not fail the others
            for request in batch:
                await _label([request])
        elif not first.answer.cancelled():
            first.answer.set_exception(error)
        return
    for request in batch:
        answer = [next(rankings) for _ in request.documents]
        if not request.answer.cancelled():
            request.answer.set_result(answer)


def _work(plugins: tuple[Path, ...], call: bytes) -> Any:
    """The call is unpickled here, since a project in it may need the plugins to load."""
    _prepare_process(plugins)
    job, arguments = pickle.loads(call)
    return job(*arguments)


@cache
def _prepare_process(plugins: tuple[Path, ...]) -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    for plugin in plugins:
        registry.add_file(plugin)

"""What runs on a Dask cluster's scheduler and workers.

The task arrives as worker plugins, because the scheduler gives each of those exactly once to every
worker, also to one that joins later, and no worker's death can lose them.
"""

import gc
import importlib.metadata
import mmap
import pickle
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import Scheduler, SchedulerPlugin, Worker, WorkerPlugin, get_worker

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.parallel.parcel import unpack
from mltc_toolkit.core.registry import registry

DISTRIBUTION = "mltc-toolkit"
VERSION = importlib.metadata.version(DISTRIBUTION)

_opening = threading.Lock()


def other_version(place: str, theirs: str, ours: str) -> MltcError:
    return MltcError(
        f"{place} has mltc-toolkit {theirs}, and this machine has {ours}. "
        "Install one version everywhere."
    )


@dataclass(repr=False)
class Piece(WorkerPlugin):
    """A part of the packed task."""

    content: bytes


@dataclass
class Delivery(WorkerPlugin):
    """Puts the task together when the worker's first batch needs it."""

    version: str
    #: The names of the pieces, in order.
    pieces: list[str]
    #: The content of each single-file plugin, by its name.
    files: dict[str, bytes]
    _block: mmap.mmap | None = None
    _task: Callable[[Any], Any] | None = None

    def task(self, worker: Worker) -> Callable[[Any], Any]:
        with _opening:
            if self._task is None:
                place = f"The worker {worker.address}"
                if self.version != VERSION:
                    raise other_version(place, VERSION, self.version)
                try:
                    for name, source in self.files.items():
                        _add_plugin(name, source, worker.local_directory)
                    self._block = self._block or self._joined(worker)
                    self._task = unpack(self._block)
                except MltcError as error:
                    raise MltcError(f"{place} cannot start. {error}") from error
            return self._task

    def teardown(self, worker: Worker) -> None:
        self._task = self._block = None
        gc.collect()  # an idle worker would keep a task with reference cycles for ever

    def _joined(self, worker: Worker) -> mmap.mmap:
        pieces: list[Any] = [worker.plugins[name] for name in self.pieces]
        block = mmap.mmap(-1, sum(len(piece.content) for piece in pieces))
        for piece in pieces:
            block.write(piece.content)
            piece.content = b""
        return block


@dataclass
class Cleanup(SchedulerPlugin):
    """Takes a run's plugins away when its client leaves, be it by a crash."""

    #: The start of the name of each of the run's plugins.
    name: str
    client: str

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            for name in scheduler.worker_plugins:
                if name.startswith(self.name):
                    scheduler.loop.add_callback(_withdraw, scheduler, name)


def run(delivery: str, batch: bytes) -> bytes:
    """Batches and results travel pickled, since Dask would look inside them for more tasks."""
    worker = get_worker()
    plugin: Any = worker.plugins[delivery]
    return pickle.dumps(plugin.task(worker)(pickle.loads(batch)))


async def _withdraw(scheduler: Scheduler, name: str) -> None:
    with suppress(OSError):  # a worker that has just died needs no telling
        await scheduler.unregister_worker_plugin(None, name)


def _add_plugin(name: str, source: bytes, scratch: str) -> None:
    loaded = [path for path in registry.files if path.name == name]
    if not loaded:
        path = Path(tempfile.mkdtemp(dir=scratch), name)
        path.write_bytes(source)
        registry.add_file(path)
    elif loaded[0].read_bytes() != source:
        raise MltcError(f"It has loaded another version of {name}. Restart the workers.")

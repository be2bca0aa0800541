"""A Dask cluster, which need share no disk with this machine."""

import importlib.metadata
import logging
import pickle
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import dask
from distributed import Client, Future, KilledWorker, WorkerPlugin
from distributed.comm import parse_address, parse_host_port

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.parallel import remote
from mltc_toolkit.core.parallel.ordering import R, T, Workers
from mltc_toolkit.core.parallel.parcel import pack
from mltc_toolkit.core.registry import registry

#: Seconds to wait for the scheduler, for a first worker, and for one to return once all have gone.
_CONNECT_TIMEOUT = 5.0
_FIRST_WORKER_TIMEOUT = 5.0
_RETURN_TIMEOUT = 60.0
#: The scheduler copies a piece for each worker, and Dask's messages hold no piece over 2 GB.
_PIECE_BYTES = 32 << 20


@contextmanager
def cluster(task: Callable[[T], R], address: str) -> Iterator[Workers[T, R]]:
    with _quiet_dask():
        client = _connect(address)
        try:
            session = _Session(client, address)
            session.deliver(task)
            yield Workers(session.start, session.threads)
        finally:
            # Closing races with Dask's retries once the scheduler is gone, and would hide that.
            with suppress(RuntimeError, OSError):
                client.close()


def _connect(address: str) -> Client:
    try:
        parse_host_port(parse_address(address)[1])  # a misspelled word is not a host to look up
        return Client(address, timeout=_CONNECT_TIMEOUT, set_as_default=False, name="mltc-toolkit")
    except (ValueError, TypeError) as error:
        raise MltcError(
            "--scheduler takes `processes` or an address such as tcp://HOST:8786, "
            f"not '{address}' ({error})."
        ) from error
    except OSError as error:
        raise MltcError(
            f"No Dask scheduler answers at {address}. Check the address, or start one there "
            "with: dask scheduler"
        ) from error


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Dask would log tracebacks for the faults that get a message here, and call batches large."""
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            yield
    finally:
        logger.setLevel(level)


class _Session:
    def __init__(self, client: Client, address: str) -> None:
        self.client = client
        self.address = address
        self.name = f"mltc-toolkit-{uuid.uuid4().hex}"

    def deliver(self, task: Callable[..., Any]) -> None:
        with self._explained():
            self._await_workers(_FIRST_WORKER_TIMEOUT)
            self._check_versions()
            self.client.register_plugin(remote.Cleanup(self.name, self.client.id))
            names = []
            for number, piece in enumerate(_even_pieces(pack(task))):
                name = f"{self.name}-{number}"
                self._send(remote.Piece(piece), name)
                names.append(name)
            files = {path.name: path.read_bytes() for path in registry.files}
            self._send(remote.Delivery(remote.VERSION, names, files), self.name)

    def threads(self) -> int:
        with self._explained():
            return sum(self.client.nthreads().values())

    def start(self, batch: Any) -> Callable[[], Any]:
        with self._explained():
            future = self.client.submit(remote.run, self.name, pickle.dumps(batch), pure=False)
        return partial(self._result, future)

    def _result(self, future: Future) -> Any:
        with self._explained():
            while True:
                try:
                    error = future.exception(timeout=1)
                    break
                except TimeoutError:
                    self._await_workers(_RETURN_TIMEOUT)
            if error is None or isinstance(error, KilledWorker):
                return pickle.loads(future.result())
        raise error

    def _send(self, plugin: WorkerPlugin, name: str) -> None:
        try:
            self.client.register_plugin(plugin, name)
        except OSError:  # a worker died just now, which cut short the delivery to the others
            self.client.register_plugin(plugin, name)

    def _await_workers(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self.threads():
            if time.monotonic() > deadline:
                raise MltcError(
                    f"The Dask scheduler at {self.address} has no workers. Start some with: "
                    f"dask worker {self.address}"
                )
            time.sleep(0.1)

    def _check_versions(self) -> None:
        """Asked with a function of Python's own, which a machine without the toolkit has too."""
        ask = (importlib.metadata.version, remote.DISTRIBUTION)
        answers = self.client.run(*ask, on_error="return")
        versions = {f"The worker {worker}": answer for worker, answer in answers.items()}
        try:
            versions["The scheduler"] = self.client.run_on_scheduler(*ask)
        except ImportError as error:
            versions["The scheduler"] = error
        for place, version in versions.items():
            if isinstance(version, ImportError):
                raise MltcError(f"{place} lacks mltc-toolkit. Install {remote.VERSION} there.")
            if isinstance(version, str) and version != remote.VERSION:
                raise remote.other_version(place, version, remote.VERSION)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise MltcError(
                f"One batch was running on {error.allowed_failures + 1} workers when they died, "
                f"the last at {error.last_worker.address}. If their logs show that memory ran "
                "out, raise their --memory-limit."
            ) from error
        except Exception as error:
            if self.client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise MltcError(f"The Dask scheduler at {self.address} went away.") from error


def _even_pieces(parts: Iterable[bytes | memoryview]) -> Iterator[bytes]:
    piece = bytearray()
    for part in parts:
        for start in range(0, len(part), _PIECE_BYTES):
            piece += part[start : start + _PIECE_BYTES]
            if len(piece) >= _PIECE_BYTES:
                yield bytes(piece)
                piece.clear()
    yield bytes(piece)

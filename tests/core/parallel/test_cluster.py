"""A real Dask scheduler and workers, each a process of its own on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.parallel import map_batches
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings

distributed = pytest.importorskip("distributed")
from mltc_toolkit.core.parallel import cluster as client_side  # noqa: E402

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder, until):
        self.folder, self.until, self.workers = folder, until, []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.settings = Settings(scheduler=self.address)

    def _start(self, role, *arguments, **environment):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *LOOPBACK]
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                command, cwd=self.folder, env=os.environ | environment, stdout=log, stderr=log
            )

    def client(self):
        return distributed.Client(self.address, set_as_default=False)

    def grow_to(self, count, **environment):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        options = ("--no-nanny", "--nthreads", "1", "--local-directory", self.folder)
        while len(self.workers) < count:
            self.workers.append(self._start("worker", self.address, *options, **environment))
        with self.client() as client:
            self.until(lambda: len(client.nthreads()) == count)

    def is_clean(self):
        """Whether the scheduler and the workers hold nothing of any run."""
        with self.client() as client:
            held = client.run(lambda dask_worker: [*dask_worker.plugins, *dask_worker.data])
            kept = client.run_on_scheduler(
                lambda dask_scheduler: [*dask_scheduler.plugins, *dask_scheduler.worker_plugins]
            )
        return "mltc" not in str((held, kept)) and "run-" not in str(held)

    def close(self):
        kill(*self.workers, self.scheduler)


def kill(*processes):
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def shared(tmp_path_factory, until):
    with closing(Cluster(tmp_path_factory.mktemp("cluster"), until)) as started:
        yield started


@pytest.fixture
def cluster(shared):
    shared.grow_to(2)
    return shared


@pytest.fixture
def empty(tmp_path, until):
    with closing(Cluster(tmp_path, until)) as started:
        yield started


@pytest.mark.parametrize("name", ["predict", "extract"])
def test_the_bytes_equal_the_local_ones_also_when_a_worker_is_killed_midway(
    cli, commands, documents, cluster, tmp_path, until, name
):
    fuse = tmp_path / "fuse"
    command = (*commands[name], documents(f"die {fuse}"))
    local = cli(*command)
    assert "new-799" in local.out
    assert cli(*command, "--scheduler", cluster.address) == local

    fuse.touch()
    assert cli(*command, "--scheduler", cluster.address) == local
    assert sorted(worker.poll() or 0 for worker in cluster.workers) == [-9, 0]
    until(cluster.is_clean)


def test_a_fit_predicts_as_a_local_one_though_a_worker_is_killed_midway(
    cli, probes, examples, cluster, tmp_path, until
):
    fuse, lines = tmp_path / "fuse", (examples / "documents.jsonl").read_text().splitlines()
    records = list(map(json.loads, lines[:60]))
    for record in records[30:33]:  # one of them may lose its title, as pasted text does
        record["title"] = f"die {fuse}"
    Path("labelled.jsonl").write_text("\n".join(map(json.dumps, records)))

    def predictions(*flags):
        plugin, thesaurus = ("--plugin", probes.__file__), examples / "thesaurus.ttl"
        options = "--thesaurus", thesaurus, "--option", "features=strong,fuse", *plugin
        cli("fit", "labelled.jsonl", *options, *flags, "-o", "model")
        return cli("predict", "model", examples / "new-documents.jsonl", "--top", 20, *plugin).out

    local = predictions()
    fuse.touch()
    assert predictions("--scheduler", cluster.address) == local and "new-005" in local
    assert sorted(worker.poll() or 0 for worker in cluster.workers) == [-9, 0]
    until(cluster.is_clean)


def test_a_mistake_inside_a_batch_gets_the_same_message(cli, commands, documents, cluster):
    command = (*commands["extract"], documents("nan"))
    assert cli(*command, "--scheduler", cluster.address, status=2) == cli(*command, status=2)


def test_a_changed_plugin_file_is_not_mistaken_for_the_loaded_one(cluster, tmp_path):
    def run_with(source):
        (path := tmp_path / "changing.py").write_text(source)
        registry.add_file(path)
        try:
            return list(map_batches(abs, range(20), cluster.settings))
        finally:
            registry.__init__()

    assert run_with("first = 1") == run_with("first = 1") == list(range(20))
    with pytest.raises(MltcError, match=r"another version of changing\.py\. Restart the workers"):
        run_with("second = 2")


def test_a_plugin_that_is_installed_only_here_is_named(cluster, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def task(item): return item")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(MltcError, match=r"The worker tcp://127.*'only_here'.*Install it"):
        list(map_batches(__import__("only_here").task, [1], cluster.settings))


def test_a_client_that_is_killed_leaves_nothing_on_the_cluster(cluster, until):
    script = f"""
import os
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.parallel import map_batches
for _ in map_batches(abs, range(99), Settings(scheduler="{cluster.address}")):
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == -9
    until(cluster.is_clean)


def test_each_worker_gets_the_task_once_even_one_that_outlives_all_the_first(
    cluster, probes, monkeypatch
):
    monkeypatch.setattr(client_side, "_PIECE_BYTES", 100_000)

    def positions():
        yield from range(20)
        kill(*cluster.workers)
        cluster.grow_to(1)
        yield from range(99_980, 100_000)

    task = probes.Lookup(np.arange(100_000) * 2)
    values, copies, _ = zip(*map_batches(task, positions(), cluster.settings), strict=True)
    assert values == (*range(0, 40, 2), *range(199_960, 200_000, 2))
    assert len(set(copies)) == len({process for process, _ in copies})
    assert copies[-1][0] == cluster.workers[0].pid


def test_a_cluster_that_is_unfit_or_falls_apart_gets_messages(empty, tmp_path, monkeypatch):
    def fails(message, items=(1,)):
        with pytest.raises(MltcError, match=message):
            list(map_batches(abs, items, empty.settings))

    def then(action):
        yield from range(5)
        action()
        yield from range(5)

    monkeypatch.setattr(client_side, "_FIRST_WORKER_TIMEOUT", 0)
    monkeypatch.setattr(client_side, "_RETURN_TIMEOUT", 0)
    fails(f"has no workers. Start some with: dask worker {empty.address}")

    metadata = Path(tmp_path, "old", "mltc_toolkit-0.0.1.dist-info", "METADATA")
    metadata.parent.mkdir(parents=True)
    metadata.write_text("Name: mltc-toolkit\nVersion: 0.0.1\n")
    empty.grow_to(1, PYTHONPATH=str(tmp_path / "old"))
    fails(r"The worker tcp://127.* has mltc-toolkit 0\.0\.1, and this machine has")

    metadata.unlink()
    metadata.parent.rmdir()
    fails("has no workers", then(lambda: kill(*empty.workers)))

    empty.grow_to(1)
    monkeypatch.setattr(client_side, "_CONNECT_TIMEOUT", 2)
    fails("went away", then(lambda: kill(empty.scheduler)))


def test_a_failure_to_disconnect_hides_no_message(empty, monkeypatch):
    close = distributed.Client.close

    def close_badly(client, *arguments, **options):
        close(client, *arguments, **options)
        monkeypatch.setattr(distributed.Client, "close", close)
        raise RuntimeError("Cannot change state of expiring Timeout")

    monkeypatch.setattr(distributed.Client, "close", close_badly)
    monkeypatch.setattr(client_side, "_FIRST_WORKER_TIMEOUT", 0)
    with pytest.raises(MltcError, match="has no workers"):
        list(map_batches(abs, [1], empty.settings))


def test_an_unreachable_scheduler_gets_one_line(cli, commands, documents, monkeypatch):
    monkeypatch.setattr(client_side, "_CONNECT_TIMEOUT", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        result = cli(*commands["predict"], documents(), "--scheduler", address, status=2)
    assert result.err.startswith(f"Error: No Dask scheduler answers at {address}.")
    assert result.err.count("\n") == 1


@pytest.mark.parametrize("address", ["process", "http://127.0.0.1:1", "tcp://127.0.0.1:port"])
def test_what_is_no_address_gets_a_message(address):
    with pytest.raises(MltcError, match="--scheduler takes"):
        list(map_batches(abs, [1], Settings(scheduler=address)))

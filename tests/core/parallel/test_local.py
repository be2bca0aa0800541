"""Threads and processes."""

import itertools
import mmap
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays, scalar_dtypes

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.parallel import keeping_workers, map_batches
from mltc_toolkit.core.parallel.parcel import pack, unpack
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.learners.java.installation import lucene_missing

PROCESSES = Settings(jobs=2, scheduler="processes")
ON_PROCESSES = ("--scheduler", "processes", "--jobs", 2)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder for temporary files."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_an_endless_stream_comes_back_in_order_and_is_read_only_a_little_ahead(jobs):
    def slow_at_times(number):
        time.sleep(0.003 * (number % 3 == 0))
        return number

    stream = itertools.count()
    with closing(map_batches(slow_at_times, stream, Settings(jobs=jobs))) as results:
        assert list(itertools.islice(results, 30)) == list(range(30))
    assert next(stream) <= 30 + 2 * jobs


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_fault_in_the_input_comes_after_the_results_before_it(jobs):
    def stream():
        yield from (-1, -2, -3)
        raise MltcError("line 4")

    seen = []
    with pytest.raises(MltcError, match="line 4"):
        for result in map_batches(abs, stream(), Settings(jobs=jobs)):
            seen.append(result)
    assert seen == [1, 2, 3]


@given(st.lists(arrays(scalar_dtypes(), array_shapes(min_dims=0, min_side=0)), max_size=4))
def test_a_parcel_keeps_arrays_of_any_layout(originals):
    originals = [*originals, *(array.T for array in originals), np.arange(9)[::2]]
    content = b"".join(pack(partial(max, originals)))
    block = mmap.mmap(-1, len(content))
    block.write(content)
    for copy, original in zip(unpack(block).args[0], originals, strict=True):
        np.testing.assert_array_equal(copy, original)
        assert copy.flags.aligned and copy.flags.writeable


def test_a_parcel_holds_shared_memory_once():
    array = np.arange(100_000)
    assert sum(map(len, pack(partial(max, array, array[:])))) < 1.01 * array.nbytes


def test_processes_map_the_arrays_once_each_and_leave_nothing(probes, scratch):
    task = probes.Lookup(np.arange(100_000) * 2)
    values, copies, mapped = zip(*map_batches(task, range(40), PROCESSES), strict=True)
    assert values == tuple(range(0, 80, 2))
    assert len(set(copies)) <= 2 and all(mapped)
    assert not list(scratch.iterdir())


def test_the_steps_of_one_job_share_their_processes(probes, scratch):
    settings = Settings(jobs=1, scheduler="processes")
    answers = []
    with keeping_workers(settings):
        for value in (7, 8):
            answers += map_batches(probes.Lookup(np.array([value])), [0], settings)
    (first, (first_process, _), _), (second, (second_process, _), _) = answers
    assert (first, second) == (7, 8)
    assert first_process == second_process != os.getpid()
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("name", ["predict", "extract"])
def test_the_bytes_do_not_depend_on_jobs_or_processes(cli, commands, documents, name):
    command = (*commands[name], documents())
    alone = cli(*command, "--jobs", 1)
    assert "new-799" in alone.out
    assert cli(*command, "--jobs", 3) == alone
    assert cli(*command, *ON_PROCESSES) == alone


@pytest.mark.skipif(bool(lucene_missing()), reason="run `make java` for the tests on Java")
def test_lucene_runs_in_processes(cli, examples):
    files = examples / "new-documents.jsonl", "--profiles", examples / "documents.jsonl"
    command = ("extract", *files, "--features", "bm25:title:label-title", "--engine", "lucene")
    assert cli(*command, *ON_PROCESSES) == cli(*command)


def test_a_mistake_inside_a_batch_gets_the_same_message(cli, commands, documents):
    command = (*commands["extract"], documents("nan"))
    local = cli(*command, status=2)
    assert "gave NaN or infinity for document new-600" in local.err
    assert cli(*command, "--scheduler", "processes", "--jobs", 1, status=2) == local


def test_a_process_that_dies_gets_a_message(scratch):
    with pytest.raises(MltcError, match="A worker process died"):
        list(map_batches(os._exit, [1], PROCESSES))
    assert not list(scratch.iterdir())


def test_a_task_that_cannot_travel_gets_a_message():
    with pytest.raises(MltcError, match=r"cannot be sent to workers .*lock"):
        list(map_batches(partial(max, threading.Lock()), [1], PROCESSES))


def test_processes_end_and_clean_up_when_their_parent_is_killed(scratch):
    script = """
import os
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.parallel import map_batches
for _ in map_batches(abs, range(99), Settings(jobs=2, scheduler="processes")):
    os.kill(os.getpid(), 9)
"""
    # The pipes close only when the last child has gone.
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert ended.returncode == -9
    assert not list(scratch.iterdir())


def test_a_cluster_without_the_extra_gets_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MltcError, match=r"distributed is not installed.*\[cluster\]"):
        list(map_batches(abs, [1], Settings(scheduler="tcp://127.0.0.1:8786")))
